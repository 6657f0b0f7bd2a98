#include "trial_input.h"

#include "cli.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_PIPED_INPUT = 256 << 20, PATIENCE_MS = 1000 };

static int copy_pipe(void) {
  int copy = memfd_create("input", MFD_CLOEXEC);
  char buffer[65536];
  size_t total = 0;
  for (ssize_t size; (size = read(STDIN_FILENO, buffer, sizeof buffer)) != 0; total += size) {
    if (size < 0 || write(copy, buffer, (size_t)size) != size)
      die("cannot keep a copy of the piped input: %s", strerror(errno));
    if (total > LARGEST_PIPED_INPUT)
      die("the piped input is over 256 MiB; save it to a file, and give that with <");
  }
  if (total)
    complain("every run gets the piped input; pipe it to the replay commands too");
  return copy;
}

char *trial_input_path(void) {
  struct stat status = {0};
  fstat(STDIN_FILENO, &status);
  if (S_ISREG(status.st_mode))
    return format_text("/proc/%d/fd/%d", getpid(), STDIN_FILENO);
  /* A build system may hand down a pipe that nobody ever writes to or closes. */
  if (S_ISFIFO(status.st_mode)) {
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, PATIENCE_MS) > 0)
      return format_text("/proc/%d/fd/%d", getpid(), copy_pipe());
    complain("nothing was piped in within a second, so the command gets no input");
  }
  return format_text("/dev/null");
}
