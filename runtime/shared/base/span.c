#include "shared/base/span.h"

#include "shared/base/word.h"

#include <string.h>

bool parse_fail(struct parse_error *error, const char *at, const char *message) {
  *error = (struct parse_error){message, at};
  return false;
}

struct span span_of(const char *text) {
  return (struct span){text, text + strlen(text)};
}

static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

struct span span_trim(struct span text) {
  while (text.begin < text.end && is_space(text.begin[0]))
    text.begin++;
  while (text.begin < text.end && is_space(text.end[-1]))
    text.end--;
  return text;
}

bool spans_are_equal(struct span a, struct span b) {
  return span_length(a) == span_length(b) &&
         (!span_length(a) || memcmp(a.begin, b.begin, span_length(a)) == 0);
}

bool span_is(struct span text, const char *word) { return spans_are_equal(text, span_of(word)); }

bool has_prefix(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool has_suffix(const char *text, const char *suffix) {
  return strlen(text) >= strlen(suffix) &&
         strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

bool span_is_word(struct span text, const char *word) {
  for (; text.begin < text.end; text.begin++, word++) {
    char c = *text.begin;
    if (!*word || (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != *word)
      return false;
  }
  return !*word;
}

/* The first comma outside braces. Braces that are never closed do not count. */
static const char *end_of_item(struct span list) {
  const char *first_comma = list.end;
  size_t depth = 0;
  for (const char *at = list.begin; at < list.end; at += *at == '\\' && at + 1 < list.end ? 2 : 1) {
    if (*at == ',' && !depth)
      return at;
    if (*at == ',' && first_comma == list.end)
      first_comma = at;
    depth += *at == '{' ? 1 : *at == '}' && depth ? -1 : 0;
    first_comma = depth ? first_comma : list.end;
  }
  return first_comma;
}

bool span_next_item(struct span *list, struct span *item) {
  while (list->begin < list->end) {
    const char *stop = end_of_item(*list);
    *item = span_trim((struct span){list->begin, stop});
    list->begin = stop < list->end ? stop + 1 : stop;
    if (span_length(*item))
      return true;
  }
  return false;
}

bool span_cut_last_field(struct span *text, struct span *field) {
  for (const char *start = text->end; start > text->begin; start--)
    if (start[-1] == ':') {
      *field = span_trim((struct span){start, text->end});
      text->end = start - 1;
      return true;
    }
  return false;
}

/* Near the end of the bytes, the word is filled with others that are not zero. */
static inline uint64_t zeros_at(const char *at, const char *end) {
  uint64_t word = UINT64_MAX;
  if (end - at >= (ptrdiff_t)sizeof word)
    return mark_zeros(word_at(at));
  while (end > at)
    word = word << 8 | (unsigned char)*--end;
  return mark_zeros(word);
}

bool span_take_strings(struct span *bytes, const char **strings, size_t count) {
  const char *next = bytes->begin;
  const char *end = bytes->end;
  const char *word = next;
  uint64_t zeros = zeros_at(word, end);
  for (const char **last = strings + count; strings < last; zeros &= zeros - 1) {
    for (; !zeros; zeros = zeros_at(word += sizeof zeros, end))
      if (end - word <= (ptrdiff_t)sizeof zeros)
        return false;
    *strings++ = next;
    next = word + first_marked(zeros) + 1;
  }
  bytes->begin = next;
  return true;
}

bool span_to_integer(struct span text, int64_t *number, struct parse_error *error) {
  text = span_trim(text);
  const char *next = text.begin;
  bool negative = next < text.end && *next == '-';
  next += negative;
  if (next == text.end)
    return parse_fail(error, next, "expected a number");
  for (*number = 0; next < text.end; next++) {
    if (!is_digit(*next))
      return parse_fail(error, next,
                        strchr(" ;|", *next) ? "expected a digit; a list takes commas"
                                             : "expected a digit");
    if (__builtin_mul_overflow(*number, 10, number) ||
        __builtin_add_overflow(*number, negative ? '0' - *next : *next - '0', number))
      return parse_fail(error, text.begin, "the number does not fit in 63 bits");
  }
  return true;
}

bool span_to_natural(struct span text, int64_t *number, struct parse_error *error) {
  text = span_trim(text);
  if (span_length(text) && *text.begin == '-')
    return parse_fail(error, text.begin, "expected a digit");
  return span_to_integer(text, number, error);
}

const char *find_text(const char *text, const char *part) {
  while (text && *text && strncmp(text, part, strlen(part)) != 0)
    text++;
  return text && *text ? text : NULL;
}
