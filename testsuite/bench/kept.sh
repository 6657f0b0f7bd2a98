# shellcheck shell=bash
# The work that needs no quiet machine: it is done on every core, and its results are
# kept in $KEPT until something that they depend on changes.

# usage: keep RESULT COMMAND...
# Runs COMMAND, which makes the file RESULT, unless it did so before with the same
# words, the same $depends_on, and the same contents in each file that a word names.
keep() {
  local result=$1 word key
  shift
  key=$(
    printf '%s\n' "${depends_on:-}" "$@"
    for word in "${@#*=}"; do
      if [ -f "$word" ] && [ "$word" != "$result" ]; then cksum <"$word"; fi
    done
  )
  if [ -f "$result" ] && [ -f "$result.key" ] && [ "$key" = "$(<"$result.key")" ]; then
    return
  fi
  rm -f "$result" "$result.key"
  "$@"
  echo "$key" >"$result.key"
}

# usage: into FILE COMMAND...
into() { "${@:2}" >"$1"; }

# Starts a command as soon as a core is free. finish_jobs fails if one of them did.
running=0
start_job() {
  if ((running == ${JOBS:-$(nproc)})); then finish_job; fi
  "$@" &
  running=$((running + 1))
}

finish_job() {
  running=$((running - 1))
  wait -n || {
    wait
    fail "a build or a count failed"
  }
}

finish_jobs() { while ((running)); do finish_job; done; }
