/* Buffered text output that needs no stdio, malloc or locale. */
#ifndef INSTR_BASE_SINK_H
#define INSTR_BASE_SINK_H

#include "shared/base/span.h"

struct sink {
  char *buffer;
  size_t capacity;
  size_t used;
  /* Takes the buffered bytes and returns 0, or an errno value. */
  int (*drain)(void *target, const char *bytes, size_t size);
  void *target;
  int error; /* the first failure; later output is dropped */
};

/* A sink that fills `buffer`, and fails with ENAMETOOLONG when that is full. */
struct sink sink_into(char *buffer, size_t size);
/* The text in such a sink so far, ended with a zero byte. */
const char *sink_string(struct sink *sink);
/* Drains what is buffered, and returns sink->error. */
int sink_flush(struct sink *sink);

void sink_bytes(struct sink *sink, const char *bytes, size_t size);
void sink_text(struct sink *sink, const char *text);
void sink_repeat(struct sink *sink, char c, size_t times);
static inline void sink_char(struct sink *sink, char c) {
  if (sink->used < sink->capacity)
    sink->buffer[sink->used++] = c;
  else
    sink_repeat(sink, c, 1);
}
void sink_unsigned(struct sink *sink, uint64_t number);
void sink_signed(struct sink *sink, int64_t number);
/* With leading zeros, up to `width` digits. */
void sink_padded(struct sink *sink, uint64_t number, size_t width);
/* With a comma between thousands. */
void sink_grouped(struct sink *sink, uint64_t number);
/* A time as UTC. Each of Y, M, D, h, m and s in `layout` stands for a field. */
void sink_date(struct sink *sink, uint64_t microseconds_since_1970, const char *layout);

/* Users' text, safe for a terminal: control characters and bytes that are not
   UTF-8 come out as \xNN. */
void sink_printable(struct sink *sink, const char *text);
void sink_printable_span(struct sink *sink, struct span text);
/* How many characters sink_printable_span writes. */
size_t printable_width(struct span text);

/* How many bytes at the start of `text` need no escape in any format. */
size_t plain_length(struct span text);
/* The length of the valid UTF-8 character at the start of `text`, or 0. */
size_t utf8_decode(struct span text, uint32_t *code);
/* Whether it steers a terminal, breaks the line, changes the direction of text or hides. */
bool is_control(uint32_t code);
/* As utf8_decode, but 0 for such a character too. */
size_t printable_length(struct span text);

/* Two lines: `text`, and a caret under `at`. A long text is cut around it. */
void sink_caret(struct sink *sink, struct span text, const char *at);

#endif
