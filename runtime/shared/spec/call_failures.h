/* How each function of libc fails, as its manual page says. `sweep --io` and the gates both follow
   this table, and docs/failures.md lists it. */
#ifndef INSTR_SPEC_CALL_FAILURES_H
#define INSTR_SPEC_CALL_FAILURES_H

#include <stdbool.h>
#include <stddef.h>

enum call_job {
  JOB_OTHER,
  JOB_ALLOCATE,
  JOB_OPEN,
  JOB_READ,
  JOB_WRITE,
  JOB_FLUSH,
  JOB_SEEK,
  JOB_SYNC,
  JOB_CLOSE,
  JOB_RENAME,
  JOB_REMOVE,
};

static inline bool may_lose_data(enum call_job job) {
  return job == JOB_WRITE || job == JOB_FLUSH || job == JOB_SYNC || job == JOB_CLOSE;
}

/* What a call works on, where a failure changes that or may lose its data. */
enum call_subject {
  ON_NOTHING,
  ON_DESCRIPTOR,
  ON_STREAM,
  ON_STDIN,
  ON_STDOUT,
  ON_PIPE,    /* a stream from popen */
  ON_FOLDER,  /* a DIR */
  ON_RESULT,  /* the address of a pointer, which a failure makes null */
  ON_MATCHES, /* a glob_t */
  ON_WORDS,   /* a wordexp_t */
};

struct call_failure {
  int value;
  int error; /* for errno; zero if the function leaves that alone */
  enum call_job job;
  enum call_subject subject;
  unsigned argument;     /* that holds the subject, from 1; or zero */
  const char *functions; /* separated by commas */
};

/* NULL past the last one. */
const struct call_failure *call_failure_at(size_t index);
/* NULL if none is known. The name may start with `std::`. */
const struct call_failure *failure_of_call(const char *function);

#endif
