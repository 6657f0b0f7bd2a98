/* The loader and the sanitizers read the environment as the kernel gave it. To change what they
   see, the program must be run again. */
#include "probe/probe.h"

#include "os/environment.h"
#include "os/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

enum { LONGEST_OPTIONS = PATH_MAX + 512 };

/* The name that the program was started under, unless that was a script's. */
static const char *own_name(void) {
  const char *name = (const char *)getauxval(AT_EXECFN);
  struct stat named = {0};
  struct stat running = {0};
  SYSTEM(newfstatat, AT_FDCWD, name, &named);
  SYSTEM(newfstatat, AT_FDCWD, "/proc/self/exe", &running);
  return named.st_dev == running.st_dev && named.st_ino == running.st_ino ? name : NULL;
}

/* The changed variables, each as NAME=VALUE. They are never freed, since an exec follows. */
struct changes {
  char *items[SANITIZER_COUNT + 1];
  size_t count;
};

static void change(struct changes *changes, const char *name, const char *const parts[3]) {
  size_t size = strlen(name) + strlen(parts[0]) + strlen(parts[1]) + strlen(parts[2]) + sizeof "= ";
  char *text = map_private(size);
  if (!text)
    return;
  struct sink sink = sink_into(text, size);
  sink_text(&sink, name);
  sink_text(&sink, "=");
  for (int i = 0; i < 3; i++)
    sink_text(&sink, parts[i]);
  changes->items[changes->count++] = text;
}

static void mend_sanitizer_options(struct changes *changes, struct sanitizer_needs needs) {
  needs.has_suppressions |= variables_name_suppressions(setting);
  for (enum sanitizer each = 0; each < SANITIZER_COUNT; each++) {
    char buffer[LONGEST_OPTIONS];
    struct sink sink = sink_into(buffer, sizeof buffer);
    write_sanitizer_options(&sink, each, needs);
    const char *wanted = sink_string(&sink);
    const char *given = setting(sanitizer_variable(each)) ? setting(sanitizer_variable(each)) : "";
    if (strlen(given) < sink.used || strcmp(given + strlen(given) - sink.used, wanted) != 0)
      change(changes, sanitizer_variable(each), (const char *[]){given, wanted, ""});
  }
}

/* Only the heap library can look for leaks. */
static void preload_heap_library(struct changes *changes) {
  static const char name[] = "libinstr-probe.so";
  const char *list = setting("LD_PRELOAD");
  const char *own = find_text(list, name);
  char *before = own ? map_private(strlen(list)) : NULL;
  if (before)
    change(changes, "LD_PRELOAD",
           (const char *[]){memcpy(before, list, (size_t)(own - list)), "libinstr-heap.so",
                            own + strlen(name)});
}

static bool is_changed(const struct changes *changes, const char *variable) {
  for (size_t i = 0; i < changes->count; i++) {
    size_t length = (size_t)(strchr(changes->items[i], '=') + 1 - changes->items[i]);
    if (strncmp(variable, changes->items[i], length) == 0)
      return true;
  }
  return false;
}

static void run_again(char **arguments, char **environment, const struct changes *changes) {
  size_t count = 0;
  while (environment[count])
    count++;
  char **changed = map_private((count + changes->count + 1) * sizeof *changed);
  if (!changed)
    return;
  memcpy(changed, changes->items, changes->count * sizeof *changed);
  for (char **next = changed + changes->count; *environment; environment++)
    if (!is_changed(changes, *environment))
      *next++ = *environment;
  char path[PATH_MAX] = "";
  read_program_path(path, sizeof path);
  SYSTEM(execve, own_name() ? own_name() : path, arguments, changed);
}

static bool is_in_trial(const char *folder) {
  long opened = folder ? SYSTEM(openat, AT_FDCWD, folder, O_PATH | O_CLOEXEC) : -1;
  if (opened < 0)
    return false;
  bool has_journal = SYSTEM(faccessat, opened, JOURNAL_FILE, F_OK) == 0;
  SYSTEM(close, opened);
  return has_journal;
}

void restart_if_needed(char **arguments, char **environment, bool has_heap_library) {
  if (!has_sanitizer() && !is_under_test())
    return;
  const char *folder = trial_setting(VARIABLE_TRACE);
  struct sanitizer_needs needs = {has_heap_library && is_in_trial(folder) ? folder : NULL,
                                  trial_setting(VARIABLE_LEAKS), may_have_suppressions()};
  struct changes changes = {0};
  /* A sanitizer that is linked statically does not show. */
  if (has_sanitizer() || (needs.log_folder && own_name()))
    mend_sanitizer_options(&changes, needs);
  if (needs.leaks && !has_heap_library)
    preload_heap_library(&changes);
  if (changes.count)
    run_again(arguments, environment, &changes);
}
