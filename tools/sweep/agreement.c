#include "agreement.h"

#include "base/cli.h"
#include "shared/base/hash.h"
#include "shared/base/table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
  BLOCK_SIZE = 8,
  /* The other bytes of a number that varies may agree by chance, so these blocks go with it. */
  NEAR_BLOCKS = 2,
  /* If more blocks vary, and more than a quarter of all, the data is compressed or encrypted. Its
     size then agrees only by chance too. */
  MOST_VARYING_BLOCKS = 16,
  LONGEST_EXCERPT = 60,
};

/* Lines */

bool is_text(struct span bytes) {
  size_t odd = 0;
  for (const unsigned char *at = (const void *)bytes.begin; at < (const unsigned char *)bytes.end;
       at++) {
    if (!*at)
      return false;
    odd += *at < ' ' && !isspace(*at) && *at != '\033' && *at != '\b';
  }
  return odd <= span_length(bytes) / 32;
}

bool next_line(struct span *rest, struct span *line) {
  if (rest->begin == rest->end)
    return false;
  const char *end = memchr(rest->begin, '\n', span_length(*rest));
  *line = (struct span){rest->begin, end ? end : rest->end};
  rest->begin = end ? end + 1 : rest->end;
  return true;
}

static uint64_t hash_of_lines(struct span rest) {
  uint64_t hash = 0;
  for (struct span line; next_line(&rest, &line);)
    hash += hash_bytes(0, line.begin, span_length(line));
  return hash;
}

static bool has_same_lines(struct sample a, struct sample b) {
  return a.size == b.size && is_whole(a) && is_whole(b) &&
         hash_of_lines(a.start) == hash_of_lines(b.start);
}

static int line_order(const void *left, const void *right) {
  const struct span *a = left;
  const struct span *b = right;
  size_t common = span_length(*a) < span_length(*b) ? span_length(*a) : span_length(*b);
  int order = memcmp(a->begin, b->begin, common);
  return order ? order : COMPARE_NUMBERS(span_length(*a), span_length(*b));
}

/* The caller frees its bytes. */
static struct sample sorted(struct sample sample) {
  struct span *lines = NULL;
  size_t count = 0;
  for (struct span rest = sample.start, line; next_line(&rest, &line);) {
    lines = make_room(lines, count, sizeof *lines);
    lines[count++] = line;
  }
  if (count)
    qsort(lines, count, sizeof *lines, line_order);
  char *bytes = allocate(span_length(sample.start) + 1, 1);
  char *next = bytes;
  for (size_t i = 0; i < count; i++) {
    next = mempcpy(next, lines[i].begin, span_length(lines[i]));
    *next++ = '\n';
  }
  free(lines);
  size_t size = (size_t)(next - bytes);
  return (struct sample){{bytes, next}, (int64_t)size, hash_bytes(0, bytes, size), false};
}

/* Units */

/* A time, a date or a temporary name is one word, so that all of it varies if any of it does. */
static int class_of(char c) {
  return isalnum((unsigned char)c) || (c && strchr(".:-+_", c)) || c & 0x80 ? 1 : c == ' ' ? 2 : 0;
}

static struct units divide(struct span bytes, bool as_text) {
  struct units units = {.bytes = bytes.begin};
  size_t size = span_length(bytes);
  for (size_t end = 0; end < size;) {
    int class = class_of(bytes.begin[end]);
    end = as_text ? end + 1 : end + BLOCK_SIZE < size ? end + BLOCK_SIZE : size;
    while (as_text && class && end < size && class_of(bytes.begin[end]) == class)
      end++;
    units.ends = make_room(units.ends, units.count, sizeof *units.ends);
    units.ends[units.count++] = (uint32_t)end;
  }
  return units;
}

static size_t start_of(struct units units, size_t index) {
  return index && index <= units.count ? units.ends[index - 1] : 0;
}

static bool are_equal(struct units a, size_t i, struct units b, size_t j) {
  size_t size = a.ends[i] - start_of(a, i);
  return size == b.ends[j] - start_of(b, j) &&
         memcmp(a.bytes + start_of(a, i), b.bytes + start_of(b, j), size) == 0;
}

static void divide_model(struct agreement *agreement) {
  if (agreement->unit_varies)
    return;
  agreement->is_text = is_text(agreement->model.start);
  agreement->units = divide(agreement->model.start, agreement->is_text);
  agreement->unit_varies = allocate(agreement->units.count + 1, sizeof(bool));
  agreement->has_gap = !is_whole(agreement->model);
  /* The last unit of what was kept may be cut short. */
  agreement->head = agreement->units.count - (agreement->has_gap && agreement->units.count);
}

static size_t matching_head(const struct agreement *agreement, struct units other) {
  size_t count = 0;
  while (count < agreement->head && count < other.count &&
         (agreement->unit_varies[count] || are_equal(agreement->units, count, other, count)))
    count++;
  return count;
}

