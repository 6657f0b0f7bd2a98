#!/usr/bin/env bash
# usage: against_callgrind.sh REPORT.json PLAIN-PROGRAM [ARGUMENT...]
# Runs a build without instr and without inlining under callgrind. Prints each edge into a counted
# function on which that and the report differ, and fails if there is one. A caller that the report
# never names, such as libc's qsort, is `?`.
set -euo pipefail
report=$1
shift
valgrind -q --tool=callgrind --separate-recs=1 --demangle=no --compress-strings=no \
  --callgrind-out-file=callgrind.out "$@" >/dev/null

# A constructor's variants are one function, and so are a destructor's.
one_variant() { sed -E 's/C2([EI])/C1\1/g; s/D[02]Ev/D1Ev/g'; }
add_up() { awk '{ calls[$1 " " $2] += $3 } END { for (edge in calls) print edge, calls[edge] }' | sort; }

jq -r '(.functions | map({(.symbol): true}) | add) as $counted | .edges[] | select($counted[.callee_symbol]) |
  "\(if .caller then .caller_symbol else "?" end) \(.callee_symbol) \(.calls)"' "$report" |
  one_variant | add_up >edges
jq -r '.functions[].symbol, (.edges[] | select(.caller).caller_symbol)' "$report" | one_variant >named

# A thunk only passes its call on, and so does a deleting destructor, to the plain one.
awk 'sub(/^fn=/, "") { caller = $1 }
  sub(/^cfn=/, "") { callee = $0; sub(/^_ZT(hn?[0-9]+_|vn?[0-9]+_n?[0-9]+_)/, "_Z", callee) }
  sub(/^calls=/, "") && caller !~ /^_ZT[hv]/ && !(caller ~ /D0Ev$/ && callee ~ /D[12]Ev$/) { print caller, callee, $1 }' \
  callgrind.out | one_variant |
  awk 'FILENAME == "edges" { counted[$2]; next } FILENAME == "named" { named[$1]; next }
    $2 in counted { print ($1 in named ? $1 : "?"), $2, $3 }' edges named - | add_up | diff - edges
