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
  const struct table none = {0};
  sink_text(sink, "{\n  \"format\": \"" REPORT_FORMAT "\",\n  \"version\": ");
  sink_unsigned(sink, REPORT_VERSION);
  write_list(sink, "processes", &snapshot->processes, write_process);
  write_list(sink, "functions", &snapshot->functions, write_function);
  write_list(sink, "counters", &snapshot->counters, write_counter);
  write_list(sink, "statistics", &none, NULL);
  write_list(sink, "events", &none, NULL);
  write_list(sink, "scopes", &none, NULL);
  write_list(sink, "loops", &none, NULL);
  sink_text(sink, "\n}\n");
}
