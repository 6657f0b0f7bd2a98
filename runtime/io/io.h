/* Stands in front of libc's calls on files, descriptors and streams. It fails those that a trial
   names. In any sweep, it also records what a program writes, and which descriptors it leaves open.

   Any thread or signal handler may call these, and none changes errno unless it says so. In a child
   of vfork, which shares its parent's memory, they do nothing. */
#ifndef INSTR_IO_IO_H
#define INSTR_IO_IO_H

#include "probe/probe.h"

#include <stdarg.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* Call it last of all, when the library starts. */
void start_io(void);
/* Call it as the process exits. */
void record_open_descriptors(void);
/* These three are for struct checker. */
void flush_streams(const void *caller);
void record_results(bool is_before_exec);
void pipe_opened(FILE *stream, const void *caller);

/* The rest is for this folder's own files. */

#define CALLER __builtin_return_address(0)

/* descriptors.c: what is known of each descriptor */

enum role {
  ROLE_OTHER,
  ROLE_STDOUT,  /* it leads where the program's stdout did at its start */
  ROLE_STDERR,  /* likewise. The terminal and descriptor 2 always have this role. */
  ROLE_PRIVATE, /* a pipe or a pair of sockets that the process has made */
  ROLE_FOREIGN, /* a coverage runtime's file */
};

struct descriptor {
  enum role role;
  mode_t type;      /* zero unless its start has been seen */
  bool was_opened;  /* and not inherited by the program, nor copied from one that was */
  bool is_synced;   /* and has not been written since */
  int other_end;    /* of a private pipe */
  record_id writer; /* the process that has written to it since its file was last synced; or zero */
  record_id process;  /* that made it */
  record_id stack;    /* likewise, if leaks or I/O are tested */
  record_id openings; /* that stack's NOTE_OPENED, if leaks are */
  int64_t turn;       /* what that note's count became */
  uint64_t inode;
  int64_t turn_in_thread; /* how many its thread had opened by then */
  pid_t thread;
};

static inline int descriptor_of(const FILE *stream) { return stream ? stream->_fileno : -1; }
/* Zeros if it is not open. */
struct stat status_of(int number);
/* Whether this process is followed at all. */
bool follows_io(void);
/* One that is not followed gives zeros. */
struct descriptor descriptor_at(int number);
bool has_unsynced_writes(int number);
/* libc opens some streams for itself, as to read the time zone. */
bool is_programs_stream(const FILE *stream);
enum role role_of_path(const char *path);
/* Each takes a call's result, and does nothing if that is negative. `path` may be NULL. */
void opened(int number, int folder, const char *path, int flags, const void *caller);
void opened_pair(int result, const int numbers[2], const void *caller);
void copied(int old, int number, const void *caller);
/* A stream has been made for it. */
void adopted(int number);
void synced(int result, int number);
/* `pieces` is NULL if the kernel has moved the bytes. */
void wrote(int number, const struct iovec *pieces, ssize_t size);
/* Before the call, since another thread may then get the same number. */
void closing(int number, const void *caller);

/* outputs.c: what the process writes */

/* Returns whether this process is to record them. */
bool start_outputs(void);
void record_stream(enum output_kind kind, const struct iovec *pieces, size_t size);
/* A file that has just been opened, moved or removed. `flags` are those of `open`. */
void record_file(int folder, const char *path, int flags);

void record_moved_folder(int from, const char *old, int to, const char *new);
/* Call it before the process takes a record lock. */
void expect_locks(void);

/* failures.c. Each numbers its hits, and sets errno if the call is to fail. */

bool call_on_path_fails(const char *function, const char *path, enum call_job job,
                        const void *caller);
/* `size` is how many bytes are at stake, or zero. */
bool call_fails(const char *function, int descriptor, enum call_job job, size_t size,
                const void *caller);
/* A read or a write, which may be made short too. Returns how many bytes it may move, SSIZE_MAX for
   all, or -1. A negative offset stands for the file's position. */
ssize_t allowed_size(const char *function, int descriptor, enum call_job job, size_t size,
                     off_t offset, const void *caller);
/* The file has been synced or emptied, so an earlier failure to sync or close it is made good. */
void forgive_failure(uint64_t inode);
/* Only the streams are flushed after this, and then `caller` stands for the program. */
void begin_last_calls(const void *caller);

/* calls.c. At the start, since dlsym clears the program's dlerror. */
void find_io_functions(void);

/* streams.c */

/* For a glibc whose dprintf goes past the tables of its streams. Returns what that would. */
bool must_print_for_libc(void);
int print_for_libc(int descriptor, const char *format, va_list rest, const void *caller);
/* Returns false if libc's streams are not as expected. */
bool reach_streams(void);

#endif
