#!/bin/sh
# usage: install-packages.sh PACKAGE...
# Installs those of the Debian packages that are missing.
set -eu
if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
  echo "This system has no apt. Install its equivalents of these Debian packages:"
  echo "  $*"
  exit 0
fi

for package; do
  shift
  dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
    set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}
echo "Installing $*"
as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
