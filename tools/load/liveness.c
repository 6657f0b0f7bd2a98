/* Tells a process that still runs from one that has died. Neither has recorded an end. */
#include "base/cli.h"
#include "base/files.h"
#include "load.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

/* In a container, a process may have our host's name and yet a pid that means nothing here. */
bool is_pid_meaningful(const struct profile_header *header) {
  struct utsname here;
  struct stat own;
  return (pid_t)header->pid > 0 && uname(&here) == 0 &&
         strncmp(header->host, here.nodename, sizeof header->host) == 0 &&
         stat(PID_NAMESPACE_FILE, &own) == 0 &&
         (!header->pid_namespace || header->pid_namespace == own.st_ino);
}

/* A pid is used again, but only this process has the live data file with its start time mapped.
   A main thread that has called pthread_exit shows no mappings, so each thread is tried. */
static enum process_state look_for_own_file(const struct profile_header *header) {
  char *pattern = format_text("/proc/%" PRIu32 "/task/*/maps", header->pid);
  char *own_file =
      format_text("-%" PRIu32 "-%" PRIu64 PROFILE_SUFFIX, header->pid, header->started);
  glob_t threads;
  enum process_state state = STATE_DIED;
  glob(pattern, GLOB_NOSORT, NULL, &threads);
  for (size_t i = 0, shown = 0; !shown && i < threads.gl_pathc; i++) {
    struct span maps = read_file(threads.gl_pathv[i]);
    shown = span_length(maps);
    if (maps.begin ? strstr(maps.begin, own_file) != NULL : errno == EACCES)
      state = maps.begin ? STATE_RUNNING : STATE_UNKNOWN;
    free((char *)maps.begin);
  }
  globfree(&threads);
  free(own_file);
  free(pattern);
  return state;
}

enum process_state probe_process(const struct profile_header *header) {
  if (has_recorded_end(header))
    return STATE_UNKNOWN;
  if (header->flags & PROFILE_GONE)
    return STATE_DIED;
  if (!is_pid_meaningful(header))
    return STATE_UNKNOWN;
  enum process_state state = kill((pid_t)header->pid, 0) == 0 ? look_for_own_file(header)
                             : errno == ESRCH                 ? STATE_DIED
                                                              : STATE_UNKNOWN;
  return state == STATE_DIED && header->flags & PROFILE_COPY ? STATE_UNKNOWN : state;
}
