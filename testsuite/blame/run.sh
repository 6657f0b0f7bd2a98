#!/bin/sh
# usage: run.sh SOURCES WORK [FAULT...]
# Runs instr blame on each fault of faults/, compares its answer with the known one, and prints its
# CPU time against that of one build.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
instr=$(cd "${OUT:-.}" && pwd)/instr
mkdir -p "$1" "$2"
sources=$(cd "$1" && pwd)
work=$(cd "$2" && pwd)
shift 2
# shellcheck disable=SC2046 # the names have no spaces
[ $# -gt 0 ] || set -- $(basename -s .txt "$here"/faults/*.txt)
unset MAKEFLAGS MAKELEVEL MFLAGS
export CCACHE_DISABLE=1

field() { sed -n "s/^$1: *//p" "$here/faults/$fault.txt"; }

# Writes the CPU seconds to the file $1.
timed() {
  seconds=$1
  shift
  /usr/bin/time -q -f '%U %S' -o "$seconds" "$@"
}

search() {
  sh "$here/../world/fetch.sh" "$sources" "$(field package)"
  rm -rf "${work:?}/$fault"
  cp -a "$sources/$(field package)" "$work/$fault"
  cd "$work/$fault"
  good=$(field good)
  option=$(field option)
  sh -ec "$(field prepare)" &&
    sh -c "$(field bad)" &&
    timed "$results.build" sh -c "$(field bad)" &&
    timed "$results.search" "$instr" blame --format=json --build="$(field bad)" \
      ${good:+"--good=$good"} ${option:+"$option"} -- sh -c "$(field test)" >"$results.json" &&
    jq -e "$(field answer)" "$results.json"
}

failed=0
: >"$work/ratios"
printf '%-18s %8s %8s %6s %7s %9s  %s\n' fault build search ratio builds compiles answer
for fault; do
  results=$work/$fault
  if ! (search) >"$results.log" 2>&1 </dev/null; then
    echo "$fault: wrong, or no answer; see $results.log"
    failed=$((failed + 1))
    continue
  fi
  jq -r '[.builds, .compiles, .file, .function // "-", .pass // "-", .flags[]] | join(" ")' \
    "$results.json" | cat "$results.build" "$results.search" - | tr '\n' ' ' |
    awk -v fault="$fault" -v ratios="$work/ratios" '{
      printf "%-18s %6.1f s %6.1f s %6.1f %7d %9d ", fault, $1 + $2, $3 + $4,
        ($3 + $4) / ($1 + $2), $5, $6
      for (i = 7; i <= NF; i++) printf " %s", $i
      print ""
      print ($3 + $4) / ($1 + $2) >>ratios
    }'
done
sort -n "$work/ratios" | awk '{ ratio[NR] = $1 } END {
  printf "The median ratio is %.1f, and the target is 3.\n",
    (ratio[int((NR + 1) / 2)] + ratio[int(NR / 2) + 1]) / 2 }'
[ "$failed" = 0 ]
