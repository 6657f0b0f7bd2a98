#!/bin/bash
# usage: run.sh FIRST-SEED RUNS
# Builds chaos.c in the current folder, with and without instr, and runs both with each seed. They
# must end alike, and the counts must lie between the calls that finished and those that started.
# TOP is the folder of the products. A failure keeps its files in failed-SEED.
set -eu
sources=$(dirname "$(realpath "$0")")
include=$sources/../../runtime/include
measures=("-fplugin=$TOP/instr.so" -fplugin-arg-instr-{gate,callers,time,memory,context,loops}'=*')
shared=("-L$TOP" -linstr "-Wl,-rpath,$TOP")

compile() {
  "${GCC:-gcc}" -O2 -g -D_GNU_SOURCE -I"$include" -Wall -Wextra "$@"
}

# usage: build FOLDER HIDDEN-ARCHIVES HOST-RUNTIME
# One library has each kind of runtime. A copy that is not hidden serves the host too.
build() {
  local folder=$1 hidden=$2 first=() second=() options=()
  shift 2
  mkdir -p "$folder"
  [ "$folder" = plain ] || { options=("${measures[@]}") first=("$TOP/libinstr.a" "-Wl,--exclude-libs=$hidden") second=("${shared[@]}"); }
  compile "${options[@]}" -shared -fPIC "$sources/library.c" "${first[@]}" -o "$folder/one.so"
  compile "${options[@]}" -shared -fPIC "$sources/library.c" "${second[@]}" -o "$folder/two.so"
  compile "${options[@]}" -shared -fPIC -DENTRY=pinned_entry "$sources/library.c" "${first[@]}" -o "$folder/libpinned.so"
  compile "${options[@]}" "$sources/chaos.c" -L"$folder" -lpinned -Wl,-rpath,"$PWD/$folder" "$@" -pthread -o "$folder/chaos"
}

# Children may outlive it, and the pipe waits for them. A hung one is killed with the rest.
ending_in() (
  cd "$1"
  rm -rf run
  INSTR_OUTPUT=run INSTR_STATEV=run/events INSTR_STATEV_FILTER='^(e[a-m]|function)' INSTR_COUNTER='re:.*(work|nested|library):0:-1' \
    timeout -s KILL 60 bash -o pipefail -c "./chaos $2 tally 2>&1 | cat" && echo "status 0" || echo "status $?"
)

check_counts() {
  local tally
  tally=$(od -An -td8 -w32 "$1/tally")
  "$TOP/instr" report --format=csv "$1/run" | awk -F, -v tally="$tally" '
    function check(name, started, finished) {
      if (calls[name] < finished || calls[name] > started)
        print name ": " calls[name] " calls, not from " finished " to " started
    }
    $1 == "function" { calls[$2] += $6 }
    END { split(tally, its, " "); check("work", its[1], its[2]); check("in_library", its[3], its[4]) }'
  "$TOP/instr" events "$1/run" >/dev/null 2>"$1/messages" || echo "its events cannot be read"
  # A run may end before its first event.
  sed '/there is no event to sum up/d' "$1/messages"
}

build plain none -DINSTR_DISABLE
build static ALL "$TOP/libinstr.a"
build lent none "$TOP/libinstr.a"
build shared ALL "${shared[@]}"
build executable ALL -fplugin-arg-instr-executable "$TOP/libinstr.a"
folders=(static lent shared executable)
failed=0
for ((seed = $1; seed < $1 + $2; seed++)); do
  folder=${folders[seed % ${#folders[@]}]}
  expected=$(ending_in plain "$seed")
  actual=$(ending_in "$folder" "$seed")
  problems=$(check_counts "$folder" 2>&1)
  [ "$actual" != "$expected" ] || [ -n "$problems" ] || continue
  printf 'seed %s:\n%s\nwithout instr:\n%s\n%s\n' "$seed" "$actual" "$expected" "$problems"
  mv "$folder/run" "failed-$seed" || true
  failed=$((failed + 1))
done
echo "$(($2 - failed)) passed, $failed failed"
[ "$failed" -eq 0 ]
