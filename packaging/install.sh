#!/bin/sh
# usage: install.sh PRODUCTS-FOLDER VERSIONED-LIBRARY SONAME VERSION
# Run by `make install`. Every link is relative, so the installed tree can be moved.
set -eu
# shellcheck source=packaging/folders.sh
. packaging/folders.sh
products=$1 library=$2 soname=$3 version=$4
BINDIR=$(absolute "$BINDIR")
INCLUDEDIR=$(absolute "$INCLUDEDIR")
DATADIR=$(absolute "$DATADIR")
MANDIR=$(absolute "$MANDIR")
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# usage: relative PATH FOLDER. Links among the folders are followed, as the kernel will.
relative() {
  echo "$(realpath -m --relative-to="$DESTDIR$2" -- "$DESTDIR$(dirname "$1")")/${1##*/}" |
    sed 's|^\./||'
}

record() { relative "$1" "$home" >>"$work/manifest"; }

make_folder() {
  [ ! -d "$DESTDIR$1" ] || return 0
  make_folder "$(dirname "$1")"
  mkdir "$DESTDIR$1"
  record "$1"
}

# usage: put MODE FILE PATH
put() {
  make_folder "$(dirname "$3")"
  install -T -m "$1" "$2" "$DESTDIR$3"
  record "$3"
}

# usage: put_link TARGET PATH
put_link() {
  make_folder "$(dirname "$2")"
  ln -sfT "$(relative "$1" "$(dirname "$2")")" "$DESTDIR$2"
  record "$2"
}

install_programs() {
  for name in instr.so libinstr-probe.so libinstr-heap.so libinstr-heap.o; do
    put 644 "$products/$name" "$home/$name"
  done
  for name in instr instr-gcc instr-g++ instr-gcc-ar instr-gcc-ranlib; do
    put 755 "$products/$name" "$home/$name"
    put_link "$home/$name" "$BINDIR/$name"
  done
}

install_runtime() {
  put 644 "$products/libinstr.a" "$LIBDIR/libinstr.a"
  put 644 "$library" "$LIBDIR/${library##*/}"
  put_link "$LIBDIR/${library##*/}" "$LIBDIR/$soname"
  put_link "$LIBDIR/$soname" "$LIBDIR/libinstr.so"
  put_link "$LIBDIR/libinstr.a" "$home/libinstr.a"
  put_link "$LIBDIR/$soname" "$home/libinstr.so"
  for header in runtime/include/*.h runtime/include/instr/*.h; do
    put 644 "$header" "$INCLUDEDIR/${header#runtime/include/}"
  done
  # A folder with these alone, so that instr-gcc shows a build no other package's headers.
  put_link "$INCLUDEDIR/instr.h" "$home/runtime/include/instr.h"
  put_link "$INCLUDEDIR/instr" "$home/runtime/include/instr"
}

# A folder as pkg-config wants it.
pc_folder() {
  # shellcheck disable=SC2016 # pkg-config expands it
  case $1 in
  "$PREFIX"/*) printf '%s\n' '${prefix}'"${1#"$PREFIX"}" ;;
  *) printf '%s\n' "$1" ;;
  esac | sed 's/[ "#'\'']/\\&/g'
}

install_build_files() {
  # shellcheck disable=SC2016 # pkg-config expands it
  case $LIBDIR in
  /usr/lib | /usr/lib64 | /usr/lib/*-linux-gnu) rpath= ;;
  *) rpath='-Wl,-rpath,${libdir}' ;;
  esac
  for name in instr instr-runtime; do
    printf '%s\n' "prefix=$(pc_folder "$PREFIX")" "libdir=$(pc_folder "$LIBDIR")" \
      "includedir=$(pc_folder "$INCLUDEDIR")" >"$work/pc"
    sed "s/@VERSION@/$version/; s/@RPATH@/$rpath/" "packaging/$name.pc.in" >>"$work/pc"
    put 644 "$work/pc" "$LIBDIR/pkgconfig/$name.pc"
  done
  put 644 packaging/instr-config.cmake "$LIBDIR/cmake/instr/instr-config.cmake"
  sed "s/@VERSION@/$version/" packaging/instr-config-version.cmake.in >"$work/cmake"
  put 644 "$work/cmake" "$LIBDIR/cmake/instr/instr-config-version.cmake"
}

install_help() {
  put 644 tools/instr.bash-completion "$DATADIR/bash-completion/completions/instr"
  for page in "$work"/man/*.1; do
    put 644 "$page" "$MANDIR/man1/${page##*/}"
  done
  for name in instr-gcc instr-gcc-ar instr-gcc-ranlib; do
    put_link "$MANDIR/man1/instr-cc.1" "$MANDIR/man1/$name.1"
  done
  put_link "$MANDIR/man1/instr-c++.1" "$MANDIR/man1/instr-g++.1"
  for file in README.md CHANGELOG.md LICENSE docs/*.md docs/*.png docs/examples/*.c docs/examples/*.f90; do
    put 644 "$file" "$DATADIR/doc/instr/$file"
  done
}

gcc_folder=$(absolute "$($GCC -print-file-name=plugin)")
case $INSTALL_IN_GCC:$gcc_folder in
yes:* | auto:"${PREFIX%/}"/*) ;;
no:* | auto:*) gcc_folder= ;;
*) fail "INSTALL_IN_GCC must be yes, no or auto, not '$INSTALL_IN_GCC'" ;;
esac

sh docs/man/generate.sh "$products/instr" "$work/man"
[ ! -f "$manifest" ] || sh packaging/uninstall.sh >/dev/null
mkdir -p "$DESTDIR/" "$DESTDIR$PREFIX"
make_folder "$home"
# Even a failed installation can be undone.
trap 'install -m 644 "$work/manifest" "$manifest"; rm -rf "$work"' EXIT
install_programs
install_runtime
install_build_files
install_help
[ -z "$gcc_folder" ] || put_link "$home/instr.so" "$gcc_folder/instr.so"
echo "Installed instr $version in $DESTDIR$PREFIX${gcc_folder:+, and for -fplugin=instr}"
