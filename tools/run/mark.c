#include "run.h"

#include "base/files.h"
#include "base/words.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static union run_mark own_mark(void) {
  struct rlimit locks = {0};
  getrlimit(RLIMIT_LOCKS, &locks);
  return (union run_mark){locks.rlim_cur};
}

void recover_variables(void) {
  union run_mark mark = own_mark();
  if (mark.tag != RUN_MARK_TAG || getenv("INSTR_OUTPUT"))
    return;
  char *path = format_text("/proc/%d/fd/%d", (int)mark.pid, (int)mark.file);
  char target[sizeof RUN_SETTINGS_LINK + 1] = "";
  bool is_settings_file =
      readlink(path, target, sizeof target - 1) > 0 && strcmp(target, RUN_SETTINGS_LINK) == 0;
  struct span rest = is_settings_file ? read_file(path) : (struct span){0};
  for (const char *entry; rest.begin && span_take_strings(&rest, &entry, 1);) {
    char *name = strndup(entry, strcspn(entry, "="));
    setenv(name, entry + strlen(name) + 1, false);
    free(name);
  }
  free(path);
}

union run_mark make_mark(bool is_gatherer) {
  static const char *const variables[] = {"INSTR_OUTPUT", "INSTR_REPORT", "INSTR_TEST",
                                          ENCLOSING_RUN};
  int first = memfd_create(RUN_SETTINGS_NAME, MFD_CLOEXEC);
  /* If stderr is closed, the file must not take its place. */
  int file = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(first);
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
    if (getenv(variables[i]))
      dprintf(file, "%s=%s%c", variables[i], getenv(variables[i]), '\0');
  union run_mark mark = {.pid = (uint64_t)getpid(), .file = (uint64_t)file, .tag = RUN_MARK_TAG};
  mark.gatherer = is_gatherer ? (uint64_t)mark.pid : (uint64_t)own_mark().gatherer;
  return file == (int)mark.file ? mark : (union run_mark){0};
}

/* Anyone may read these files. A zombie that nobody reaps has one thread and will run no more. */
static bool has_mark(const char *pid, pid_t gatherer) {
  static const char label[] = "Max file locks";
  struct arena arena = {0};
  const char *limits = read_file(ARENA_JOIN(&arena, "/proc/", pid, "/limits")).begin;
  const char *line = limits ? strstr(limits, label) : NULL;
  union run_mark mark = {line ? strtoull(line + strlen(label), NULL, 10) : 0};
  const char *status = mark.tag == RUN_MARK_TAG && (pid_t)mark.gatherer == gatherer
                           ? read_file(ARENA_JOIN(&arena, "/proc/", pid, "/status")).begin
                           : NULL;
  bool has = status && !(strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n"));
  free((char *)status);
  free((char *)limits);
  arena_free(&arena);
  return has;
}

/* A process may fork and exit just after the list was read, as a daemon does. So the answer "none"
   takes several looks. */
uint64_t sum_of_marked_pids(pid_t gatherer) {
  enum { LOOKS = 3 };
  uint64_t sum = 0;
  for (int look = 0; !sum && look < LOOKS; look++) {
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));)
      if (is_digit(*entry->d_name) && has_mark(entry->d_name, gatherer))
        sum += strtoull(entry->d_name, NULL, 10);
    if (processes)
      closedir(processes);
  }
  return sum;
}
