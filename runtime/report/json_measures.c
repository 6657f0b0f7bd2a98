/* The JSON report's counters, statistics, events, scopes and loops. */
#include "common/real.h"
#include "report/json_parts.h"

static void write_counter(struct json_row *object, const void *any_row) {
  const struct counter_row *row = any_row;
  string_member(object, "name", row->name);
  string_member(object, "spec", row->spec);
  count_member(object, "hits", row->hits);
  count_member(object, "executed", row->executed);
}

static void write_statistic(struct json_row *object, const void *any_row) {
  const struct statistic_row *row = any_row;
  string_member(object, "group", row->group);
  string_member(object, "name", row->name);
  string_member(object, "description", row->description);
  string_member(object, "kind", statistic_kind_name(row->kind));
  sink_signed(json_key(object, "value"), row->value);
  if (row->kind == STATISTIC_SET)
    count_member(object, "set_us", row->set_at);
}

/* JSON has no infinity or NaN, and readers refuse an integer beyond 64 bits. */
static void number_member(struct json_row *object, const char *key, long double value) {
  struct sink *sink = json_key(object, key);
  char text[REAL_TEXT_SIZE] = "null";
  int64_t integer;
  if (is_whole_number(value, &integer)) {
    sink_signed(sink, integer);
    return;
  }
  if (__builtin_isfinite((double)value))
    format_real(text, (double)value);
  sink_text(sink, text);
}

static void write_event(struct json_row *object, const void *any_row) {
  const struct event_row *row = any_row;
  string_member(object, "name", row->name);
  count_member(object, "count", row->count);
  number_member(object, "sum", row->sum);
  number_member(object, "min", row->min);
  number_member(object, "max", row->max);
}

static void write_event_file(struct json_row *object, const void *any_row) {
  const struct event_file_row *row = any_row;
  string_member(object, "path", row->path);
  count_member(object, "inode", row->inode);
}

static void write_scope(struct json_row *object, const void *any_row) {
  const struct scope_row *row = any_row;
  string_member(object, "name", row->name);
  string_member(object, "metric", row->metric);
  string_member(object, "unit", row->unit);
  count_member(object, "calls", row->calls);
  count_member(object, "accumulated", row->accumulated);
  count_member(object, "flat", row->flat);
  string_member(object, "symbol", row->symbol);
  string_member(object, "file", row->file);
  count_member(object, "line", row->line);
  count_member(object, "overhead", row->overhead);
  count_member(object, "unplaced_calls", row->unplaced_calls);
}

static void write_path(struct json_row *object, const void *any_row) {
  const struct path_row *row = any_row;
  count_member(object, "scope", row->scope->index);
  if (row->parent)
    count_member(object, "parent", row->parent->index);
  else
    sink_text(json_key(object, "parent"), "null");
  count_member(object, "calls", row->calls);
  count_member(object, "accumulated", row->accumulated);
  count_member(object, "flat", row->flat);
}

static void write_loop(struct json_row *object, const void *any_row) {
  const struct loop_row *row = any_row;
  string_member(object, "function", row->function);
  string_member(object, "file", row->file);
  count_member(object, "line", row->line);
  count_member(object, "entries", row->entries);
  count_member(object, "iterations", row->iterations);
  count_member(object, "max", row->max);
  string_member(object, "symbol", row->symbol);
  count_member(object, "ordinal", row->ordinal);
  size_t buckets = LOOP_BUCKETS;
  while (buckets && !row->histogram[buckets - 1])
    buckets--;
  sink_text(json_key(object, "histogram"), "[");
  for (size_t i = 0; i < buckets; i++) {
    sink_text(object->sink, i ? ", " : "");
    sink_unsigned(object->sink, row->histogram[i]);
  }
  sink_text(object->sink, "]");
}

void report_json_measures(struct sink *sink, const struct snapshot *snapshot) {
  json_write_list(sink, "counters", &snapshot->counters, write_counter);
  json_write_list(sink, "statistics", &snapshot->statistics, write_statistic);
  json_write_list(sink, "events", &snapshot->events, write_event);
  json_write_list(sink, "scopes", &snapshot->scopes, write_scope);
  json_write_list(sink, "loops", &snapshot->loops, write_loop);
  json_write_list(sink, "event_files", &snapshot->event_files, write_event_file);
  json_write_list(sink, "paths", &snapshot->paths, write_path);
  sink_text(sink, "\n}\n");
}

void report_json(struct sink *sink, const struct snapshot *snapshot) {
  report_json_counts(sink, snapshot);
  report_json_measures(sink, snapshot);
}
