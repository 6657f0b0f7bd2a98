#include "progress.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { QUIET_MILLISECONDS = 300, REDRAW_MILLISECONDS = 100 };

static bool showing;

void progress_show(uint64_t done, uint64_t total, const char *note) {
  static const char bar[] = "##############################";
  const int width = sizeof bar - 1;
  if (!isatty(STDERR_FILENO))
    return;
  int filled = done < total ? (int)((double)done / (double)total * width) : width;
  fprintf(stderr, "\r[%-*.*s] %" PRIu64 "/%" PRIu64 " %s\033[K", width, filled, bar, done, total,
          note);
  showing = true;
}

void progress_clear(void) {
  int saved = errno;
  if (showing)
    fputs("\r\033[K", stderr);
  showing = false;
  errno = saved;
}

static int64_t milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct slow_work progress_start(void) {
  return (struct slow_work){.next_showing = milliseconds() + QUIET_MILLISECONDS};
}

void progress_if_slow(struct slow_work *work, uint64_t done, uint64_t total, const char *note) {
  int64_t now = milliseconds();
  if (now < work->next_showing)
    return;
  *work = (struct slow_work){now + REDRAW_MILLISECONDS, true};
  progress_show(done, total, note);
}

void progress_finish(const struct slow_work *work) {
  if (work->shown)
    progress_clear();
}
