#include "shared/spec/counter_spec.h"

#include <string.h>

static const char *find(struct span text, char c) {
  while (text.begin < text.end && *text.begin != c)
    text.begin++;
  return text.begin;
}

static bool starts_with(struct span text, const char *prefix) {
  return span_length(text) >= strlen(prefix) && memcmp(text.begin, prefix, strlen(prefix)) == 0;
}

/* What is in the last braces, unless they are a regular expression's. Or else an empty span at the
   start of the text. */
static struct span find_scope(struct span text) {
  struct span inside = {text.end, text.end};
  while (inside.end > text.begin && *--inside.end != '}')
    continue;
  for (inside.begin = inside.end; inside.begin > text.begin; inside.begin--)
    if (inside.begin[-1] == '{')
      break;
  bool is_scope = inside.begin > text.begin &&
                  (starts_with(inside, "process:") || find(inside, '=') < inside.end);
  return is_scope ? inside : (struct span){text.begin, text.begin};
}

static int hex_digit(char c) {
  char lower = (char)(c | 0x20);
  return is_digit(c) ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* %XX stands for any byte. */
static bool decode(const char **result, struct span text, struct arena *arena,
                   struct parse_error *error) {
  char *next = arena_allocate(arena, span_length(text) + 1);
  if (!(*result = next))
    return parse_fail(error, text.begin, "out of memory");
  for (const char *at = text.begin; at < text.end; at += *at == '%' ? 3 : 1) {
    if (*at == '%' && (text.end - at < 3 || hex_digit(at[1]) < 0 || hex_digit(at[2]) < 0))
      return parse_fail(error, at, "expected two hex digits; write %25 for a percent sign");
    *next++ = (char)(*at == '%' ? hex_digit(at[1]) * 16 + hex_digit(at[2]) : *at);
  }
  *next = '\0';
  return true;
}

static bool parse_values(struct counter_scope *scope, struct span text, struct arena *arena,
                         struct parse_error *error) {
  struct span last = text;
  while (span_length(last) && !starts_with(last, ".."))
    last.begin++;
  if (!span_length(last))
    return decode(&scope->first, text, arena, error) && (scope->last = scope->first);
  struct span first = {text.begin, last.begin};
  last.begin += strlen("..");
  return (!span_length(first) || decode(&scope->first, first, arena, error)) &&
         (!span_length(last) || decode(&scope->last, last, arena, error));
}

static bool parse_scope(struct counter_scope *scope, struct span text, struct arena *arena,
                        struct parse_error *error) {
  if (starts_with(text, "process:")) {
    const char *end = find(text, ',');
    if (!decode(&scope->process, (struct span){text.begin + strlen("process:"), end}, arena, error))
      return false;
    if (end == text.end)
      return true;
    text.begin = end + 1;
  }
  const char *equals = find(text, '=');
  if (equals == text.begin || equals == text.end)
    return parse_fail(error, equals, "expected KEY=VALUE");
  return decode(&scope->key, (struct span){text.begin, equals}, arena, error) &&
         parse_values(scope, (struct span){equals + 1, text.end}, arena, error);
}

int key_value_order(const char *left, const char *right) {
  size_t lengths[] = {strlen(left), strlen(right)};
  return lengths[0] == lengths[1] ? strcmp(left, right) : lengths[0] < lengths[1] ? -1 : 1;
}

bool scope_has_value(const struct counter_scope *scope, const char *value) {
  return (!scope->first || key_value_order(scope->first, value) <= 0) &&
         (!scope->last || key_value_order(value, scope->last) <= 0);
}

/* The `=` that starts a range list. Any other belongs to an operator's name. */
static const char *find_range_list(struct span text) {
  for (const char *at = text.begin; at < text.end; at++) {
    struct span rest = span_trim((struct span){at + 1, text.end});
    if (*at == '=' && span_length(rest) && is_digit(*rest.begin))
      return at;
  }
  return NULL;
}

bool hit_range_parse(struct hit_range *range, struct span text, struct parse_error *error) {
  const char *dash = find(text, '-');
  if (!span_to_natural((struct span){text.begin, dash}, &range->first, error))
    return false;
  range->last = range->first;
  if (dash == text.end)
    return true;
  struct span last = span_trim((struct span){dash + 1, text.end});
  range->last = HIT_UNLIMITED;
  if (span_length(last) && !span_to_natural(last, &range->last, error))
    return false;
  return range->first <= range->last ||
         parse_fail(error, last.begin, "the range ends before it starts");
}

static bool parse_range_list(struct counter_spec *spec, struct span list, struct arena *arena,
                             struct parse_error *error) {
  size_t count = 1;
  for (const char *at = list.begin; at < list.end; at++)
    count += *at == ':';
  struct hit_range *ranges = arena_allocate(arena, count * sizeof *ranges);
  spec->range_text = arena_copy(arena, list.begin, span_length(list));
  if (!ranges || !spec->range_text)
    return parse_fail(error, list.begin, "out of memory");
  for (size_t i = 0; i < count; i++) {
    struct span item = {list.begin, find(list, ':')};
    if (!hit_range_parse(&ranges[i], item, error))
      return false;
    if (i > 0 && ranges[i].first <= ranges[i - 1].last)
      return parse_fail(error, item.begin, "ranges must rise and not overlap");
    list.begin = item.end + (item.end < list.end);
  }
  spec->ranges = ranges;
  spec->range_count = count;
  return true;
}

static bool set_window(struct counter_spec *spec, struct span text, struct arena *arena,
                       struct parse_error *error) {
  struct hit_range *range = arena_allocate(arena, sizeof *range);
  if (!range)
    return parse_fail(error, text.begin, "out of memory");
  bool off = spec->skip < 0;
  range->first = off ? 0 : spec->skip;
  if (off || spec->count < 0 || __builtin_add_overflow(spec->skip, spec->count - 1, &range->last))
    range->last = HIT_UNLIMITED;
  spec->ranges = range;
  spec->range_count = off || spec->count != 0;
  return true;
}

/* Cuts a field that should be a number. `ns::f` does not end in one. */
static bool cut_number(struct span *text, struct span *field) {
  struct span rest = *text;
  if (!span_cut_last_field(&rest, field))
    return false;
  bool after_scope = span_length(rest) && rest.end[-1] == ':';
  if (after_scope && span_length(*field) && !is_digit(*field->begin) && *field->begin != '-')
    return false;
  *text = rest;
  return true;
}

static bool parse_name(struct counter_spec *spec, struct span name, struct span whole,
                       struct arena *arena, struct parse_error *error) {
  spec->text = arena_copy(arena, whole.begin, span_length(whole));
  if (!spec->text)
    return parse_fail(error, whole.begin, "out of memory");
  struct span scope = find_scope(whole);
  if (span_length(scope)) {
    if (span_trim(name).end != scope.end + 1)
      return parse_fail(error, scope.end + 1, "expected the numbers right after the braces");
    if (!parse_scope(&spec->scope, scope, arena, error))
      return false;
    name.end = scope.begin - 1;
  }
  /* `fold:1:2:3` is a slip, not a counter called `fold:1`. */
  struct span rest = name;
  struct span field;
  if (span_cut_last_field(&rest, &field) && !span_is(rest, "re") &&
      (!span_length(field) || is_digit(*field.begin) || *field.begin == '-'))
    return parse_fail(error, rest.end, "too many fields; a list takes commas");
  return pattern_parse(&spec->name, name, arena, error);
}

bool counter_spec_parse(struct counter_spec *spec, struct span text, struct arena *arena,
                        struct parse_error *error) {
  *spec = (struct counter_spec){0};
  text = span_trim(text);
  const char *after_scope = find_scope(text).end;
  const char *equals = find_range_list((struct span){after_scope, text.end});
  if (equals)
    return parse_name(spec, (struct span){text.begin, equals}, text, arena, error) &&
           parse_range_list(spec, span_trim((struct span){equals + 1, text.end}), arena, error);

  struct span name = text;
  struct span skip;
  struct span count;
  bool has_one = cut_number(&name, &count);
  if (!has_one || !cut_number(&name, &skip)) {
    const char *stray = find((struct span){after_scope, name.end}, '=');
    if (stray < name.end && (stray == name.begin || !strchr("r=!<>+-*/%&|^", stray[-1])))
      return parse_fail(error, stray + 1, "expected a digit");
    return parse_fail(error, text.end, has_one ? "expected :COUNT" : "expected :SKIP:COUNT");
  }
  return span_to_integer(skip, &spec->skip, error) && span_to_integer(count, &spec->count, error) &&
         parse_name(spec, name, text, arena, error) && set_window(spec, text, arena, error);
}

bool hit_spec_parse(struct counter_spec *spec, struct span text, struct arena *arena,
                    struct parse_error *error) {
  *spec = (struct counter_spec){.count = 1};
  text = span_trim(text);
  struct span name = text;
  struct span hit;
  if (!cut_number(&name, &hit))
    return parse_fail(error, text.end, "expected :HIT");
  return span_to_natural(hit, &spec->skip, error) && parse_name(spec, name, text, arena, error) &&
         set_window(spec, text, arena, error);
}

bool counter_spec_executes(const struct counter_spec *spec, int64_t hit) {
  size_t low = 0;
  size_t high = spec->range_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (hit < spec->ranges[middle].first)
      high = middle;
    else if (hit > spec->ranges[middle].last)
      low = middle + 1;
    else
      return true;
  }
  return false;
}
