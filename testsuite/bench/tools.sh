# shellcheck shell=bash disable=SC2034 # the benchmarks use the variables
# instr and its peers: how each is built, run and read back.

CLANG=${CLANG:-clang}
CLANGXX=${CLANGXX:-${CLANG/clang/clang++}}
PROFDATA=${PROFDATA:-${CLANG/clang/llvm-profdata}}
GCOV=${GCOV:-${GCC/gcc/gcov}}
ALL_TOOLS='plain instr executable floor gcov gcov-atomic pg hook uftrace clang clang-counted clang-atomic'
# These do more than count, so only a benchmark that asks for them has them.
OTHER_MEASURES='callers pointer gated armed asleep awake'

# gcov then writes to the current folder, as the others do.
export GCOV_PREFIX=. GCOV_PREFIX_STRIP=99
remove_data() { rm -rf instr.out uftrace.data{,.old} gmon.out ./*.{gcda,profraw,calls}; }

# usage: describe_tool TOOL
# $include_file is the workload's pattern for its system headers, if it has one.
describe_tool() {
  local continuous=(-fprofile-instr-generate=clang%c.profraw -mllvm -runtime-counter-relocation)
  local hooks=(-finstrument-functions -finstrument-functions-exclude-file-list=/c++/)
  cc=$GCC cxx=$GXX baseline=plain reader='' launcher='' needs='' options=() libraries=()
  case $1 in
  plain) title='Plain GCC' ;;
  instr | executable | gated | armed | fast-loops | callers | pointer | asleep | awake)
    title=instr reader=instr libraries=("$TOP/libinstr.a")
    options=("$PLUGIN" ${include_file:+"$ARG-include-file=$include_file"})
    ;;&
  instr) ;;
  executable) title='instr, executable' options+=("$ARG-executable") ;;
  gated) title='instr, dormant gate' options+=("$ARG-gate=${gate:-}") ;;
  fast-loops) title='instr, fast-loops' options+=("$ARG-fast-loops") ;;
  callers) title='instr, by caller' options+=("$ARG-callers=*") ;;
  pointer) title='instr, by caller, through a pointer' options+=("$ARG-callers=*" -DTHROUGH_POINTER) ;;
  armed) title='instr, armed gate' options+=("$ARG-gate=${gate:-}") launcher="env INSTR_COUNTER=${gate:-}:0:-1" ;;
  asleep) title='instr, sleeping scope' options+=("$ARG-time=*") launcher='env INSTR_TIME=none' ;;
  awake) title='instr, timed' options+=("$ARG-time=*") ;;
  floor)
    title='The floor' libraries=("$KEPT/floor_total.o")
    options=("-fplugin=$KEPT/floor.so" ${include_file:+"-fplugin-arg-floor-include-file=$include_file"})
    ;;
  # -pthread alone would make it atomic.
  gcov) title=gcov reader=gcov needs=$GCOV options=(--coverage -fprofile-update=single) ;;
  gcov-atomic) title='gcov, atomic' reader=gcov needs=$GCOV options=(--coverage -fprofile-update=atomic) ;;
  pg) title="\`-pg\`" reader=gprof needs=gprof options=(-pg) ;;
  hook) title="\`-finstrument-functions\`" reader=hook options=("${hooks[@]}") libraries=("$KEPT/oracle.o") ;;
  uftrace)
    title=uftrace reader=uftrace needs=uftrace options=("${hooks[@]}")
    launcher='uftrace record --no-libcall --no-event'
    ;;
  clang | clang-counted | clang-atomic) cc=$CLANG cxx=$CLANGXX baseline=clang needs=$CLANG ;;&
  clang) title='Plain Clang' ;;
  clang-counted | clang-atomic)
    title='Clang, continuous' reader=clang options=("${continuous[@]}")
    needs+=" $PROFDATA $("$CLANG" -print-runtime-dir 2>/dev/null || true)/libclang_rt.profile-$(uname -m).a"
    ;;&
  clang-counted) ;;
  clang-atomic) title+=', atomic' options+=(-fprofile-update=atomic) ;;
  *) fail "there is no tool '$1'; choose from: $ALL_TOOLS" ;;
  esac
}

# Sets tools to those of $TOOLS that are installed, each after its plain build.
choose_tools() {
  local tool need wanted=' '
  for tool in ${TOOLS:-$ALL_TOOLS}; do
    describe_tool "$tool"
    for need in $needs; do
      if ! command -v "$need" >/dev/null && [ ! -f "$need" ]; then
        echo "skipped: $tool, since $need is not installed"
        continue 2
      fi
    done
    wanted+="$baseline $tool "
  done
  tools=()
  for tool in $ALL_TOOLS $OTHER_MEASURES; do
    if [[ $wanted == *" $tool "* ]]; then tools+=("$tool"); fi
  done
  if chosen floor; then build_floor; fi
  if chosen hook; then
    keep "$KEPT/oracle.o" "$GCC" -O2 -c "$TOP/testsuite/instr.real/oracle.c" -o "$KEPT/oracle.o"
  fi
}

# Whether every one of these tools was chosen.
chosen() {
  local tool
  for tool; do [[ " ${tools[*]} " == *" $tool "* ]] || return; done
}

build_floor() {
  depends_on=$("$GXX" --version) keep "$KEPT/floor.so" "$GXX" -std=c++17 -O1 -shared -fPIC -fno-rtti \
    -isystem "$("$GCC" -print-file-name=plugin)/include" "$BENCH/floor_plugin.cc" -o "$KEPT/floor.so"
  keep "$KEPT/floor_total.o" "$GCC" -O2 -D_GNU_SOURCE -c "$BENCH/floor_total.c" -o "$KEPT/floor_total.o"
}

# usage: calls_from_READER FOLDER
# How often the function `tiny` of the program in FOLDER ran, by the data in the
# current folder. Where there is none, each fails or prints nothing.
calls_from_instr() { "$TOP/instr" report --format=json | jq '.functions[] | select(.name == "tiny").calls'; }
calls_from_gprof() { gprof -b -p "$1/program" | awk '$NF == "tiny" { print $4 }'; }
calls_from_uftrace() { uftrace report -f call | awk '$2 == "tiny" { print $1 }'; }
calls_from_clang() { "$PROFDATA" show --function=:tiny clang.profraw | awk '/Function count/ { print $3 }'; }
calls_from_gcov() {
  cp "$1/tiny.gcno" .
  "$GCOV" --json-format --stdout tiny.gcda | jq '.files[].functions[] | select(.name == "tiny").execution_count'
}
# The hook lists addresses, which move from run to run. No other function comes close.
calls_from_hook() { awk '$2 > most { most = $2 } END { print most }' oracle.calls; }

instr_total() { "$TOP/instr" report --format=json | jq '[.functions[].calls] | add // 0'; }
