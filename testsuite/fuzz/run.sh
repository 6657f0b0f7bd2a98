#!/bin/sh
# usage: run.sh FOLDER SECONDS TARGET...
# Seeds and runs the fuzzers that are built in FOLDER. What they learn stays in
# FOLDER/corpus for the next time.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
top=$here/../..
cd "$1"
seconds=$2
shift 2

rm -rf seeds run
mkdir -p seeds/live_file seeds/live_chunks seeds/json seeds/specs seeds/events
"${GCC:-gcc}" -fplugin="$top/instr.so" -fplugin-arg-instr-config="$here/seed.conf" \
  -I"$top/runtime/include" "$here/seed.c" "$top/libinstr.a" -o seed
INSTR_OUTPUT=run INSTR_WATCH=leaf=1 INSTR_STATEV=seeds/events/seed ./seed
cp run/*.instr "$top"/testsuite/instr.report/samples/*/*.instr seeds/live_file
for file in seeds/live_file/*; do
  ./pack_chunks <"$file" >"seeds/live_chunks/${file##*/}"
done
cp run/*.json "$top"/testsuite/instr.report/samples/v1/*.json seeds/json
gzip -k seeds/events/seed.ev
split -l 1 "$here/specs.txt" seeds/specs/

status=0
for target; do
  mkdir -p "corpus/$target"
  if "./fuzz_$target" -max_total_time="$seconds" -timeout=20 -close_fd_mask=3 \
    -artifact_prefix="$target-" "corpus/$target" "seeds/$target" >"$target.log" 2>&1; then
    echo "$target: no fault: $(grep DONE "$target.log")"
  else
    grep -v '^#[0-9]' "$target.log" | tail -n 60
    echo "$target: FAILED; to see it again, run ./fuzz_$target on the saved input in $PWD"
    status=1
  fi
done
exit $status
