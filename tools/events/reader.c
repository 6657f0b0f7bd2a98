#include "reader.h"

#include "base/cli.h"
#include "lines.h"
#include "shared/rows/event_format.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_BAD_LINES_NAMED = 100 };

/* One push. */
struct frame {
  struct name *key;
  char *value;
  const char *shadowed; /* the key's value before it */
};

static void push(struct reader *reader, const char *spelling, const char *value) {
  if (reader->depth == reader->capacity) {
    reader->frames = make_room(reader->frames, reader->capacity, sizeof *reader->frames);
    reader->open_keys = make_room(reader->open_keys, reader->capacity, sizeof *reader->open_keys);
    reader->capacity++;
  }
  struct name *key = names_intern(&reader->keys, spelling);
  size_t size = strlen(value) + 1;
  char *copy = memcpy(allocate(size, 1), value, size);
  reader->frames[reader->depth++] = (struct frame){key, copy, key->value};
  if (!key->value)
    reader->open_keys[reader->open_key_count++] = key;
  key->value = copy;
  reader->context_changes++;
  reader->just_pushed = true;
}

/* Returns the key that it closed. */
static const struct name *pop(struct reader *reader) {
  if (reader->just_pushed)
    reader->on_empty_context(reader->target);
  reader->just_pushed = false;
  struct frame *frame = &reader->frames[--reader->depth];
  frame->key->value = frame->shadowed;
  reader->open_key_count -= !frame->shadowed;
  reader->context_changes++;
  free(frame->value);
  return frame->key;
}

static bool is_innermost(const struct reader *reader, const char *spelling) {
  return reader->depth &&
         strcmp(reader->frames[reader->depth - 1].key->text, without_prefix(spelling)) == 0;
}

static bool is_blank_character(char c) { return c == ' ' || c == '\t'; }

static struct span without_blanks(struct span field) {
  while (field.begin < field.end && is_blank_character(*field.begin))
    field.begin++;
  while (field.begin < field.end && is_blank_character(field.end[-1]))
    field.end--;
  return field;
}

/* Whether a pop or a number in these lines has a blank after it, which no program writes. */
static bool shows_stray_blanks(struct span text) {
  for (const char *end; (end = memchr(text.begin, '\n', span_length(text))); text.begin = end + 1) {
    const char *last = end - (end > text.begin && end[-1] == '\r');
    if (last > text.begin && is_blank_character(last[-1]) &&
        (*text.begin == 'O' ||
         (*text.begin == 'E' && !memchr(text.begin, '$', (size_t)(last - text.begin)))))
      return true;
  }
  return false;
}

/* libFirm and earlier releases write the blanks around a text as they are. So those count, unless
   the file has others that can only be stray. */
static bool keeps_blanks_of_text(struct reader *reader, const struct lines *lines) {
  if (reader->blanks == BLANKS_UNKNOWN && shows_stray_blanks(lines_ahead(lines)))
    reader->blanks = BLANKS_ARE_STRAY;
  if (reader->blanks == BLANKS_UNKNOWN) {
    complain("%s:%" PRIu64 ": a value starts or ends with a space or a tab, which is kept as part "
             "of it",
             lines->name, lines->number);
    reader->blanks = BLANKS_ARE_TEXT;
  }
  return reader->blanks == BLANKS_ARE_TEXT;
}

/* Rewrites a line's fields as their decoded texts, each ended by a zero byte, and counts them. */
static size_t split_fields(struct reader *reader, const struct lines *lines, char letter,
                           char *fields) {
  size_t count = 0;
  char *out = fields;
  bool is_text = false;
  for (const char *rest = fields; rest; count++) {
    struct span whole = {rest, rest};
    while (*whole.end && *whole.end != ';')
      whole.end++;
    rest = *whole.end ? whole.end + 1 : NULL;
    struct span field = without_blanks(whole);
    if (field.begin != whole.begin || field.end != whole.end) {
      if (!is_text)
        reader->blanks = reader->blanks == BLANKS_UNKNOWN ? BLANKS_ARE_STRAY : reader->blanks;
      else if (keeps_blanks_of_text(reader, lines))
        field = whole;
    }
    is_text = count % 2 == 0 && (letter == 'P' || (letter == 'E' && *field.begin == '$'));
    out = event_unescape_field(out, field);
  }
  return count;
}

static const char *next_field(const char *field) { return field + strlen(field) + 1; }

static const char *previous_field(const char *field, const char *first) {
  for (field--; field > first && field[-1]; field--)
    continue;
  return field;
}

static struct value value_of_pair(const char *spelling) {
  const char *text = next_field(spelling);
  bool has_prefix = without_prefix(spelling) != spelling;
  if (has_prefix && *spelling == '$')
    return text_value(text);
  if (has_prefix && (span_is_word(span_of(text), "true") || span_is_word(span_of(text), "false")))
    return integer_value(span_is_word(span_of(text), "true"));
  return parse_number(text);
}

/* The functions that take fields or a line return what is wrong, for the caller to
   free, or NULL. */

