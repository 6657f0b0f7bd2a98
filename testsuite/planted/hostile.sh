#!/bin/sh
# usage: hostile.sh SETTING VARIANT INSTR PROGRAM WORKLOAD BUG
# Sweeps one workload in a setting that makes it hard to watch, and exits with the sweep's status.
# If INSTR is "none", it runs the workload alone, to show that the setting does not break it.
#
#   threads     VARIANT threads allocate beside the workload
#   variables   a script starts it, with VARIANT before the command
#   limit       the same, where VARIANT sets a limit
#   tmpdir      TMPDIR has only VARIANT KiB free
set -eu
setting=$1 variant=$2 instr=$3
shift 3

sweep() {
  [ "$instr" != none ] || exec "$@"
  exec "$instr" sweep --heap --leaks --format=json -- "$@"
}

case $setting in
threads) sweep "$@" "$variant" ;;
variables | limit) sweep sh -c "$variant \"\$@\"" script "$@" ;;
tmpdir) exec unshare -rm sh "$0" tmpdir-inside "$variant" "$instr" "$@" ;;
tmpdir-inside)
  # The mount is private to this namespace, and goes away with it.
  TMPDIR=$(dirname "$1")/small
  export TMPDIR
  mkdir -p "$TMPDIR"
  mount -t tmpfs -o size=1024k tmpfs "$TMPDIR"
  head -c $((1024 - variant))K /dev/zero >"$TMPDIR/filler"
  sweep "$@"
  ;;
*) echo "hostile.sh: there is no setting '$setting'" >&2 && exit 125 ;;
esac
