#include "common/counter_spec.h"

#include <string.h>

static const char *find(struct span text, char c) {
  while (text.begin < text.end && *text.begin != c)
    text.begin++;
  return text.begin;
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
  /* `fold:1:2:3` is a slip, not a counter called `fold:1`. */
  struct span rest = name;
  struct span field;
  if (span_cut_last_field(&rest, &field) && !span_is(rest, "re") &&
      (!span_length(field) || is_digit(*field.begin) || *field.begin == '-'))
    return parse_fail(error, rest.end, "too many fields");
  return pattern_parse(&spec->name, name, arena, error);
}

bool counter_spec_parse(struct counter_spec *spec, struct span text, struct arena *arena,
                        struct parse_error *error) {
  *spec = (struct counter_spec){0};
  text = span_trim(text);
  const char *equals = find_range_list(text);
  if (equals)
    return parse_name(spec, (struct span){text.begin, equals}, text, arena, error) &&
           parse_range_list(spec, span_trim((struct span){equals + 1, text.end}), arena, error);

  struct span name = text;
  struct span skip;
  struct span count;
  bool has_one = cut_number(&name, &count);
  if (!has_one || !cut_number(&name, &skip)) {
    const char *stray = find(name, '=');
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
