#!/bin/sh
# usage: generate.sh INSTR FOLDER
# Writes a man page for instr and for each subcommand, from their --help.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
instr=$1
folder=$2
command -v help2man >/dev/null || {
  echo "help2man is missing. Install help2man, or run 'make deps'." >&2
  exit 1
}
mkdir -p "$folder"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$instr" --help | sed -n 's/^  \([a-z][a-z+-]*\)  *\(.*\)/\1 \2/p' >"$work/commands"

# usage: write_page NAME SUMMARY SEE-ALSO, with the help on stdin
write_page() {
  awk -v page="$1" -f "$here/headings.awk" >"$work/help"
  {
    case $1 in
    instr-cc | instr-c++) cat "$here/compiler.h2m" ;;
    *) cat "$here/common.h2m" ;;
    esac
    [ ! -f "$here/$1.h2m" ] || cat "$here/$1.h2m"
    printf '[SEE ALSO]\n%s\n' "$3"
  } >"$work/include"
  # help2man takes the page's name from the version line.
  "$instr" --version | sed "s/^instr/$1/" >"$work/version"
  help2man --no-info --name "$2" --source="$("$instr" --version)" --include="$work/include" \
    --help-option="$work/help" --version-option="$work/version" --output="$folder/$1.1" cat
}

"$instr" --help | write_page instr "count, time and switch off the functions of a program" \
  "$(sed 's/\([^ ]*\).*/.BR instr-\1 (1),/' "$work/commands"; echo '.BR gcc (1)')"
while read -r name summary; do
  "$instr" help "$name" | write_page "instr-$name" "$summary" '.BR instr (1)'
done <"$work/commands"
