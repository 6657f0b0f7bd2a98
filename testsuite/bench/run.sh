#!/usr/bin/env bash
# usage: run.sh FOLDER [BENCHMARK...]
# Runs the benchmarks beside this file, or only the named ones, in FOLDER. A
# missed target is printed as MISSED, and does not change the exit status.
#
# These variables narrow or lengthen peers, tiny, vector and compiler:
#   WORKLOADS           of duktape, json, stb and mawk; all by default
#   TOOLS               of those in tools.sh; all by default
#   ROUNDS              how often each build is timed; 0 does only what needs no quiet machine
#   COMPILES            how often to compile each build again, for a better compile time
#   COMPILER_WORKLOADS  what GCC compiles under Valgrind; stb by default
#   JOBS                how many builds run at once; one for each core by default
# Builds and instruction counts stay in FOLDER/kept, and are made again only when stale.
set -euo pipefail
BENCH=$(cd "$(dirname "$0")" && pwd)
TOP=$(cd "$BENCH/../.." && pwd)
GCC=${GCC:-gcc}
GXX=${GXX:-g++}
PLUGIN=-fplugin=$TOP/instr.so
ARG=-fplugin-arg-instr
export BENCH TOP GCC GXX PLUGIN ARG LC_ALL=C
folder=$1
shift
mkdir -p "$folder/kept"
KEPT=$(cd "$folder/kept" && pwd)
export KEPT

fail() {
  echo "bench: $1" >&2
  exit 1
}

calculate() { awk "BEGIN { printf \"%.${2:-3}f\", $1 }"; }
ratio() { calculate "$1 / $2" "${3:-3}"; }
holds() { awk "BEGIN { exit !($1) }"; }

# Cachegrind gives Callgrind's count in a quarter of the time.
instructions() {
  valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=/dev/null "$@" 2>&1 >/dev/null |
    awk '/ refs:/ { gsub(",", ""); total += $NF } END { printf "%.0f\n", total }'
}

text_size() { size -A "$1" | awk '$1 ~ /^\.text/ { total += $2 } END { print total }'; }

# usage: time_interleaved ROUNDS COMMAND...
# Sets seconds[COMMAND] to its least time. Taking turns spreads the noise evenly.
# The command in $before_each runs before each, and is not timed.
declare -A seconds
time_interleaved() {
  local rounds=$1 command start taken
  shift
  seconds=()
  while ((rounds--)); do
    for command; do
      eval "${before_each:-}"
      start=$EPOCHREALTIME
      eval "$command" >/dev/null
      taken=$(calculate "$EPOCHREALTIME - $start" 6)
      seconds[$command]=$(calculate "($taken < ${seconds[$command]:-1e9} ? $taken : ${seconds[$command]:-0})" 6)
    done
  done
}

# A table in Markdown.
table_row() { printf '| %s ' "$@" && echo '|'; }
table_head() { echo && table_row "$@" && printf '|---%.0s' "$@" && echo '|'; }

# usage: target DESCRIPTION VALUE LIMIT
target() {
  local verdict=MISSED
  holds "$2 <= $3" && verdict=met
  printf 'target: %s: %s, at most %s: %s\n' "$1" "$2" "$3" "$verdict"
}

echo "$("$GCC" --version | head -n 1), $(nproc) cores,$(grep -m1 'model name' /proc/cpuinfo | cut -d: -f2)"
[ $# -gt 0 ] || set -- "$BENCH"/*.bench
for name; do
  name=$(basename "$name" .bench)
  [ -f "$BENCH/$name.bench" ] || fail "there is no benchmark '$name' in $BENCH"
  rm -rf "${folder:?}/$name"
  mkdir -p "$folder/$name"
  # shellcheck source=/dev/null
  (cd "$folder/$name" && source "$BENCH/$name.bench")
done