static size_t matching_tail(const struct agreement *agreement, struct units other, size_t head,
                            size_t most) {
  struct units own = agreement->units;
  size_t count = 0;
  while (count < most && head + count < own.count && head + count < other.count &&
         (agreement->unit_varies[own.count - 1 - count] ||
          are_equal(own, own.count - 1 - count, other, other.count - 1 - count)))
    count++;
  return count;
}

/* Learning */

static bool starts_line(struct units units, size_t index) {
  return !index || units.bytes[units.ends[index - 1] - 1] == '\n';
}

static void open_gap(struct agreement *agreement, size_t head, size_t tail) {
  struct units own = agreement->units;
  while (agreement->is_text && !starts_line(own, head))
    head--;
  while (agreement->is_text && tail && !starts_line(own, own.count - tail))
    tail--;
  agreement->has_gap = true;
  agreement->head = agreement->is_text ? head : head > NEAR_BLOCKS ? head - NEAR_BLOCKS : 0;
  agreement->tail = agreement->is_text ? tail : 0;
}

static void mark_units(struct agreement *agreement, struct units other) {
  size_t near = agreement->is_text ? 0 : NEAR_BLOCKS;
  size_t first = 0;
  size_t count = 0;
  for (size_t i = 0; i < other.count; i++) {
    if (are_equal(agreement->units, i, other, i))
      continue;
    first = count++ ? first : i;
    for (size_t j = i > near ? i - near : 0; j <= i + near && j < other.count; j++)
      agreement->unit_varies[j] = true;
  }
  if (!agreement->is_text && count > MOST_VARYING_BLOCKS && count > other.count / 4)
    open_gap(agreement, first, 0);
}

static void learn_units(struct agreement *agreement, struct sample other) {
  divide_model(agreement);
  struct units units = divide(other.start, agreement->is_text);
  bool is_aligned = agreement->is_text ? units.count == agreement->units.count
                                       : other.size == agreement->model.size;
  if (!agreement->has_gap && is_whole(other) && is_aligned) {
    mark_units(agreement, units);
  } else {
    size_t head = matching_head(agreement, units);
    size_t most = !is_whole(other) ? 0 : agreement->has_gap ? agreement->tail : SIZE_MAX;
    open_gap(agreement, head, matching_tail(agreement, units, head, most));
  }
  free(units.ends);
}

static bool is_same(struct sample a, struct sample b) {
  if (a.size == b.size && is_whole(a) && is_whole(b))
    return spans_are_equal(a.start, b.start);
  return a.size == b.size && (a.is_opaque || b.is_opaque || a.hash == b.hash);
}

struct agreement agreement_with(struct sample first) {
  size_t size = span_length(first.start);
  char *copy = allocate(size + 1, 1);
  if (size)
    memcpy(copy, first.start.begin, size);
  first.start = (struct span){copy, copy + size};
  return (struct agreement){.model = first};
}

bool agreement_learn(struct agreement *agreement, struct sample other) {
  struct difference difference = first_difference(agreement, other, false);
  bool is_new = difference.text;
  free(difference.text);
  if (!agreement->is_unordered && !is_same(agreement->model, other) &&
      has_same_lines(agreement->model, other)) {
    free(agreement->units.ends);
    free(agreement->unit_varies);
    const char *unsorted = agreement->model.start.begin;
    *agreement = (struct agreement){sorted(agreement->model), .is_unordered = true};
    free((char *)unsorted);
    return true;
  }
  struct sample ordered = agreement->is_unordered ? sorted(other) : other;
  if (!is_same(agreement->model, ordered)) {
    agreement->varies = true;
    learn_units(agreement, ordered);
  }
  if (agreement->is_unordered)
    free((char *)ordered.start.begin);
  return is_new;
}

/* Differences */

static struct span line_around(struct span bytes, size_t offset) {
  const char *at = bytes.begin + offset;
  const char *before = offset ? memrchr(bytes.begin, '\n', offset) : NULL;
  const char *after = at < bytes.end ? memchr(at, '\n', (size_t)(bytes.end - at)) : NULL;
  return (struct span){before ? before + 1 : bytes.begin, after ? after : bytes.end};
}