static char *take_events(struct reader *reader, const char *first, size_t count) {
  if (count % 2)
    return format_text("an event needs a name and a value, as in E;name;1");
  /* Check every pair first, so that a bad line adds nothing. */
  struct value value = {0};
  const char *field = first;
  for (size_t i = 0; i < count; i += 2, field = next_field(next_field(field))) {
    value = value_of_pair(field);
    if (value.kind == VALUE_MISSING)
      return format_text("the value '%.60s' of '%.60s' is not a number", next_field(field), field);
  }
  reader->just_pushed = false;
  field = first;
  for (size_t i = 0; i < count; i += 2, field = next_field(next_field(field))) {
    struct name *name = names_intern(&reader->events, field);
    name->count++;
    reader->on_event(reader->target, name, i + 2 == count ? value : value_of_pair(field));
  }
  return NULL;
}

static char *take_pushes(struct reader *reader, const char *field, size_t count) {
  if (count % 2)
    return format_text("a push needs a key and a value, as in P;key;value");
  for (size_t i = 0; i < count; i += 2, field = next_field(next_field(field)))
    push(reader, field, next_field(field));
  return NULL;
}

static char *take_pop(struct reader *reader, const char *spelling) {
  if (is_innermost(reader, spelling)) {
    pop(reader);
    return NULL;
  }
  const struct name *key = names_find(&reader->keys, without_prefix(spelling));
  if (!key || !key->value)
    return format_text("a pop of '%.60s', which is not open", spelling);
  /* Most likely a pop was lost, and later events are outside both contexts. */
  const struct name *inner = pop(reader);
  while (pop(reader) != key)
    continue;
  return format_text("a pop of '%.60s' while '%.60s' is open; closing both", spelling, inner->text);
}

/* The keys are listed as they were pushed, so the last closes first. */
static char *take_pops(struct reader *reader, const char *first, size_t count) {
  const char *field = first;
  for (size_t i = 0; i < count; i++)
    field = next_field(field);
  char *fault = NULL;
  while (field > first) {
    field = previous_field(field, first);
    char *next_fault = take_pop(reader, field);
    if (fault)
      free(next_fault);
    else
      fault = next_fault;
  }
  return fault;
}

/* The fields after the line's letter, or NULL if it does not start with a letter and a `;`. */
static char *fields_of(char *text) {
  char *separator = *text && strchr("POE", *text) ? text + 1 + strspn(text + 1, " \t") : NULL;
  return separator && *separator == ';' ? separator + 1 : NULL;
}

static char *take_line(struct reader *reader, const struct lines *lines, const struct line *line) {
  if (line->too_long)
    return format_text("the line is longer than the limit of %d MiB", LONGEST_LINE_MIB);
  if (strlen(line->text) != line->length)
    return format_text("a zero byte: this is damaged, binary or UTF-16");
  char *text = line->text + strspn(line->text, " \t");
  char *fields = fields_of(text);
  if (!fields)
    return format_text("expected P;, O; or E; at the start of '%.60s'", text);
  if (!line->finished && strchr(text, '\r'))
    return format_text("lines must end with LF or CRLF, not CR alone");
  size_t count = split_fields(reader, lines, *text, fields);
  return (*text == 'E'   ? take_events
          : *text == 'P' ? take_pushes
                         : take_pops)(reader, fields, count);
}

/* `E;n;12` may be the start of `E;n;125`, so a last line needs its line end. Only
   a pop that names the open key shows by itself that it is whole. */
static bool may_be_torn(const struct reader *reader, const struct line *line) {
  if (line->finished || line->too_long || strchr(line->text, '\r'))
    return false;
  char *text = line->text + strspn(line->text, " \t");
  if (!fields_of(text))
    return *text && strchr("POE", *text) && !text[1];
  struct span trimmed = without_blanks(span_of(fields_of(text)));
  char *key = format_text("%.*s", (int)span_length(trimmed), trimmed.begin);
  bool is_whole = *text == 'O' && is_innermost(reader, key);
  free(key);
  return !is_whole;
}

static bool is_blank(const struct line *line) {
  return !line->too_long && strspn(line->text, " \t") == line->length;
}

enum file_state read_event_file(struct reader *reader, const char *path) {
  struct lines lines;
  if (!lines_open(&lines, path))
    return FILE_UNUSABLE;
  reader->blanks = BLANKS_UNKNOWN;
  uint64_t good_lines = 0;
  uint64_t bad_lines = 0;
  for (struct line line; lines_next(&lines, &line);) {
    if (is_blank(&line))
      continue;
    if (may_be_torn(reader, &line)) {
      complain("%s:%" PRIu64 ": left out '%.60s', which has no newline and may be cut short",
               lines.name, lines.number, line.text);
      continue;
    }
    char *fault = take_line(reader, &lines, &line);
    good_lines += !fault;
    if (fault && ++bad_lines <= MOST_BAD_LINES_NAMED)
      complain("%s:%" PRIu64 ": %s", lines.name, lines.number, fault);
    free(fault);
  }
  if (bad_lines > MOST_BAD_LINES_NAMED)
    complain("%s: %" PRIu64 " bad lines in all", lines.name, bad_lines);
  while (reader->depth)
    pop(reader);
  reader->context_changes++;
  bool whole = !bad_lines && !lines.damaged;
  lines_close(&lines);
  return whole ? FILE_READ : good_lines ? FILE_PARTLY_READ : FILE_UNUSABLE;
}

void reader_free(struct reader *reader) {
  arena_free(&reader->events.arena);
  arena_free(&reader->keys.arena);
  free(reader->frames);
  free(reader->open_keys);
}
