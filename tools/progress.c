#include "progress.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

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
  if (showing)
    fputs("\r\033[K", stderr);
  showing = false;
}
