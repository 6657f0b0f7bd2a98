#include "hit_set.h"

#include "base/cli.h"
#include "shared/base/assertion.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void hit_set_append(struct hit_set *set, int64_t first, int64_t last) {
  if (first > last)
    return;
  ASSERT(!set->count || set->ranges[set->count - 1].last < first);
  if (set->count && set->ranges[set->count - 1].last == first - 1) {
    set->ranges[set->count - 1].last = last;
    return;
  }
  set->ranges = make_room(set->ranges, set->count, sizeof *set->ranges);
  set->ranges[set->count++] = (struct hit_range){first, last};
}

void hit_set_free(struct hit_set *set) {
  free(set->ranges);
  *set = (struct hit_set){0};
}

bool hit_set_has(const struct hit_set *set, int64_t hit) {
  for (size_t i = 0; i < set->count; i++)
    if (set->ranges[i].first <= hit && hit <= set->ranges[i].last)
      return true;
  return false;
}

int64_t hit_set_size(const struct hit_set *set) {
  int64_t size = 0;
  for (size_t i = 0; i < set->count; i++)
    size += set->ranges[i].last - set->ranges[i].first + 1;
  return size;
}

static struct hit_set complement(const struct hit_set *set) {
  struct hit_set others = {0};
  int64_t next = 0;
  for (size_t i = 0; i < set->count; i++) {
    hit_set_append(&others, next, set->ranges[i].first - 1);
    if (set->ranges[i].last == HIT_UNLIMITED)
      return others;
    next = set->ranges[i].last + 1;
  }
  hit_set_append(&others, next, HIT_UNLIMITED);
  return others;
}

char *hit_set_spec(const struct hit_set *set, const char *name, bool executes) {
  struct hit_set others = executes ? (struct hit_set){0} : complement(set);
  const struct hit_set *executed = executes ? set : &others;
  struct text spec;
  FILE *out = text_open(&spec);
  fprintf(out, "%s%s", name, executed->count ? "" : ":0:0");
  for (size_t i = 0; i < executed->count; i++) {
    struct hit_range range = executed->ranges[i];
    fprintf(out, "%c%" PRId64 "%s", i ? ':' : '=', range.first,
            range.last > range.first ? "-" : "");
    if (range.last > range.first && range.last != HIT_UNLIMITED)
      fprintf(out, "%" PRId64, range.last);
  }
  hit_set_free(&others);
  return text_close(&spec);
}

static struct pattern parse_name(struct span name, struct arena *arena) {
  char *text = format_text("%.*s:0:0", (int)span_length(name), name.begin);
  struct counter_spec spec;
  struct parse_error error;
  if (!counter_spec_parse(&spec, span_of(text), arena, &error))
    die("bad --counter '%.*s': %s; give a name or a pattern, without numbers",
        (int)span_length(name), name.begin,
        spec.range_text ? "it has a range list" : error.message);
  if (is_narrowed(&spec.scope))
    die("bad --counter '%.*s': give a name or a pattern, and any key with --by",
        (int)span_length(name), name.begin);
  free(text);
  return spec.name;
}

static void write_alternative(FILE *out, const struct alternative *name) {
  for (const char *c = name->expression; *c; c++) {
    bool wild = name->is_glob && *c != '\\';
    c += name->is_glob && !wild;
    if (wild && (*c == '*' || *c == '?'))
      fputs(*c == '*' ? ".*" : ".", out);
    else
      fprintf(out, "%s%c", strchr(".[]()*+?{}|^$\\,", *c) ? "\\" : "", *c);
  }
}

static void write_as_regex(FILE *out, const struct pattern *name) {
  if (name->kind == PATTERN_REGEX || (name->kind == PATTERN_GLOB && strpbrk(name->text, "[\\")))
    die("bad --counter: '%s' cannot be part of a list; write one pattern, such as 're:a|b'",
        name->text);
  for (const struct alternative *each = name->alternatives; each; each = each->next) {
    write_alternative(out, each);
    fputs(each->next ? "|" : "", out);
  }
}

/* Hits are numbered in one sequence only if one name covers all the gates. */
char *counter_name_from_option(const char *value) {
  struct arena arena = {0};
  struct text regex;
  FILE *out = text_open(&regex);
  struct span list = span_of(value);
  struct span first;
  struct span item;
  if (!span_next_item(&list, &first))
    die("--counter needs a name");
  struct pattern first_name = parse_name(first, &arena);
  bool is_list = false;
  for (; span_next_item(&list, &item); is_list = true) {
    if (!is_list) {
      fputs("re:", out);
      write_as_regex(out, &first_name);
    }
    fputs("|", out);
    struct pattern name = parse_name(item, &arena);
    write_as_regex(out, &name);
  }
  if (!is_list)
    fwrite(first.begin, 1, span_length(first), out);
  arena_free(&arena);
  return text_close(&regex);
}
