#!/bin/sh
# usage: run.sh SOURCES FOLDER
# Builds sparse in FOLDER with gate=* alone, and has bisect find each bug of bugs.txt. The first bug
# is left in, for the tutorial.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
out=$(cd "$OUT" && pwd)
sh "$here/../world/fetch.sh" "$1" sparse
original=$(cd "$1/sparse" && pwd)
rm -rf "$2"
cp -r "$original" "$2"
cd "$2"
cp "$here/input.c" "$here/evaluate.tcl" "$here/check.sh" .

# Takes more options. Of the files that have been compiled, they reach only optimize.c.
build() {
  rm -f optimize.o
  MAKEFLAGS='' make -s test-linearize CC="$GCC" LDLIBS="$out/libinstr.a" HAVE_LLVM=no HAVE_LIBXML=no \
    HAVE_GTK=no HAVE_SQLITE=no HAVE_BOOLECTOR=no \
    CFLAGS="-g -w -fplugin=$out/instr.so '-fplugin-arg-instr-gate=*' $*" >build.log 2>&1 ||
    { cat build.log >&2 && exit 1; }
}

# The function of input.c that sparse was compiling at this hit of this counter.
victim_at() {
  build "'-fplugin-arg-instr-key=optimize:ep->name->ident->name'"
  rm -rf watched
  INSTR_DETAILS=1 INSTR_WATCH="$1=$2" INSTR_OUTPUT=watched INSTR_REPORT=none ./check.sh || true
  "$out/instr" report --format=json watched | jq -r '.details[] | select(.part == "context") | .text'
  build
}

# The expected results are those of the code with no rewrite at all.
build
INSTR_REPORT=none INSTR_COUNTER='simplify_*:0:0' ./test-linearize -Wno-decl input.c >ir
tclsh evaluate.tcl <ir >expected
INSTR_REPORT=none ./check.sh || { echo "sparse fails the check with no bug in it" >&2 && exit 1; }

grep -v '^#' "$here/bugs.txt" | tac >bugs
status=0
while read -r function victim edit; do
  sed "/^static int $function(/,/^}/$edit" "$original/simplify.c" >simplify.c
  build
  start=$(date +%s)
  "$out/instr" bisect --format=json -- ./check.sh </dev/null >answer.json 2>bisect.log ||
    tail -n 5 bisect.log >&2
  cost="$(jq .runs answer.json) runs and $(($(date +%s) - start)) s"
  blamed=$(jq -r .culprit.function answer.json)
  found="$blamed in $(victim_at "$blamed" "$(jq .culprit.hit answer.json)")"
  if [ "$found" = "$function in $victim" ]; then
    echo "found $found, in $cost"
  else
    echo "MISSED $function in $victim: the answer was '$found'"
    status=1
  fi
done <bugs
exit $status
