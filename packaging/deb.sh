#!/bin/sh
# usage: deb.sh TARBALL VERSION WORK-FOLDER OUTPUT-FOLDER
# Builds the Debian package from the tarball, for the compilers GCC and GXX.
set -eu
tarball=$1 version=$2 work=$3 output=$4
command -v dh >/dev/null || {
  echo "dh is missing. Install debhelper." >&2
  exit 1
}

# A compiler's file has its version in its name, so the package outlives a new default gcc.
file_of() {
  realpath "$(command -v "$(LC_ALL=C $1 -v 2>&1 | sed -n 's/^COLLECT_GCC=//p')")"
}

exact_package_of() {
  owner=$(dpkg-query --search "$1") || {
    echo "A Debian package needs one of Debian's compilers, and $1 is not." >&2
    exit 1
  }
  dpkg-query --show --showformat='${Package} (= ${Version})' "${owner%%:*}"
}

GCC=$(file_of "$GCC")
GXX=$(file_of "$GXX")
gcc_package=$(exact_package_of "$GCC")
gxx_package=$(exact_package_of "$GXX")

rm -rf "$work"
mkdir -p "$work"
tar -xf "$tarball" -C "$work"
source=$work/instr-$version
cp -r "$source/packaging/debian" "$source"
sed -i "s/@COMPILERS@/$gcc_package, $gxx_package/; s/@MAJOR@/$($GCC -dumpversion)/" \
  "$source/debian/control"
sed '1,/^Permission/{/^Permission/!d}; s/^$/./; s/^/ /' "$source/LICENSE" >>"$source/debian/copyright"
cat >"$source/debian/changelog" <<END
instr ($version) unstable; urgency=medium

  * Release $version.

 -- $(sed -n 's/^Maintainer: //p' "$source/debian/control")  $(date -Rur "$source/Makefile")
END
# The outer make's variables, such as BUILD and PREFIX, are not for this one.
(cd "$source" && env -i PATH="$PATH" GCC="$GCC" GXX="$GXX" \
  DEB_BUILD_OPTIONS="noautodbgsym ${DEB_BUILD_OPTIONS-}" dpkg-buildpackage --build=binary --no-sign)
mv "$work"/instr_*.deb "$output"
echo "Wrote" "$output/instr_$version"_*.deb
