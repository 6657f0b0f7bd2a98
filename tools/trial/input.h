/* Gives every run the stdin that the plain run would get: the same bytes, from the same kind of
   file. A pipe or a socket is read only as far as some run asks, and what came is kept. */
#ifndef INSTR_TOOLS_TRIAL_INPUT_H
#define INSTR_TOOLS_TRIAL_INPUT_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

struct run_stdin {
  int file;    /* the run's stdin; negative for a terminal, which its keeper supplies */
  int feed;    /* our end, if that is a pipe or a socket and more may come; or negative */
  size_t sent; /* bytes */
};

/* Call once, before any file is opened. */
void stdin_prepare(void);
/* The path of the file that a replay can be given, or NULL. */
const char *stdin_file(void);

/* Through a pipe or a socket, so far. */
bool stdin_has_brought_bytes(void);

/* In place of a path, a pipe with one byte in it. It shows whether the run reads its input. */
#define BAIT_INPUT "bait:"

/* `path` is a file to take the place of ours, or NULL. */
struct run_stdin stdin_open(const char *path);
/* What to wait for before the next stdin_feed. */
struct pollfd stdin_awaits(const struct run_stdin *input);
void stdin_feed(struct run_stdin *input);
/* For a pipe. */
bool stdin_is_unread(const struct run_stdin *input);
void stdin_close(struct run_stdin *input);

#endif
