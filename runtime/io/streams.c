/* stdio reads and writes without calling the functions that we stand in front of. It does so
   through tables of functions that glibc keeps for each kind of stream, so ours are put there. A
   stream's call then fails just where the kernel's would, and glibc does all that follows. */
#include "io/io.h"

#include "os/system.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>

/* glibc exports these for old programs, and no longer has a header for them. */
#define FROM_LIBC extern __attribute__((visibility("default")))
FROM_LIBC const char _IO_file_jumps[];
FROM_LIBC FILE *_IO_list_all;
FROM_LIBC void _IO_list_lock(void), _IO_list_unlock(void);
FROM_LIBC ssize_t _IO_file_read(FILE *stream, void *bytes, ssize_t size);
FROM_LIBC ssize_t _IO_file_write(FILE *stream, const void *bytes, ssize_t size);
FROM_LIBC off64_t _IO_file_seek(FILE *stream, off64_t offset, int whence);
FROM_LIBC int _IO_file_close(FILE *stream);
FROM_LIBC int _IO_proc_close(FILE *stream);
FROM_LIBC int _IO_file_stat(FILE *stream, void *status);

/* All the tables lie within this many bytes of the one for plain files. */
enum { TABLES_REACH = 8192 };

static bool stream_fails(const char *function, FILE *stream, enum call_job job, size_t size,
                         const void *caller) {
  return is_programs_stream(stream) && call_fails(function, stream->_fileno, job, size, caller);
}

/* glibc itself copes with short reads and writes, so a stream has none. */
static ssize_t read_stream(FILE *stream, void *bytes, ssize_t size) {
  return stream_fails("read", stream, JOB_READ, 0, CALLER) ? -1
                                                           : _IO_file_read(stream, bytes, size);
}

static ssize_t write_stream(FILE *stream, const void *bytes, ssize_t size) {
  if (size > 0 && stream_fails("write", stream, JOB_WRITE, (size_t)size, CALLER)) {
    stream->_flags |= _IO_ERR_SEEN;
    return 0;
  }
  ssize_t written = _IO_file_write(stream, bytes, size);
  wrote(stream->_fileno, &(struct iovec){(void *)bytes, (size_t)size}, written);
  return written;
}

static off64_t seek_stream(FILE *stream, off64_t offset, int whence) {
  return stream_fails("lseek", stream, JOB_SEEK, 0, CALLER) ? -1
                                                            : _IO_file_seek(stream, offset, whence);
}

static int close_stream(FILE *stream) {
  bool fails = stream_fails("close", stream, JOB_CLOSE, 0, CALLER);
  closing(stream->_fileno, CALLER);
  int result = _IO_file_close(stream);
  return fails ? -1 : result;
}

static int close_pipe(FILE *stream) {
  closing(stream->_fileno, CALLER);
  return _IO_proc_close(stream);
}

/* A trial's stdout is a pipe. At a terminal, a replay must still flush it at the same calls. */
static int stat_stream(FILE *stream, struct stat *status) {
  int result = _IO_file_stat(stream, status);
  if (result == 0 && stream->_fileno == STDOUT_FILENO && S_ISCHR(status->st_mode) && fails_io()) {
    status->st_mode = S_IFIFO;
    status->st_blksize = SMALLEST_PAGE;
  }
  return result;
}

bool must_print_for_libc(void) {
  return strverscmp(gnu_get_libc_version(), "2.37") >= 0 && follows_io();
}

int print_for_libc(int descriptor, const char *format, va_list rest, const void *caller) {
  va_list again;
  va_copy(again, rest);
  int size = vsnprintf(NULL, 0, format, again);
  va_end(again);
  char *text = size > 0 ? map_private((size_t)size + 1) : NULL;
  if (!text)
    return size ? -1 : 0;
  vsnprintf(text, (size_t)size + 1, format, rest);
  ssize_t written = 0;
  long more = call_fails("write", descriptor, JOB_WRITE, (size_t)size, caller) ? -errno : 0;
  while (more >= 0 && (written += more) < size)
    more = SYSTEM(write, descriptor, text + written, size - written);
  errno = more < 0 ? (int)-more : errno;
  wrote(descriptor, &(struct iovec){text, (size_t)size}, written);
  SYSTEM(munmap, text, size + 1);
  return written == size ? size : -1;
}

struct patch {
  bool is_read_only;
  unsigned done; /* a bit for each function that has been replaced */
};

static const struct {
  const void *libcs, *ours;
} replacements[] = {{_IO_file_read, read_stream}, {_IO_file_write, write_stream},
                    {_IO_file_seek, seek_stream}, {_IO_file_close, close_stream},
                    {_IO_proc_close, close_pipe}, {_IO_file_stat, stat_stream}};
enum { REPLACEMENTS = sizeof replacements / sizeof *replacements };

static void patch_segment(struct span bytes, size_t alignment, void *context) {
  (void)alignment;
  struct patch *patch = context;
  uintptr_t table = (uintptr_t)_IO_file_jumps;
  uintptr_t begin = (uintptr_t)bytes.begin & -sizeof(void *);
  uintptr_t end = (uintptr_t)bytes.end & -sizeof(void *);
  if (patch->done || table < begin || table >= end)
    return;
  begin = table - begin > TABLES_REACH ? table - TABLES_REACH : begin;
  end = end - table > TABLES_REACH ? table + TABLES_REACH : end;
  uintptr_t page = begin & -(uintptr_t)getpagesize();
  if (patch->is_read_only && SYSTEM(mprotect, page, end - page, PROT_READ | PROT_WRITE) != 0) {
    patch->done = 1U << REPLACEMENTS;
    return;
  }
  for (const void **slot = (const void **)begin; (uintptr_t)slot < end; slot++)
    for (size_t i = 0; i < REPLACEMENTS; i++)
      if (*slot == replacements[i].libcs) {
        *slot = replacements[i].ours;
        patch->done |= 1U << i;
      }
  /* The loader protects only the whole pages of this segment. */
  uintptr_t last = (uintptr_t)bytes.end & -(uintptr_t)getpagesize();
  if (patch->is_read_only)
    SYSTEM(mprotect, page, (end < last ? end : last) - page, PROT_READ);
}

bool reach_streams(void) {
  struct patch patch = {.is_read_only = true};
  visit_segments(PT_GNU_RELRO, patch_segment, &patch);
  patch.is_read_only = false;
  if (!patch.done)
    visit_segments(PT_LOAD, patch_segment, &patch);
  return patch.done == (1U << REPLACEMENTS) - 1;
}

/* libc would do this a moment later, when the process could no longer record it. */
void flush_streams(const void *caller) {
  if (!follows_io())
    return;
  begin_last_calls(caller);
  _IO_list_lock();
  for (FILE *stream = _IO_list_all; stream; stream = stream->_chain)
    if (__fpending(stream) && ftrylockfile(stream) == 0) {
      fflush_unlocked(stream);
      funlockfile(stream);
    }
  _IO_list_unlock();
}
