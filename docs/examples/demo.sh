#!/bin/sh
# usage: demo.sh FOLDER
# What `make demo` shows. It builds and runs in FOLDER.
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1"
cd "$1"
ln -sf "$top/instr" "$top/instr.so" "$top/libinstr.a" .
cp "$top"/docs/examples/*.c .

say() { printf '\n# %s\n' "$1"; }
show() {
  printf '$ %s\n' "$1"
  eval "$1"
}
gcc="${GCC:-gcc} -O2 -g -fplugin=./instr.so"

say "Count every call, with no change to the source."
show "$gcc primes.c libinstr.a -o primes"
show "./primes >/dev/null && ./instr report"

say "Gate a function: skip 47 calls of show(), run 2, and skip the rest."
show "$gcc -fplugin-arg-instr-counter=show:47:2 primes.c libinstr.a -o primes"
show "./primes && ./instr report | tail -n 3"

say "Find the one call that breaks an optimiser (docs/tutorial.md)."
show "$gcc '-fplugin-arg-instr-gate=opt_*' optimiser.c libinstr.a -o optimiser"
show "./optimiser || true"
show "./instr bisect --counter='opt_*' -- ./optimiser 2>/dev/null"

say "Fail each allocation of a plain build in turn."
show "${GCC:-gcc} -O2 -g list.c -o list"
show "./instr sweep --heap --leaks -- ./list 2>/dev/null || true"

say "Find the optimisation with which a program fails."
show "./instr blame --build='${GCC:-gcc} -O2 name.c -o name' -- ./name 2>/dev/null"
