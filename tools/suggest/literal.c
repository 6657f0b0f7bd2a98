#include "literal.h"

#include "../cli.h"

#include <stdlib.h>
#include <string.h>

/* A config file has no escape for `#`, a line end or a no-break space. This matches
   a byte of one, and none of the ASCII that names are otherwise made of. */
static const char unwritable_byte[] = "[! -\"$-~]";

/* The length of the next character if it can be written, or 0. */
static size_t writable_length(struct span rest) {
  struct span character = {rest.begin, rest.begin + utf8_length(rest)};
  bool writable = printable_width(character) == 1 && !span_is(character, "#") &&
                  !span_is(character, "\xc2\xa0");
  return writable ? span_length(character) : 0;
}

const char *literal_pattern(const char *name, struct arena *arena) {
  struct text text;
  FILE *out = text_open(&text);
  if (strncmp(name, "re:", strlen("re:")) == 0)
    fputc('\\', out);
  for (struct span rest = span_of(name); span_length(rest);) {
    size_t length = writable_length(rest);
    if (!length)
      fputs(unwritable_byte, out);
    else if (*rest.begin == ' ' && (rest.begin == name || !rest.begin[1]))
      fputs("[ ]", out); /* or it would be trimmed */
    else
      fprintf(out, "%s%.*s", strchr("\\,*?['\"", *rest.begin) ? "\\" : "", (int)length, rest.begin);
    rest.begin += length ? length : 1;
  }
  char *pattern = text_close(&text);
  const char *copy = arena_string(arena, pattern);
  free(pattern);
  return copy;
}
