/* How much memory a running trial holds, and how much it has written. */
#include "usage.h"

#include "base/cli.h"
#include "base/files.h"
#include "keeper.h"

#include <stdlib.h>
#include <string.h>

/* Zero if the process has gone. */
static int64_t figure_of(pid_t pid, const char *file, const char *label) {
  char *path = format_text("/proc/%d/%s", pid, file);
  char *text = (char *)read_file(path).begin;
  const char *at = text ? strstr(text, label) : NULL;
  int64_t figure = at ? strtoll(at + strlen(label), NULL, 10) : 0;
  free(text);
  free(path);
  return figure;
}

int64_t written_by(pid_t pid) { return figure_of(pid, "io", "\nwchar:"); }

/* Pss divides a page among the processes that share it. The kernel adds what a process has written
   to the figure of the one that reaps it, which for an orphan is the ancestor. */
struct usage usage_below(pid_t ancestor) {
  struct usage now = {.written = written_by(ancestor)};
  size_t count;
  pid_t *alive = descendants_of(ancestor, &count);
  for (size_t i = 0; i < count; i++) {
    now.resident += figure_of(alive[i], "smaps_rollup", "\nPss:") << 10;
    now.written += written_by(alive[i]);
  }
  free(alive);
  return now;
}

void raise_usage(struct usage *most, struct usage seen) {
  most->resident = seen.resident > most->resident ? seen.resident : most->resident;
  most->written = seen.written > most->written ? seen.written : most->written;
}
