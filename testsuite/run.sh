#!/bin/sh
# usage: run.sh OUTPUT-FOLDER [FILE.exp...]
# Runs the DejaGnu suite, one topic to a core. runtest's own status misses
# errors and empty runs, so the verdict comes from the .sum files.
# OUT names the folder of the products, and JOBS the number of cores to use.
set -eu
suite=$(cd "$(dirname "$0")" && pwd)
command -v runtest >/dev/null || {
  echo "runtest is missing. Install dejagnu, or run 'make deps'." >&2
  exit 1
}
TOP=$(dirname "$suite")
products=$(cd "${OUT:-$TOP}" && pwd)
rm -rf "$1"
mkdir -p "$1"
cd "$1"
shift
# The tests look for the products in the checkout, so show them one that has these.
if [ "$products" != "$TOP" ]; then
  mkdir checkout
  ln -s "$TOP"/* checkout
  ln -sf "$products"/*instr* checkout
  TOP=$PWD/checkout
fi
export TOP
unset OUT
if [ $# -eq 0 ]; then
  # The slowest first.
  set -- "$suite"/instr.real/*.exp "$suite"/*/*.exp
fi

# shellcheck disable=SC2016 # the inner shell expands these
for file; do
  case $file in */lib/* | */config/*) ;; *) basename "$file" .exp ;; esac
done | awk '!seen[$0]++' | xargs -P "${JOBS:-$(nproc)}" -I '{}' sh -c '
  mkdir "$1" && cd "$1" || exit
  runtest --tool instr --srcdir "$2" "$1.exp" >console 2>&1 </dev/null
  grep -qE "^(PASS|UNSUPPORTED):" instr.sum || echo "ERROR: $1.exp ran no test" >>instr.sum
  grep -q "runtest completed" instr.log || echo "ERROR: $1.exp was cut short" >>instr.sum
  echo "$1.exp: $(grep -c "^PASS:" instr.sum) checks passed"' sh '{}' "$suite"

cat ./*/instr.sum >instr.sum
bad='^(FAIL|UNRESOLVED|ERROR|XPASS):'
grep -E "$bad|^UNSUPPORTED:" instr.sum || true
passed=$(grep -c '^PASS:' instr.sum || true)
failed=$(grep -cE "$bad" instr.sum || true)
[ "$failed" -eq 0 ] || echo "The details are in $PWD/*/instr.log"
echo "$passed passed, $failed failed" | tee summary
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
