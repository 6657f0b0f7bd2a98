/* The escapes in the text of an event file. */
#ifndef INSTR_BASE_EVENT_TEXT_H
#define INSTR_BASE_EVENT_TEXT_H

#include "shared/base/span.h"

#include <string.h>

/* In a key, name or value, an escape stands for a character. A backslash is
   escaped only where it would start one, so all other text is as libFirm's. */
enum { EVENT_ESCAPE_LENGTH = 4 };

/* A reader may drop the blanks around a field, so those that belong to it are escaped. Their
   escapes count only at a field's ends. */
static const char event_escapes[][EVENT_ESCAPE_LENGTH + 2] = {"\\x3b;",  "\\x0a\n", "\\x0d\r",
                                                              "\\x5c\\", "\\x20 ",  "\\x09\t"};
enum { EVENT_ESCAPES_ANYWHERE = 4, EVENT_ESCAPES = sizeof event_escapes / sizeof *event_escapes };

/* The character that the escape at `at` stands for, or 0. */
static inline char event_unescape(struct span field, const char *at) {
  if (*at != '\\' || field.end - at < EVENT_ESCAPE_LENGTH)
    return '\0';
  bool is_at_end = at == field.begin || field.end - at == EVENT_ESCAPE_LENGTH;
  for (size_t i = 0; i < (is_at_end ? EVENT_ESCAPES : EVENT_ESCAPES_ANYWHERE); i++)
    if (strncmp(at, event_escapes[i], EVENT_ESCAPE_LENGTH) == 0)
      return event_escapes[i][EVENT_ESCAPE_LENGTH];
  return '\0';
}

/* Writes the field's text and a zero byte, and returns the end. `out` may be the field's start. */
static inline char *event_unescape_field(char *out, struct span field) {
  for (const char *in = field.begin; in < field.end;) {
    char escaped = event_unescape(field, in);
    *out++ = *(escaped ? &escaped : in);
    in += escaped ? EVENT_ESCAPE_LENGTH : 1;
  }
  *out++ = '\0';
  return out;
}

/* `out` needs room for EVENT_ESCAPE_LENGTH times the text. Returns how much it wrote. */
static inline size_t event_escape(char *out, struct span text) {
  char *next = out;
  for (const char *at = text.begin; at < text.end; at++) {
    bool is_at_end = at == text.begin || at + 1 == text.end;
    bool needs_escape = *at == ';' || *at == '\n' || *at == '\r' || event_unescape(text, at) ||
                        (is_at_end && (*at == ' ' || *at == '\t'));
    *next = *at;
    for (size_t i = 0; needs_escape && i < EVENT_ESCAPES; i++)
      if (event_escapes[i][EVENT_ESCAPE_LENGTH] == *at)
        memcpy(next, event_escapes[i], EVENT_ESCAPE_LENGTH);
    next += needs_escape ? EVENT_ESCAPE_LENGTH : 1;
  }
  return (size_t)(next - out);
}

#endif
