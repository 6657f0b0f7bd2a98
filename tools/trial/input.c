#include "input.h"

#include "base/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_PIPED_INPUT = 256 << 20, PIECE_SIZE = 64 << 10 };

static const char own_input[] = "/proc/self/fd/0";

static struct {
  mode_t mode;
  off_t start; /* of a file that has been read in part */
  char *path;
  /* What has come through a pipe or a socket. */
  struct text kept;
  bool has_ended;
} source;

void stdin_prepare(void) {
  /* A descriptor that we open later must not take the place of a closed one of these. */
  for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
    if (fcntl(file, F_GETFD) < 0)
      open("/dev/null", O_RDWR);
  struct stat status = {0};
  fstat(STDIN_FILENO, &status);
  source.mode = status.st_mode;
  text_open(&source.kept);
  if (!S_ISREG(source.mode))
    return;
  source.start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  source.path = source.start ? NULL : realpath(own_input, NULL);
  if (source.start)
    complain("every run gets the input from byte %lld on; give that to the replay commands too",
             (long long)source.start);
}

const char *stdin_file(void) { return source.path; }

bool stdin_has_brought_bytes(void) { return source.kept.size; }

struct run_stdin stdin_open(const char *path) {
  int ends[2] = {-1, -1};
  if (path && strcmp(path, BAIT_INPUT) == 0 && pipe2(ends, O_CLOEXEC) == 0) {
    bool is_set = write(ends[1], "\n", 1) == 1;
    close(ends[1]);
    return (struct run_stdin){ends[0], -1, is_set};
  }
  /* Without its file, the run does not repeat the clean one, and the sweep sees that. */
  if (path && (ends[0] = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC)) < 0)
    ends[0] = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (ends[0] >= 0)
    return (struct run_stdin){ends[0], -1, 0};
  if (isatty(STDIN_FILENO))
    return (struct run_stdin){-1, -1, 0};
  /* Opening a file again gives the run a position of its own. */
  if (S_ISREG(source.mode) && (ends[0] = open(own_input, O_RDONLY | O_CLOEXEC)) >= 0)
    lseek(ends[0], source.start, SEEK_SET);
  else if (S_ISFIFO(source.mode))
    pipe2(ends, O_CLOEXEC);
  else if (S_ISSOCK(source.mode))
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  else if (!S_ISREG(source.mode))
    ends[0] = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  if (ends[0] < 0)
    die("cannot give the command its input: %s", strerror(errno));
  if (ends[1] >= 0)
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
  return (struct run_stdin){ends[0], ends[1], 0};
}

struct pollfd stdin_awaits(const struct run_stdin *input) {
  bool needs_more = input->feed >= 0 && input->sent == source.kept.size && !source.has_ended;
  return needs_more ? (struct pollfd){STDIN_FILENO, POLLIN, 0}
                    : (struct pollfd){input->feed, POLLOUT, 0};
}

static void read_more(void) {
  /* Another run may have taken what was there. */
  if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) <= 0)
    return;
  static char piece[PIECE_SIZE];
  ssize_t size = read(STDIN_FILENO, piece, sizeof piece);
  if (size > 0 && !source.kept.size)
    complain("every run gets the piped input; pipe it to the replay commands too");
  source.has_ended = size == 0 || (size < 0 && errno != EAGAIN);
  if (size > 0 &&
      (fwrite(piece, (size_t)size, 1, source.kept.stream) != 1 || fflush(source.kept.stream) != 0))
    die("cannot keep a copy of the piped input: %s", strerror(errno));
  if (source.kept.size > LARGEST_PIPED_INPUT)
    die("the piped input is over 256 MiB; save it to a file, and give that with <");
}

/* We hold the run's end open too, so a write never raises SIGPIPE. */
void stdin_feed(struct run_stdin *input) {
  if (input->sent == source.kept.size && !source.has_ended)
    read_more();
  size_t left = source.kept.size - input->sent;
  ssize_t size = left ? write(input->feed, source.kept.string + input->sent, left) : 0;
  input->sent += size > 0 ? (size_t)size : 0;
  if (source.has_ended && input->sent == source.kept.size) {
    close(input->feed);
    input->feed = -1;
  }
}

bool stdin_is_unread(const struct run_stdin *input) {
  int left = 0;
  return ioctl(input->file, FIONREAD, &left) == 0 && (size_t)left == input->sent;
}

void stdin_close(struct run_stdin *input) {
  if (input->file >= 0)
    close(input->file);
  if (input->feed >= 0)
    close(input->feed);
  *input = (struct run_stdin){-1, -1, 0};
}
