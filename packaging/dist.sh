#!/bin/sh
# usage: dist.sh TARBALL
# Packs the sources. The same sources give the same bytes.
set -eu
name=$(basename "$1" .tar.gz)
list=$(mktemp)
trap 'rm -f "$list"' EXIT

if [ -e .git ]; then
  git ls-files -z >"$list"
  date=$(git log -1 --format=%ct)
else
  find .ci .clang-* .gitignore CHANGELOG.md LICENSE Makefile README.md docs packaging plugin runtime testsuite \
    tools -name instr.out -prune -o ! -type d ! -path 'docs/man/*.1' -print0 >"$list"
  date=$(stat -c %Y Makefile)
fi
LC_ALL=C sort -z "$list" | tar --create --file="$1" --use-compress-program='gzip -9n' \
  --transform="s|^|$name/|S" --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX \
  --mtime="@${SOURCE_DATE_EPOCH:-$date}" --null --files-from=-
echo "Wrote $1"
