/* Which I/O calls are hits, and how each fails. A call is no hit if the kernel could never make it
   fail in that way, since the program would then be accused of something that cannot happen. */
#include "io/io.h"

#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>

enum { SHORT_VARIANT = 1, SMALLEST_BLOCK = 512 };

static _Thread_local __attribute__((tls_model("initial-exec"))) const void *exit_caller;
static _Atomic(struct note_record *) failed_output;

void begin_last_calls(const void *caller) { exit_caller = caller; }

/* What a failure means for an output */

struct output_failure {
  int descriptor;
  enum call_job job;
  size_t size;
};

/* A close or a sync can report only what went wrong with earlier writes to a file. Our own pipe on
   stdout stands for a file. */
static int64_t weigh_output(const struct output_failure *failure, struct descriptor known) {
  struct stat status = status_of(failure->descriptor);
  bool is_file = S_ISREG(status.st_mode);
  bool moves_bytes = failure->job == JOB_WRITE || failure->job == JOB_FLUSH || failure->size;
  if (!moves_bytes && ((failure->job == JOB_CLOSE && !has_unsynced_writes(failure->descriptor)) ||
                       (failure->job == JOB_SYNC && known.is_synced) ||
                       (!is_file && (known.role != ROLE_STDOUT || failure->job == JOB_SYNC))))
    return FAILED_SCRATCH;
  if (known.role == ROLE_STDOUT)
    return FAILED_FOR_GOOD;
  bool is_null = S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3);
  return known.role != ROLE_OTHER || !status.st_nlink || !status.st_mode || is_null ? FAILED_SCRATCH
         : is_file && known.was_opened ? (int64_t)status.st_ino
                                       : FAILED_FOR_GOOD;
}

static void write_note(void *argument) {
  const struct output_failure *failure = argument;
  struct descriptor known = descriptor_at(failure->descriptor);
  char name[PATH_MAX] = "stdout";
  if (known.role != ROLE_STDOUT)
    write_start_of_path(name, failure->descriptor, "");
  /* main stands for whoever has opened stdout. */
  if (!known.stack && start_of_main())
    known.stack = tracer_record_caller(probe_tracer(), (const char *)start_of_main() + 1);
  failed_output = tracer_note_without_stack(
      probe_tracer(),
      &(struct note_request){NOTE_OUTPUT_FAILED, weigh_output(failure, known), failure->job,
                             known.stack, .strings = {name}, .extra = (int64_t)failure->size});
}

static void note_failure(int descriptor, enum call_job job, size_t size) {
  struct tracer *tracer = probe_tracer();
  const struct note_record *earlier = failed_output;
  if (may_lose_data(job) && tracer->journal && follows_io() &&
      descriptor_at(descriptor).role != ROLE_STDERR &&
      (!earlier || earlier->process != id_of(tracer, tracer->process) || !earlier->count ||
       (earlier->number == FAILED_SCRATCH && job == JOB_CLOSE && has_unsynced_writes(descriptor))))
    tracer_run_apart(tracer, write_note, &(struct output_failure){descriptor, job, size});
}

INTERPOSED void __instr_call_fails(int job, int descriptor, size_t size) {
  note_failure(descriptor, (enum call_job)job, size);
}

void forgive_failure(uint64_t inode) {
  struct note_record *note = failed_output;
  if (note && note->number == (int64_t)inode && !note->extra &&
      (note->detail == JOB_SYNC || note->detail == JOB_CLOSE))
    note->count = 0;
}

/* Hits */

static bool may_fail(enum call_job job) {
  return fails_io() && (!exit_caller || job == JOB_WRITE) && follows_io();
}

static bool fails(const char *function, enum call_job job, const void *caller) {
  if (!hit_fails(function, job, (struct call_site){.address = exit_caller ? exit_caller : caller}))
    return false;
  errno = failure_of_call(function)->error;
  return true;
}

bool call_on_path_fails(const char *function, const char *path, enum call_job job,
                        const void *caller) {
  if (!may_fail(job))
    return false;
  enum role role = role_of_path(path);
  return role != ROLE_STDERR && role != ROLE_FOREIGN && fails(function, job, caller);
}

