#include "progress.h"

#include "cli.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

static const double quiet_seconds = 0.3;
static const double redraw_seconds = 0.1;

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

void progress_note(const char *note) {
  if (!isatty(STDERR_FILENO))
    return;
  fprintf(stderr, "\r%s\033[K", note);
  showing = true;
}

void progress_clear(void) {
  int saved = errno;
  if (showing)
    fputs("\r\033[K", stderr);
  showing = false;
  errno = saved;
}

struct slow_work progress_start(bool quiet) {
  return (struct slow_work){.next_showing = quiet ? INFINITY : seconds_now() + quiet_seconds};
}

void progress_if_slow(struct slow_work *work, uint64_t done, uint64_t total, const char *note) {
  double now = seconds_now();
  if (now < work->next_showing)
    return;
  *work = (struct slow_work){now + redraw_seconds, true};
  progress_show(done, total, note);
}

void progress_finish(const struct slow_work *work) {
  if (work->shown)
    progress_clear();
}
