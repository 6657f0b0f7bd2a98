#include "os/stderr.h"

#include "os/executable.h"
#include "os/state.h"
#include "os/system.h"
#include "shared/base/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* These give a zeroed status if there is no such file. */

static struct stat status_of(long file) {
  struct stat status = {0};
  SYSTEM(fstat, file, &status);
  return status;
}

static struct stat status_in_process(long pid, const char *entry) {
  char buffer[64];
  struct sink path = sink_into(buffer, sizeof buffer);
  sink_text(&path, "/proc/");
  sink_signed(&path, pid);
  sink_text(&path, entry);
  struct stat status = {0};
  SYSTEM(newfstatat, AT_FDCWD, sink_string(&path), &status, 0);
  return status;
}

static bool is_first_stderr(struct stat status) {
  return status.st_dev == os->stderr_device && status.st_ino == os->stderr_inode;
}

static bool is_own_terminal(void) {
  int session = 0;
  return SYSTEM(ioctl, STDERR_FILENO, TIOCGSID, &session) == 0 && session == SYSTEM(getsid);
}

/* As after `2>&1`. */
static bool is_stdout_too(void) {
  return is_first_stderr(status_of(STDOUT_FILENO)) &&
         SYSTEM(fcntl, STDOUT_FILENO, F_GETFL) == SYSTEM(fcntl, STDERR_FILENO, F_GETFL);
}

static bool is_open_on_other_file(long file) {
  return status_of(file).st_mode && !is_first_stderr(status_of(file));
}

static bool has_children(void) {
  siginfo_t info;
  return SYSTEM(waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT, 0) != -ECHILD;
}

/* A pipe that the program made would have its reading end at a lower number, or in a child. */
static bool is_pipe_from_outside(void) {
  struct statfs system = {0};
  SYSTEM(fstatfs, STDERR_FILENO, &system);
  return system.f_type == PIPEFS_MAGIC && is_open_on_other_file(STDIN_FILENO) &&
         is_open_on_other_file(STDOUT_FILENO) && !has_children();
}

/* A parent that runs the same executable may have opened the file itself, and then forked. */
static bool is_parents_stderr(void) {
  long parent = SYSTEM(getppid);
  return is_first_stderr(status_in_process(parent, "/fd/2")) &&
         status_in_process(parent, "/exe").st_ino !=
             status_in_process(SYSTEM(getpid), "/exe").st_ino;
}

/* A copy that dlopen has brought in did not see the program start, so it needs a sign that the
   descriptor was inherited. `2>FILE` leaves none: it looks just like a file that the program
   opened. */
void stderr_start(void) {
  struct stat status = status_of(STDERR_FILENO);
  os->stderr_device = status.st_dev;
  os->stderr_inode = status.st_ino;
  /* One that closes on exec cannot have been inherited. */
  if (SYSTEM(fcntl, STDERR_FILENO, F_GETFD) != 0)
    return;
  if (was_loaded_at_start() || is_own_terminal() || is_stdout_too() || is_parents_stderr()) {
    os->stderr_safety = STDERR_SAFE;
  } else if ((SYSTEM(fcntl, STDERR_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY && !status.st_size) {
    os->stderr_safety = is_pipe_from_outside() ? STDERR_SAFE : STDERR_IF_ASKED;
  }
}

void stderr_insist(void) {
  if (os && os->stderr_safety == STDERR_IF_ASKED && !status_of(STDERR_FILENO).st_size)
    os->stderr_safety = STDERR_SAFE;
}

bool stderr_is_safe(void) {
  return !os || (os->stderr_safety == STDERR_SAFE && is_first_stderr(status_of(STDERR_FILENO)));
}
