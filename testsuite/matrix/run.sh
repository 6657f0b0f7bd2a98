#!/bin/sh
# usage: run.sh OUTPUT-FOLDER ENVIRONMENTS-FOLDER VERSION...
# Builds instr for each GCC in a folder of its own, and runs the files in TESTS with it.
# A compiler that is missing is named, and is a failure only if all of them are.
set -eu
output=$1
environments=$2
shift 2

cxx_for() {
  echo "$1" | sed 's/\(.*\)gcc/\1g++/'
}

# Prints the absolute path of a GCC of this version that has C++ and plugin headers.
find_compiler() {
  for name in "gcc-$1" "$environments/gcc-$1/bin/gcc"; do
    path=$(command -v "$name") || continue
    path=$(realpath --no-symlinks "$path")
    if [ -x "$(cxx_for "$path")" ] && [ -f "$("$path" -print-file-name=plugin)/include/gcc-plugin.h" ]; then
      echo "$path"
      return
    fi
  done
  return 1
}

make_for_compiler() {
  "${MAKE:-make}" GCC="$gcc" GXX="$(cxx_for "$gcc")" BUILD="$folder/build" OUT="$folder" \
    WERROR=-Werror TESTS="$TESTS" "$1" >>"$folder/log" 2>&1
}

results() {
  printf '%s, %s unsupported' "$(cat "$folder/build/tests/summary")" \
    "$(grep -c '^UNSUPPORTED:' "$folder/build/tests/instr.sum")"
}

passed=0
failed=0
for version; do
  if ! gcc=$(find_compiler "$version"); then
    echo "GCC $version: not found, with g++ and plugin headers, as gcc-$version or in" \
      "$environments/gcc-$version; 'make matrix-compilers' installs it"
    continue
  fi
  folder=$output/gcc-$version
  mkdir -p "$folder"
  : >"$folder/log"
  name="GCC $("$gcc" -dumpfullversion) ($gcc)"
  if ! make_for_compiler all; then
    failed=$((failed + 1))
    echo "$name: the build failed; see $folder/log"
  elif ! make_for_compiler check; then
    failed=$((failed + 1))
    echo "$name: $(results); see $folder/log"
  else
    passed=$((passed + 1))
    echo "$name: $(results)"
  fi
done
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
