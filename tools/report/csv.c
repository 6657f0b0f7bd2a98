#include "csv.h"

#include <string.h>

static bool looks_like_formula(const char *text) {
  bool negative_number =
      text[0] == '-' && is_digit(text[1]) && !text[1 + strspn(text + 1, "0123456789.")];
  return *text && strchr("=+-@\t\r", *text) && !negative_number;
}

void csv_write_text(struct sink *sink, const char *text) {
  /* In many countries, spreadsheets split at a semicolon. */
  bool quoted = !*text || strpbrk(text, "\",;\t\r\n");
  sink_repeat(sink, '"', quoted);
  sink_repeat(sink, '\'', looks_like_formula(text));
  for (struct span rest = span_of(text); rest.begin < rest.end;) {
    size_t length = utf8_decode(rest, &(uint32_t){0});
    sink_repeat(sink, '"', *rest.begin == '"');
    if (length)
      sink_bytes(sink, rest.begin, length);
    else
      sink_printable_span(sink, (struct span){rest.begin, rest.begin + 1});
    rest.begin += length ? length : 1;
  }
  sink_repeat(sink, '"', quoted);
}
