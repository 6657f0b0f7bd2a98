/* Counters, hits, return values and patterns, and names written as patterns. */
#include "shared/spec/counter_spec.h"
#include "shared/spec/file_pattern.h"
#include "shared/spec/return_spec.h"
#include "shared/base/sink.h"
#include "harness.h"
#include "suggest/suggestion.h"

#include <string.h>

static bool matches(const struct pattern *pattern, const char *name) {
  bool matched = pattern_matches(pattern, name);
  return matched;
}

static void check_error(struct span text, const struct parse_error *error) {
  assert(error->message && text.begin <= error->at && error->at <= text.end);
  char buffer[1024];
  struct sink sink = sink_into(buffer, sizeof buffer);
  sink_caret(&sink, text, error->at);
}

static void check_ranges(const struct counter_spec *spec) {
  for (size_t i = 0; i < spec->range_count; i++) {
    struct hit_range range = spec->ranges[i];
    assert(counter_spec_executes(spec, range.first) && counter_spec_executes(spec, range.last));
    bool follows_on = i > 0 && spec->ranges[i - 1].last == range.first - 1;
    assert(counter_spec_executes(spec, range.first - 1) == follows_on);
  }
}

static void parse_every_way(struct span text, struct arena *arena) {
  struct parse_error error;
  struct counter_spec counter;
  counter_spec_parse(&counter, text, arena, &error) ? check_ranges(&counter)
                                                    : check_error(text, &error);
  hit_spec_parse(&counter, text, arena, &error) ? check_ranges(&counter)
                                                : check_error(text, &error);
  struct return_spec result;
  if (return_spec_parse(&result, text, arena, &error))
    return_spec_misfit(&result, true, false, "rs-text,d+weight,");
  else
    check_error(text, &error);
  struct pattern pattern;
  if (!pattern_parse(&pattern, text, arena, &error))
    check_error(text, &error);
  else if (matches(&pattern, "ns::fold") && pattern.kind == PATTERN_EXACT)
    assert(memchr(text.begin, 'f', span_length(text)));
  if (!file_pattern_parse(&pattern, text, (const char *const[]){"/a/b", NULL}, arena, &error))
    check_error(text, &error);
}

static void check_literal(const char *name, struct arena *arena) {
  const char *literal = literal_pattern(name, arena);
  struct span list = span_of(literal);
  struct span item;
  struct pattern pattern;
  struct parse_error error;
  bool parses = span_next_item(&list, &item) && pattern_parse(&pattern, item, arena, &error);
  assert(parses && !span_length(list) && !strpbrk(literal, "#\r\n"));
  assert(matches(&pattern, name) && !matches(&pattern, ARENA_JOIN(arena, name, "x")));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  /* Arguments and variables hold no zero byte. This text does not end in one. */
  struct span text = {(const char *)data, (const char *)data + strnlen((const char *)data, size)};
  struct arena arena = {0};
  if (span_length(text))
    check_literal(arena_copy(&arena, text.begin, span_length(text)), &arena);
  for (struct span item; span_next_item(&text, &item);)
    parse_every_way(item, &arena);
  arena_free(&arena);
  return 0;
}
