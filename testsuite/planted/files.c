// PLANTED_BUG is the number of the bug that this run has.
#include "files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int planted(int bug) {
  const char *chosen = getenv("PLANTED_BUG");
  return chosen && strtol(chosen, NULL, 10) == bug;
}

static int is_left_out(int bug) { return (errno == EIO || errno == ENOSPC) && planted(bug); }

int planted_close(int ignored, int dropped, int file) {
  return is_left_out(dropped) || close(file) == 0 || planted(ignored) ? 0 : -1;
}

int planted_fclose(int ignored, int dropped, void *stream) {
  return is_left_out(dropped) || fclose(stream) == 0 || planted(ignored) ? 0 : EOF;
}

int planted_fflush(int ignored, int dropped, void *stream) {
  (void)dropped;
  return fflush(stream) == 0 || planted(ignored) ? 0 : EOF;
}

int planted_ferror(int ignored, int dropped, void *stream) {
  (void)dropped;
  return ferror(stream) && !planted(ignored);
}

long planted_write(int ignored, int dropped, int file, const void *bytes, unsigned long size) {
  (void)dropped;
  long written = write(file, bytes, size);
  return written < 0 && planted(ignored) ? (long)size : written;
}

unsigned long planted_fwrite(int ignored, int dropped, const void *bytes, unsigned long size,
                             unsigned long count, void *stream) {
  (void)dropped;
  unsigned long written = fwrite(bytes, size, count, stream);
  return planted(ignored) ? count : written;
}