/* A pipe that wakes the program's own loop has no reader or writer that could go away. */
static bool holds_both_ends(struct descriptor known) {
  if (known.role != ROLE_PRIVATE)
    return false;
  struct descriptor other = descriptor_at(known.other_end);
  return other.role == ROLE_PRIVATE && descriptor_at(other.other_end).inode == known.inode;
}

/* The descriptor's type, or zero if the call is no hit. An eventfd, a timerfd and their like have
   none, and no device that could fail. A pipe cannot seek or sync in any case, and a program may
   find that out by trying. */
static mode_t type_for_hit(int descriptor, enum call_job job) {
  if (!may_fail(job))
    return 0;
  struct descriptor known = descriptor_at(descriptor);
  mode_t type =
      known.type && job != JOB_CLOSE ? known.type : status_of(descriptor).st_mode & S_IFMT;
  bool is_spared =
      known.role == ROLE_STDERR || known.role == ROLE_FOREIGN ||
      ((job == JOB_SEEK || job == JOB_SYNC) && !S_ISREG(type) && !S_ISDIR(type) && !S_ISBLK(type));
  return is_spared ? 0 : type;
}

static bool hit_on_descriptor_fails(const char *function, int descriptor, enum call_job job,
                                    size_t size, const void *caller) {
  bool has_failed = (job == JOB_CLOSE || !holds_both_ends(descriptor_at(descriptor))) &&
                    fails(function, job, caller);
  if (has_failed)
    note_failure(descriptor, job, size);
  return has_failed;
}

bool call_fails(const char *function, int descriptor, enum call_job job, size_t size,
                const void *caller) {
  return type_for_hit(descriptor, job) &&
         hit_on_descriptor_fails(function, descriptor, job, size, caller);
}

/* Short reads and writes */

/* A datagram goes whole, as does a small message in a pipe, and O_DIRECT moves only whole blocks.
   stdin and stdout stand for any file, whatever the sweep has given the program. */
static bool can_be_short(int descriptor, mode_t type, size_t size) {
  int sockets = 0;
  if (S_ISSOCK(type))
    SYSTEM(getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &sockets, &(socklen_t){sizeof sockets});
  enum role role = descriptor_at(descriptor).role;
  if ((sockets && sockets != SOCK_STREAM) ||
      (size % SMALLEST_BLOCK == 0 && SYSTEM(fcntl, descriptor, F_GETFL) & O_DIRECT))
    return false;
  return S_ISREG(type) || role == ROLE_STDOUT ||
         (role != ROLE_PRIVATE && (sockets || descriptor == STDIN_FILENO)) ||
         ((sockets || S_ISFIFO(type)) && size > PIPE_BUF);
}

/* How many bytes a read of a file would get. What a pipe holds varies, so it must not decide
   whether there is a hit. */
static size_t readable_size(int descriptor, mode_t type, size_t size, off_t offset) {
  struct stat status = {0};
  if (!S_ISREG(type) || SYSTEM(fstat, descriptor, &status) != 0)
    return size;
  off_t left = status.st_size - (offset < 0 ? SYSTEM(lseek, descriptor, 0, SEEK_CUR) : offset);
  return left <= 0 ? 0 : (size_t)left < size ? (size_t)left : size;
}

static size_t half_of_waiting(int descriptor, size_t size) {
  int waiting = 0;
  SYSTEM(ioctl, descriptor, FIONREAD, &waiting);
  return waiting < 2 ? 1 : ((size_t)waiting < size ? (size_t)waiting : size) / 2;
}

ssize_t allowed_size(const char *function, int descriptor, enum call_job job, size_t size,
                     off_t offset, const void *caller) {
  mode_t type = size && size <= SSIZE_MAX ? type_for_hit(descriptor, job) : 0;
  if (!type)
    return SSIZE_MAX;
  if (hit_on_descriptor_fails(function, descriptor, job, job == JOB_WRITE ? size : 0, caller))
    return -1;
  size_t whole = job == JOB_READ ? readable_size(descriptor, type, size, offset) : size;
  if (whole < 2 || !can_be_short(descriptor, type, size) ||
      !hit_fails(job == JOB_READ ? "short read" : "short write", job,
                 (struct call_site){.address = caller, .variant = SHORT_VARIANT}))
    return SSIZE_MAX;
  note_failure(descriptor, job, whole - whole / 2);
  return (ssize_t)(job == JOB_READ && !S_ISREG(type) ? half_of_waiting(descriptor, size)
                                                     : whole / 2);
}
