# shellcheck shell=sh
# What install.sh and uninstall.sh share. The folders come from packaging.mk.

fail() {
  echo "instr: $*" >&2
  exit 1
}

# No shell has expanded the ~ of `make install PREFIX=~/.local`, unless it was bash.
absolute() {
  case $1 in
  \~ | \~/*) realpath -ms -- "$HOME${1#\~}" ;;
  *) realpath -ms -- "${1:-/}" ;;
  esac
}

DESTDIR=$(absolute "$DESTDIR")
DESTDIR=${DESTDIR%/}
PREFIX=$(absolute "$PREFIX")
LIBDIR=$(absolute "$LIBDIR")

# Laid out as the checkout is, so that the commands find the rest from where they are.
home=$LIBDIR/instr
# What was installed, and the folders made for it, in order. Each is a path from $home.
# shellcheck disable=SC2034 # both scripts use it
manifest=$DESTDIR$home/installed-files
