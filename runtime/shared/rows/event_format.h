/* What instr adds to libFirm's .ev files. docs/format.md has the description. */
#ifndef INSTR_ROWS_EVENT_FORMAT_H
#define INSTR_ROWS_EVENT_FORMAT_H

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

/* While FILE is being written, its newest lines are in the mapped file
   FILE.tail, uncompressed. A clean end removes that, and a crash leaves it. */
#define EVENT_TAIL_SUFFIX ".tail"
#define EVENT_TAIL_MAGIC "instrev1"

enum { EVENT_TAIL_SIZE = 256 * 1024, EVENT_TAIL_USED_BITS = 18 };

struct event_tail {
  char magic[8];
  /* The events are the first `flushed` bytes of FILE, after any decompression,
     then the first `used` bytes of `text`. One word holds both, so that they
     change together: flushed << EVENT_TAIL_USED_BITS | used. A line may start in
     FILE and end in `text`. */
  _Atomic uint64_t position;
  char text[EVENT_TAIL_SIZE - 16];
};

/* In a key, name or value, these four stand for a character. A backslash is
   escaped only where it would start one, so all other text is as libFirm's. */
enum { EVENT_ESCAPE_LENGTH = 4 };

/* The character that the escape at the start of `text` stands for, or 0. */
static inline char event_unescape(const char *text) {
  static const char escapes[][EVENT_ESCAPE_LENGTH + 2] = {"\\x3b;", "\\x0a\n", "\\x0d\r",
                                                          "\\x5c\\"};
  for (size_t i = 0; i < sizeof escapes / sizeof *escapes; i++)
    if (strncmp(text, escapes[i], EVENT_ESCAPE_LENGTH) == 0)
      return escapes[i][EVENT_ESCAPE_LENGTH];
  return '\0';
}

#endif
