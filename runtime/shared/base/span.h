/* Pieces of the text that users type, and the errors found in them. */
#ifndef INSTR_BASE_SPAN_H
#define INSTR_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
  const char *begin;
  const char *end;
};

struct parse_error {
  const char *message; /* a literal */
  const char *at;      /* the bad character, within the text that was parsed */
};

/* Fills in `error` and returns false. */
bool parse_fail(struct parse_error *error, const char *at, const char *message);

struct span span_of(const char *text);
struct span span_trim(struct span text);
static inline size_t span_length(struct span text) { return (size_t)(text.end - text.begin); }
/* Whether a setting is missing, or only white space. */
static inline bool is_blank_text(const char *text) {
  return !text || !span_length(span_trim(span_of(text)));
}
bool spans_are_equal(struct span a, struct span b);
bool span_is(struct span text, const char *word);
/* Compares without regard to ASCII letter case. `word` is in lower case. */
bool span_is_word(struct span text, const char *word);

bool has_prefix(const char *text, const char *prefix);
bool has_suffix(const char *text, const char *suffix);
/* As strstr, which the runtime lacks. `text` may be NULL. */
const char *find_text(const char *text, const char *part);

/* Takes the next item, trimmed, from a list separated by commas. `\,` and a comma in
   braces do not separate, and empty items are passed over. Returns false at the end. */
bool span_next_item(struct span *list, struct span *item);

/* Cuts `:FIELD` from the end of `text`. Returns false if there is no colon. */
bool span_cut_last_field(struct span *text, struct span *field);

/* Takes `count` strings, each ended by a zero byte, from the start of `bytes`. */
bool span_take_strings(struct span *bytes, const char **strings, size_t count);

/* Reads a whole span as a decimal number. */
bool span_to_integer(struct span text, int64_t *number, struct parse_error *error);
/* The same for a number that cannot be negative. */
bool span_to_natural(struct span text, int64_t *number, struct parse_error *error);

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

#endif
