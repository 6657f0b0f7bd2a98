# shellcheck shell=bash disable=SC2034,SC2154 # shares its variables with tools.sh and the benchmarks
# The workloads, and their builds with each tool, in $KEPT/WORKLOAD/TOOL.

# shellcheck source=/dev/null
source "$BENCH/kept.sh" && source "$BENCH/tools.sh"

# Debian's source package, as `make world` takes it, with its generated files.
prepare_mawk() {
  [ ! -f "$KEPT/sources/mawk/scancode.c" ] || return 0
  sh "$TOP/testsuite/world/fetch.sh" "$KEPT/sources" mawk
  (cd "$KEPT/sources/mawk" && ./configure CC="$GCC" && make scancode.c) >"$KEPT/sources/mawk.log" 2>&1 ||
    fail "cannot configure mawk; see $KEPT/sources/mawk.log"
}

# Debian's patches include a header that only its own build makes.
prepare_lua() {
  local header=$KEPT/sources/lua5.4/src/lua5.4-deb-multiarch.h
  [ ! -f "$header" ] || return 0
  sh "$TOP/testsuite/world/fetch.sh" "$KEPT/sources" lua5.4
  rm "$KEPT/sources/lua5.4/src/luac.c"
  echo '#define DEB_HOST_MULTIARCH ""' >"$header"
}

# usage: describe_workload WORKLOAD
# Its size is its first argument, after any $script. The plain build does a real one's $size in 0.15 s or so.
describe_workload() {
  local real=$TOP/testsuite/instr.real
  include_file='' gate='' script='' arguments='' flags=(-O2 -w)
  case $1 in
  duktape)
    heading=Duktape size=20 gate='duk*' flags+=(-I/usr/share/duktape)
    sources=(/usr/share/duktape/duktape.c "$real/duktape_workload.c")
    # No errors are thrown, since uftrace stops recording after enough longjmps.
    arguments=0
    ;;
  json) heading=nlohmann-json size=40 include_file='*/nlohmann/*' sources=("$real/json_workload.cc") ;;
  stb) heading=stb size=20 include_file='*/stb/*' sources=("$real/stb_workload.c") ;;
  mawk)
    prepare_mawk
    heading=mawk size=40 script=-f$BENCH/mawk_workload.awk
    flags+=(-I"$KEPT/sources/mawk" -DHAVE_CONFIG_H -DLOCAL_REGEXP -D_DEFAULT_SOURCE -D_XOPEN_SOURCE=500)
    sources=("$KEPT"/sources/mawk/{array,bi_funct,bi_vars,cast,code,da,error,execute,fcall,field,files,fin,hash,init}.c
      "$KEPT"/sources/mawk/{jmp,kw,main,matherr,memory,parse,print,re_cmpl,regexp,scan,scancode,split,version,zmalloc}.c)
    ;;
  lua)
    prepare_lua
    heading=Lua size=45 script=$BENCH/lua_workload.lua flags+=(-DLUA_USE_POSIX) sources=("$KEPT"/sources/lua5.4/src/*.c)
    ;;
  tiny) size=1000000 gate=tiny flags+=(-pthread) sources=("$BENCH/tiny.c") ;;
  vector) size=10000 flags=(-O3) sources=("$BENCH/vector.c") ;;
  *) fail "there is no workload '$1'; choose from: duktape json stb mawk lua" ;;
  esac
}

# usage: command_in FOLDER
command_in() { printf '%q ' "$1/program" ${script:+"$script"}; }

# usage: describe WORKLOAD TOOL
# $run is the command, without its arguments, for the benchmark's own folder.
describe() {
  describe_workload "$1"
  describe_tool "$2"
  compiler=$cc
  if [[ ${sources[0]} == *.cc ]]; then compiler=$cxx; fi
  home=$KEPT/$1/$2
  run="${launcher:+$launcher }$(command_in "$home")"
  # A trace takes 32 bytes a call.
  if [ "$2" = uftrace ]; then size=$((size / 10)); fi
}

# Changes when the compiler or a header does.
source_key() { "$compiler" --version && "$compiler" "${flags[@]}" -E "${sources[@]}" | cksum; }

# Adds the compiler's CPU time to the file compile.seconds.
timed_compile() {
  local TIMEFORMAT='%U %S'
  { time "$@" 2>&3; } 3>&2 2>>compile.seconds
}

first_compile() { rm -f ./*.o compile.seconds && timed_compile "$@"; }

least_compile_time() { awk '{ print $1 + $2 }' "$1/compile.seconds" | sort -g | awk 'NR == 1'; }

# usage: build WORKLOAD TOOL
build() (
  describe "$@"
  mkdir -p "$home"
  cd "$home" || exit
  depends_on=$(source_key)
  keep compile.seconds first_compile "$compiler" "${flags[@]}" "${options[@]}" -c "${sources[@]}"
  link=("$compiler" "${flags[@]}" "${options[@]}" -Wno-unused-command-line-argument ./*.o)
  keep program "${link[@]}" "${libraries[@]}" -lm -o program
  if [ "$reader" = instr ]; then keep without-runtime "${link[@]}" "$TOP/libinstr.so" -lm -o without-runtime; fi
)

# usage: compile_again WORKLOAD TOOL
compile_again() (
  describe "$@"
  mkdir -p again
  cd again || exit
  timed_compile "$compiler" "${flags[@]}" "${options[@]}" -c "${sources[@]}"
  cat compile.seconds >>"$home/compile.seconds"
  rm compile.seconds
)

# usage: count_instructions WORKLOAD TOOL [SIZE]
# Keeps them for instructions_of. A launcher's own are included.
count_instructions() (
  describe "$1" "$2"
  work=${3:-$size}
  mkdir -p "$home/run-$work"
  cd "$home/run-$work" || exit
  # Under Valgrind, the last tick of -pg's timer can come after its handler has gone.
  trap '' PROF
  # shellcheck disable=SC2086 # lists of words
  depends_on=${script:+$(cksum <"${script#-f}")} keep instructions into instructions \
    instructions --trace-children=yes $launcher "$home/program" ${script:+"$script"} "$work" $arguments
  remove_data
)

instructions_of() (
  describe "$1" "$2"
  cat "$home/run-${3:-$size}/instructions"
)

# usage: instructions_a_call TOOL
# Of the tiny function and its loop. Two sizes take out the start and the exit.
instructions_a_call() {
  count_instructions tiny "$1" 100000
  count_instructions tiny "$1" 200000
  calculate "($(instructions_of tiny "$1" 200000) - $(instructions_of tiny "$1" 100000)) / 1e5" 1
}

# usage: check_output WORKLOAD TOOL
# Fails unless the build prints what its plain one does. Its data stays in the current folder.
check_output() (
  describe "$@"
  remove_data
  expected=$(eval "$(command_in "$KEPT/$1/$baseline") 2 $arguments")
  printed=$(eval "$run 2 $arguments")
  [ "$printed" = "$expected" ] || fail "$1 with $2 prints '$printed', not '$expected'"
)