static void write_excerpt(FILE *out, struct span bytes, size_t offset, bool as_text) {
  struct span line = line_around(bytes, offset);
  const char *at = bytes.begin + offset;
  if (at == bytes.end && (!as_text || line.begin == line.end)) {
    fputs("nothing more", out);
  } else if (!as_text) {
    for (size_t i = 0; i < BLOCK_SIZE && at + i < bytes.end; i++)
      fprintf(out, "%s%02x", i ? " " : "", (unsigned char)at[i]);
  } else {
    const char *begin = at - line.begin > LONGEST_EXCERPT / 2 && span_length(line) > LONGEST_EXCERPT
                            ? at - LONGEST_EXCERPT / 2
                            : line.begin;
    const char *end = line.end - begin > LONGEST_EXCERPT ? begin + LONGEST_EXCERPT : line.end;
    fprintf(out, "%s\"%.*s\"%s", begin > line.begin ? "..." : "", (int)(end - begin), begin,
            end < line.end     ? "..."
            : end == bytes.end ? " at the very end"
                               : "");
  }
}

static void write_sizes(FILE *out, const struct agreement *agreement, struct sample sample) {
  if (sample.size != agreement->model.size && !agreement->is_unordered && !agreement->has_gap)
    fprintf(out, " (%" PRId64 " bytes, not %" PRId64 ")", sample.size, agreement->model.size);
}

/* The word on each side of a number, unless a comma parts them. */
static struct span with_neighbours(struct span line, const char *at) {
  struct span words = {at, at};
  for (int part = 0; part < 3; part++) {
    while (words.begin > line.begin && (part == 1) == !isalpha((unsigned char)words.begin[-1]) &&
           (part != 1 || words.begin[-1] != ','))
      words.begin--;
    while (words.end < line.end && (part == 1) == !isalpha((unsigned char)*words.end) &&
           (part != 1 || *words.end != ','))
      words.end++;
  }
  return words;
}

/* The offsets are those of the units that differ, in the model and in the sample. */
static struct difference describe(const struct agreement *agreement, size_t own,
                                  struct sample sample, size_t other) {
  struct span model = agreement->model.start;
  while (own < span_length(model) && other < span_length(sample.start) &&
         model.begin[own] == sample.start.begin[other] && model.begin[own] != '\n')
    own++, other++;
  bool as_text = agreement->is_text &&
                 (other == span_length(sample.start) || is_text(line_around(sample.start, other)));
  size_t line = 1;
  for (size_t i = 0; as_text && i < other; i++)
    line += sample.start.begin[i] == '\n';
  struct text text;
  FILE *out = text_open(&text);
  fprintf(out,
          !as_text                  ? "byte %zu has "
          : agreement->is_unordered ? "sorted line %zu has "
                                    : "line %zu has ",
          as_text ? line : other);
  write_excerpt(out, sample.start, other, as_text);
  fputs(", where the clean runs have ", out);
  write_excerpt(out, model, own, as_text);
  write_sizes(out, agreement, sample);
  bool is_in_number = as_text && own < span_length(model) && is_digit(model.begin[own]) &&
                      other < span_length(sample.start) && is_digit(sample.start.begin[other]);
  struct span own_line = line_around(model, own);
  bool is_cut_short = !as_text || line_around(sample.start, other).end == sample.start.end;
  return (struct difference){text_close(&text),
                             is_in_number   ? with_neighbours(own_line, model.begin + own)
                             : is_cut_short ? (struct span){0}
                                            : (struct span){own_line.begin, model.begin + own}};
}

static struct difference compare_units(struct agreement *agreement, struct sample sample) {
  divide_model(agreement);
  struct units own = agreement->units;
  struct units other = divide(sample.start, agreement->is_text);
  other.count -= !is_whole(sample) && other.count;
  size_t head = matching_head(agreement, other);
  size_t tail = is_whole(sample) ? matching_tail(agreement, other, head, agreement->tail) : 0;
  bool is_cut = !is_whole(sample) && head == other.count;
  struct difference difference = {0};
  if (!is_cut && (head < agreement->head || (!agreement->has_gap && head < other.count)))
    difference = describe(agreement, start_of(own, head), sample, start_of(other, head));
  else if (is_whole(sample) && tail < agreement->tail)
    difference = describe(agreement, start_of(own, own.count - 1 - tail), sample,
                          start_of(other, other.count - tail - (head + tail < other.count)));
  else if (!agreement->varies)
    difference.text = format_text("differs somewhere after byte %zu, with %" PRId64
                                  " bytes where the clean runs have %" PRId64,
                                  start_of(other, head), sample.size, agreement->model.size);
  free(other.ends);
  return difference;
}

struct difference first_difference(struct agreement *agreement, struct sample sample,
                                   bool may_race) {
  if (!agreement->is_unordered && is_same(agreement->model, sample))
    return (struct difference){0};
  if (may_race && has_same_lines(agreement->model, sample))
    return (struct difference){0};
  if (!agreement->is_unordered)
    return compare_units(agreement, sample);
  struct sample ordered = sorted(sample);
  struct difference difference = !is_whole(sample) || is_same(agreement->model, ordered)
                                     ? (struct difference){0}
                                     : compare_units(agreement, ordered);
  free((char *)ordered.start.begin);
  return difference;
}
