# shellcheck shell=bash disable=SC2154 # builds.sh sets the variables
# Tries a tool on tiny.c, whose count is known, and reads the count back with the
# tool's own reader. Each function needs `describe tiny TOOL` first.

# usage: calls_seen ARGUMENT...
calls_seen() {
  remove_data
  # A run that is killed fails, and so may its reader.
  (eval "$run $*" >tiny.out || true) 2>/dev/null
  "calls_from_$reader" "$home" 2>/dev/null || true
}

# Or a reader that is broken would pass for a tool that loses calls.
check_reader() {
  local seen
  seen=$(calls_seen 1000)
  [ "$seen" = 1000 ] || fail "$title shows '$seen' of 1000 calls, in one thread that exits"
}

survives_kill() {
  if [ "$(calls_seen 1000 1 kill)" = 1000 ]; then echo yes; else echo no; fi
}

# One lost call settles it. None lost shows something only if the threads ran at once.
is_exact_under_threads() {
  local calls=$((size * 10)) verdict='unknown: one core' cores
  for _ in 1 2 3; do
    if [ "$(calls_seen $calls 2)" != $((2 * calls)) ]; then
      verdict=no
      break
    fi
    read -r _ cores <tiny.out
    if holds "$cores >= 1.3"; then verdict=yes; fi
  done
  remove_data
  echo "$verdict"
}
