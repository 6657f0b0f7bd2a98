#!/bin/sh
# Run by `make uninstall`. Removes what install.sh listed, and nothing else.
set -eu
# shellcheck source=packaging/folders.sh
. packaging/folders.sh

if [ ! -f "$manifest" ]; then
  echo "instr is not installed in $DESTDIR$PREFIX"
  exit 0
fi
real_home=$(realpath "$DESTDIR$home")
entries=$(tac "$manifest")
rm "$manifest"
printf '%s\n' "$entries" | while IFS= read -r entry; do
  path=$(realpath -ms -- "$real_home/$entry")
  if [ -d "$path" ] && [ ! -L "$path" ]; then
    rmdir --ignore-fail-on-non-empty "$path"
  else
    rm -f "$path"
  fi
done
echo "Removed instr from $DESTDIR$PREFIX"
