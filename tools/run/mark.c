#include "run.h"

#include "base/files.h"

#include <dirent.h>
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
  char *path = format_text("/proc/%d" RUN_SETTINGS_PATH, (int)mark.gatherer);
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

int file_of_variables(void) {
  static const char *const variables[] = {"INSTR_OUTPUT", "INSTR_REPORT", "INSTR_TEST",
                                          "INSTR_TIME", ENCLOSING_RUN};
  int file = memfd_create(RUN_SETTINGS_NAME, 0);
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
    if (getenv(variables[i]))
      dprintf(file, "%s=%s%c", variables[i], getenv(variables[i]), '\0');
  return file;
}

void take_mark(pid_t helper, bool gathers) {
  union run_mark mark = {.nearest = (uint64_t)helper,
                         .gatherer = gathers ? (uint64_t)helper : (uint64_t)own_mark().gatherer,
                         .tag = RUN_MARK_TAG};
  struct rlimit locks;
  if (getrlimit(RLIMIT_LOCKS, &locks) == 0)
    setrlimit(RLIMIT_LOCKS, &(struct rlimit){mark.limit, locks.rlim_max});
}

/* Whether /proc/PID/NAME has this text. */
static bool shows(const char *pid, const char *name, const char *text) {
  char *path = format_text("/proc/%s/%s", pid, name);
  struct span bytes = read_file(path);
  bool has = contains(bytes, text);
  free((char *)bytes.begin);
  free(path);
  return has;
}

/* Anyone may read a process's limits, even if it hides its memory. A zombie still shows them. */
static bool has_mark(const char *pid, pid_t helper) {
  static const char label[] = "Max file locks";
  char *path = format_text("/proc/%s/limits", pid);
  const char *limits = read_file(path).begin;
  const char *line = limits ? strstr(limits, label) : NULL;
  union run_mark mark = {line ? strtoull(line + strlen(label), NULL, 10) : 0};
  free((char *)limits);
  free(path);
  return mark.tag == RUN_MARK_TAG && (pid_t)mark.gatherer == helper &&
         !(shows(pid, "status", "\nState:\tZ") && shows(pid, "status", "\nThreads:\t1\n"));
}

/* A process may fork and exit just after the list was read, as a daemon does. So the answer "none"
   takes several looks. */
uint64_t sum_of_stragglers(pid_t helper, const char *folder) {
  enum { LOOKS = 3 };
  /* `su` resets the limits, but keeps the environment. */
  char *variable = format_text(ENCLOSING_RUN "=%s", folder ? folder : "");
  uint64_t sum = 0;
  for (int look = 0; !sum && look < LOOKS; look++) {
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));)
      if (is_digit(*entry->d_name) && (has_mark(entry->d_name, helper) ||
                                       (folder && shows(entry->d_name, "environ", variable))))
        sum += strtoull(entry->d_name, NULL, 10);
    if (processes)
      closedir(processes);
  }
  free(variable);
  return sum;
}
