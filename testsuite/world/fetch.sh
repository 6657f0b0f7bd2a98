#!/bin/sh
# usage: fetch.sh FOLDER PACKAGE...
# Unpacks each Debian source package that is missing as FOLDER/PACKAGE. It asks the archives
# that this machine has Debian's own packages from, and changes nothing of the machine's apt.
set -eu
mkdir -p "$1/apt/lists/partial" "$1/apt/cache" "$1/apt/none"
cd "$1"
shift

private_apt() {
  apt-get -qq -o Dir::Etc::SourceList="$PWD/apt/sources.list" \
    -o Dir::Etc::SourceParts="$PWD/apt/none" -o Dir::State::Lists="$PWD/apt/lists" \
    -o Dir::Cache="$PWD/apt/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}

list_sources() {
  # shellcheck disable=SC2016 # apt expands these
  apt-get indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Identifier: Packages' 'Origin: Debian' 'Component: main' | sort -u |
    sed 's|^|deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] |' >apt/sources.list
  [ -s apt/sources.list ] || {
    echo "apt knows no Debian archive. Run 'apt-get update' first." >&2
    exit 1
  }
  private_apt update
}

listed=
for package; do
  [ ! -d "$package" ] || continue
  [ -n "$listed" ] || list_sources
  listed=yes
  private_apt source --download-only --only-source "$package"
  rm -rf unpacking
  dpkg-source --no-copy --extract "$package"_*.dsc unpacking >/dev/null 2>&1
  mv unpacking "$package"
done
