#include "os/enclosing_run.h"

#include "os/environment.h"
#include "os/pages.h"
#include "os/system.h"
#include "shared/base/run_mark.h"
#include "shared/base/sink.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* The run may have ended, and its pid may belong to some other program by now. */
static bool is_settings_file(const char *path) {
  static const char expected[] = RUN_SETTINGS_LINK;
  char target[sizeof expected] = {0};
  SYSTEM(readlinkat, AT_FDCWD, path, target, sizeof target);
  return memcmp(target, expected, sizeof expected) == 0;
}

static void read_settings(const char *path) {
  long file = SYSTEM(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  struct stat status = {0};
  if (file < 0)
    return;
  if (SYSTEM(fstat, file, &status) == 0) {
    char *bytes = permanent_allocate((size_t)status.st_size);
    if (SYSTEM(read, file, bytes, status.st_size) == status.st_size)
      os->run_settings = (struct span){bytes, bytes + status.st_size};
  }
  SYSTEM(close, file);
}

static void ask_helper(unsigned pid) {
  char buffer[sizeof "/proc/4294967295" RUN_SETTINGS_PATH];
  struct sink path = sink_into(buffer, sizeof buffer);
  sink_text(&path, "/proc/");
  sink_unsigned(&path, pid);
  /* sudo clears the environment so that its caller cannot steer what it runs. */
  struct stat owner = {0};
  if (SYSTEM(newfstatat, AT_FDCWD, sink_string(&path), &owner, 0) != 0 ||
      owner.st_uid != getauxval(AT_EUID))
    return;
  sink_text(&path, RUN_SETTINGS_PATH);
  if (is_settings_file(sink_string(&path)))
    read_settings(sink_string(&path));
}

void find_enclosing_run(void) {
  struct rlimit locks = {0};
  if (setting("INSTR_OUTPUT") || getauxval(AT_SECURE))
    return;
  SYSTEM(prlimit64, 0, RLIMIT_LOCKS, 0, &locks);
  union run_mark mark = {locks.rlim_cur};
  if (mark.tag != RUN_MARK_TAG)
    return;
  ask_helper(mark.nearest);
  if (!os->run_settings.begin)
    ask_helper(mark.gatherer);
}

const char *run_setting(const char *variable) {
  const char *value = setting(variable);
  struct span rest = os->run_settings;
  for (const char *entry; !value && rest.begin && span_take_strings(&rest, &entry, 1);)
    value = value_of_entry(entry, variable);
  return value;
}
