#include "common/real.h"
#include "report/report.h"

void json_write_string(struct sink *sink, const char *text) {
  static const char hex[] = "0123456789abcdef";
  sink_text(sink, "\"");
  for (struct span rest = span_of(text); rest.begin < rest.end;) {
    unsigned char byte = (unsigned char)*rest.begin;
    size_t length = utf8_length(rest);
    if (!length || byte < ' ' || byte == 0x7f) {
      sink_text(sink, length ? "\\u00" : "\\\\x");
      sink_bytes(sink, (char[]){hex[byte >> 4], hex[byte & 15]}, 2);
    } else {
      sink_repeat(sink, '\\', byte == '"' || byte == '\\');
      sink_bytes(sink, rest.begin, length);
    }
    rest.begin += length ? length : 1;
  }
  sink_text(sink, "\"");
}

/* A row that is being written. */
struct object {
  struct sink *sink;
  bool has_members;
};

static struct sink *member(struct object *object, const char *key) {
  sink_text(object->sink, object->has_members ? ", \"" : "\"");
  sink_text(object->sink, key);
  sink_text(object->sink, "\": ");
  object->has_members = true;
  return object->sink;
}

static void string_member(struct object *object, const char *key, const char *value) {
  json_write_string(member(object, key), value);
}

static void count_member(struct object *object, const char *key, uint64_t value) {
  sink_unsigned(member(object, key), value);
}

static void boolean_member(struct object *object, const char *key, bool value) {
  sink_text(member(object, key), value ? "true" : "false");
}

static void write_process(struct object *object, const void *any_row) {
  const struct process_row *row = any_row;
  string_member(object, "program", row->program);
  string_member(object, "host", row->host);
  count_member(object, "pid", row->pid);
  boolean_member(object, "finished", row->finished);
  boolean_member(object, "complete", row->complete);
  count_member(object, "started_us", row->started);
  count_member(object, "elapsed_us", row->elapsed);
}

static void write_function(struct object *object, const void *any_row) {
  const struct function_row *row = any_row;
  string_member(object, "name", row->name);
  string_member(object, "symbol", row->symbol);
  string_member(object, "file", row->file);
  count_member(object, "line", row->line);
  count_member(object, "calls", row->calls);
  boolean_member(object, "exact", row->exact);
}

static void write_counter(struct object *object, const void *any_row) {
  const struct counter_row *row = any_row;
  string_member(object, "name", row->name);
  string_member(object, "spec", row->spec);
  count_member(object, "hits", row->hits);
  count_member(object, "executed", row->executed);
}

static void write_statistic(struct object *object, const void *any_row) {
  const struct statistic_row *row = any_row;
  string_member(object, "group", row->group);
  string_member(object, "name", row->name);
  string_member(object, "description", row->description);
  string_member(object, "kind", statistic_kind_name(row->kind));
  sink_signed(member(object, "value"), row->value);
  if (row->kind == STATISTIC_SET)
    count_member(object, "set_us", row->set_at);
}

/* JSON has no infinity or NaN, and readers refuse an integer beyond 64 bits. */
static void number_member(struct object *object, const char *key, long double value) {
  struct sink *sink = member(object, key);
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

static void write_event(struct object *object, const void *any_row) {
  const struct event_row *row = any_row;
  string_member(object, "name", row->name);
  count_member(object, "count", row->count);
  number_member(object, "sum", row->sum);
  number_member(object, "min", row->min);
  number_member(object, "max", row->max);
}

static void write_event_file(struct object *object, const void *any_row) {
  const struct event_file_row *row = any_row;
  string_member(object, "path", row->path);
  count_member(object, "inode", row->inode);
}

static void write_scope(struct object *object, const void *any_row) {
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

static void write_path(struct object *object, const void *any_row) {
  const struct path_row *row = any_row;
  count_member(object, "scope", row->scope->index);
  if (row->parent)
    count_member(object, "parent", row->parent->index);
  else
    sink_text(member(object, "parent"), "null");
  count_member(object, "calls", row->calls);
  count_member(object, "accumulated", row->accumulated);
  count_member(object, "flat", row->flat);
}

static void write_loop(struct object *object, const void *any_row) {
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
  sink_text(member(object, "histogram"), "[");
  for (size_t i = 0; i < buckets; i++) {
    sink_text(object->sink, i ? ", " : "");
    sink_unsigned(object->sink, row->histogram[i]);
  }
  sink_text(object->sink, "]");
}

static void write_list(struct sink *sink, const char *key, const struct table *table,
                       void (*write_row)(struct object *, const void *)) {
  sink_text(sink, ",\n  ");
  json_write_string(sink, key);
  sink_text(sink, ": [");
  for (size_t i = 0; i < table->count; i++) {
    sink_text(sink, i ? ",\n    {" : "\n    {");
    write_row(&(struct object){.sink = sink}, table->rows[i]);
    sink_text(sink, "}");
  }
  sink_text(sink, table->count ? "\n  ]" : "]");
}

void report_json(struct sink *sink, const struct snapshot *snapshot) {
  sink_text(sink, "{\n  \"format\": \"" REPORT_FORMAT "\",\n  \"version\": ");
  sink_unsigned(sink, REPORT_VERSION);
  write_list(sink, "processes", &snapshot->processes, write_process);
  write_list(sink, "functions", &snapshot->functions, write_function);
  write_list(sink, "counters", &snapshot->counters, write_counter);
  write_list(sink, "statistics", &snapshot->statistics, write_statistic);
  write_list(sink, "events", &snapshot->events, write_event);
  write_list(sink, "scopes", &snapshot->scopes, write_scope);
  write_list(sink, "loops", &snapshot->loops, write_loop);
  write_list(sink, "event_files", &snapshot->event_files, write_event_file);
  write_list(sink, "paths", &snapshot->paths, write_path);
  sink_text(sink, "\n}\n");
}
