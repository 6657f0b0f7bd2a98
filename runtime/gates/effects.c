/* What a call to libc does when it fails, besides returning its value. A skipped call must do the
   same, or a correct handler would not run: it asks ferror, or counts on close having closed. */
#include "gates/gates.h"
#include "os/system.h"

#include <dirent.h>
#include <glob.h>
#include <stdio_ext.h>
#include <wordexp.h>

/* A static program has each of these if it has a call of it to gate. */
#pragma weak fclose
#pragma weak pclose
#pragma weak closedir
#pragma weak freopen
#pragma weak freopen64

/* A program may have a function of its own that is called getline, say. */
static bool is_libcs_stream(const FILE *stream) {
  const unsigned mark_of_glibc = 0xfbad;
  return (unsigned)stream->_flags >> 16 == mark_of_glibc;
}

static void fail_on_stream(enum call_job job, FILE *stream) {
  if (job == JOB_CLOSE)
    fclose(stream);
  else if (job == JOB_OPEN)
    (freopen ? freopen : freopen64)("", "r", stream);
  else
    stream->_flags |= _IO_ERR_SEEN;
}

void fail_as_libc_does(const struct call_failure *failure, const uint64_t *arguments) {
  uint64_t argument = failure->argument ? arguments[failure->argument - 1] : 0;
  enum call_subject kind = failure->subject;
  void *subject = kind == ON_STDIN ? stdin : kind == ON_STDOUT ? stdout : (void *)argument;
  bool is_stream = kind == ON_STREAM || kind == ON_STDIN || kind == ON_STDOUT || kind == ON_PIPE;
  if ((kind != ON_DESCRIPTOR && (!subject || !is_readable(subject))) ||
      (is_stream && !is_libcs_stream(subject)))
    return;
  bool drops_buffer = kind == ON_STREAM && (failure->job == JOB_FLUSH || failure->job == JOB_CLOSE);
  size_t dropped = drops_buffer ? __fpending(subject) : 0;
  if (__instr_call_fails && (is_stream || kind == ON_DESCRIPTOR))
    __instr_call_fails(failure->job, is_stream ? ((FILE *)subject)->_fileno : (int)argument,
                       dropped);
  /* glibc drops what a stream holds when it cannot write that. */
  if (dropped)
    __fpurge(subject);
  if (kind == ON_PIPE)
    pclose(subject);
  else if (is_stream)
    fail_on_stream(failure->job, subject);
  else if (kind == ON_DESCRIPTOR && failure->job == JOB_CLOSE)
    SYSTEM(close, (int)argument);
  else if (kind == ON_FOLDER)
    closedir(subject);
  else if (kind == ON_RESULT)
    *(void **)subject = NULL;
  else if (kind == ON_MATCHES && !(arguments[1] & GLOB_APPEND))
    *(glob_t *)subject = (glob_t){0};
  else if (kind == ON_WORDS && !(arguments[2] & (WRDE_APPEND | WRDE_REUSE)))
    *(wordexp_t *)subject = (wordexp_t){0};
}
