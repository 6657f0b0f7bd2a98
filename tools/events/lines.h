/* The lines of an event file, plain or gzipped, and then those of its tail. */
#ifndef INSTR_TOOLS_EVENTS_LINES_H
#define INSTR_TOOLS_EVENTS_LINES_H

#include "input.h"
#include "shared/base/span.h"

enum { LONGEST_LINE_MIB = 16 };

/* The lines that a crashed or running writer has not yet moved to its file. */
struct tail {
  char *text; /* NULL if there is no tail; the caller frees it */
  size_t size;
  uint64_t flushed; /* how many bytes of the file come before it */
};

struct lines {
  const char *name;
  uint64_t number; /* of the last line returned */
  bool damaged;    /* a fault of the file itself has been named on stderr */

  struct input *input;
  uint64_t bytes_read;
  struct tail tail;
  size_t tail_read;
  bool ended;
  char *buffer;
  size_t begin, end; /* the part of the buffer that is not yet returned */
};

struct line {
  char *text; /* ends with a zero byte, and may be changed until the next call */
  size_t length;
  bool finished; /* a line end came after it */
  bool too_long; /* then the text is only its end */
};

/* "-" is stdin. Returns false, having said why on stderr, if it cannot be opened. */
bool lines_open(struct lines *lines, const char *path);
/* Gives a line without its BOM, CR or LF. Returns false at the end. */
bool lines_next(struct lines *lines, struct line *line);
void lines_close(struct lines *lines);

/* As much of what follows the last line as has been read. */
static inline struct span lines_ahead(const struct lines *lines) {
  return (struct span){lines->buffer + lines->begin, lines->buffer + lines->end};
}

#endif
