/* Records how a program was started, so that the command can start it again without the rest of the
   suite. The process has one thread here, and none of the program's code has run. */
#include "probe/probe.h"

#include "os/environment.h"
#include "os/system.h"
#include "shared/spec/programs.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>

static uint64_t with_number(uint64_t hash, long number) {
  return hash_bytes(hash, &number, sizeof number);
}

static uint64_t with_limits(uint64_t hash) {
  static const int limits[] = {RLIMIT_AS,     RLIMIT_CPU,   RLIMIT_DATA, RLIMIT_FSIZE,
                               RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_STACK};
  for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
    struct rlimit limit = {0};
    SYSTEM(prlimit64, 0, limits[i], NULL, &limit);
    hash = with_number(hash, (long)limit.rlim_cur);
  }
  return hash;
}

static uint64_t with_namespaces(uint64_t hash) {
  static const char paths[][20] = {"/", "/proc/self/ns/mnt", "/proc/self/ns/net",
                                   "/proc/self/ns/pid", "/proc/self/ns/user"};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
    struct stat status = {0};
    SYSTEM(newfstatat, AT_FDCWD, paths[i], &status);
    hash = with_number(hash, (long)status.st_ino);
  }
  return hash;
}

/* All that a wrapper such as ulimit, setpriv or unshare may have changed. */
static uint64_t hash_of_circumstances(void) {
  long mask = SYSTEM(umask, 0);
  SYSTEM(umask, mask);
  struct itimerval alarm = {0};
  SYSTEM(getitimer, ITIMER_REAL, &alarm);
  uint64_t processors[16] = {0};
  SYSTEM(sched_getaffinity, 0, sizeof processors, processors);
  long numbers[] = {mask,
                    SYSTEM(geteuid),
                    SYSTEM(getegid),
                    SYSTEM(personality, UINT32_MAX),
                    SYSTEM(prctl, PR_GET_NO_NEW_PRIVS),
                    alarm.it_value.tv_sec || alarm.it_value.tv_usec};
  uint64_t hash = hash_bytes(hash_bytes(0, processors, sizeof processors), numbers, sizeof numbers);
  return with_namespaces(with_limits(hash));
}

static uint32_t ignored_signals(void) {
  /* A shell ignores SIGINT and SIGQUIT in the background, but a trial never gets those. */
  static const int numbers[] = {SIGPIPE, SIGXFSZ, SIGCHLD, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2};
  uint32_t ignored = 0;
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    sighandler_t action[4] = {0}; /* the kernel's struct starts with the handler */
    SYSTEM(rt_sigaction, numbers[i], NULL, action, sizeof(uint64_t));
    ignored |= (uint32_t)(action[0] == SIG_IGN) << i;
  }
  return ignored;
}

static void record_inherited_files(void) {
  long folder = SYSTEM(openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0)
    tracer_set_flags(probe_tracer(), PROCESS_LOST_USES);
  _Alignas(struct dirent64) char entries[1024] = {0};
  for (long size; (size = SYSTEM(getdents64, folder, entries, sizeof entries)) > 0;)
    for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
      int64_t descriptor;
      if (span_to_integer(span_of(((struct dirent64 *)(entries + at))->d_name), &descriptor,
                          &(struct parse_error){0}) &&
          descriptor != folder)
        record_inherited_file((int)descriptor);
    }
  SYSTEM(close, folder);
}

int listed_status(struct span words) {
  uint64_t mask = 0;
  uint64_t hash = hash_of_words(words, mask);
  long folder = SYSTEM(openat, AT_FDCWD, probe_tracer()->folder, O_PATH | O_CLOEXEC);
  long file = SYSTEM(openat, folder, LIST_FILE, O_RDONLY | O_CLOEXEC);
  struct listed_words listed[128] = {0};
  int status = -1;
  for (long size; status < 0 && (size = SYSTEM(read, file, listed, sizeof listed)) > 0;)
    for (size_t i = 0; status < 0 && i < (size_t)size / sizeof *listed; i++) {
      if (listed[i].mask != mask)
        hash = hash_of_words(words, mask = listed[i].mask);
      status = listed[i].hash == hash ? (int)listed[i].status : status;
    }
  SYSTEM(close, file);
  SYSTEM(close, folder);
  return status;
}

void record_origin(void) {
  struct tracer *tracer = probe_tracer();
  if (!tracer->journal || !tracer->journal->survey.records_origins)
    return;
  const char *program = tracer->words.begin + strlen(tracer->words.begin) + 1;
  char **entries =
      is_under_test() || !is_system_path(program) ? environment_entries() : &(char *){NULL};
  size_t size = 0;
  for (char **entry = entries; *entry; entry++)
    size += strlen(*entry) + 1;
  struct origin_record *record = journal_reserve(tracer, sizeof *record + size);
  if (!record)
    return;
  record->process = id_of(tracer, tracer->process);
  record->variables_size = (uint32_t)size;
  record->circumstances = hash_of_circumstances();
  record->ignored_signals = ignored_signals();
  record->input_offset = SYSTEM(lseek, STDIN_FILENO, 0, SEEK_CUR);
  for (char *next = record->variables; *entries; next += strlen(*entries++) + 1)
    memcpy(next, *entries, strlen(*entries));
  journal_commit(record, JOURNAL_ORIGIN);
  record_inherited_files();
  int status = tracer->journal->survey.is_rehearsal ? listed_status(tracer->words) : -1;
  if (status >= 0) {
    record_exit(status);
    SYSTEM(exit_group, status);
  }
}
