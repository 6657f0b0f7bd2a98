/* JSON's syntax, and the lists of processes and functions. */
#include "report/json_parts.h"

void json_write_string(struct sink *sink, const char *text) {
  static const char hex[] = "0123456789abcdef";
  sink_text(sink, "\"");
  for (struct span rest = span_of(text); rest.begin < rest.end;) {
    unsigned char byte = (unsigned char)*rest.begin;
    size_t length = plain_length(rest);
    length = length ? length : utf8_length(rest);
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

struct sink *json_key(struct json_row *object, const char *key) {
  sink_text(object->sink, object->has_members ? ", \"" : "\"");
  sink_text(object->sink, key);
  sink_text(object->sink, "\": ");
  object->has_members = true;
  return object->sink;
}

void string_member(struct json_row *object, const char *key, const char *value) {
  json_write_string(json_key(object, key), value);
}

void count_member(struct json_row *object, const char *key, uint64_t value) {
  sink_unsigned(json_key(object, key), value);
}

static void boolean_member(struct json_row *object, const char *key, bool value) {
  sink_text(json_key(object, key), value ? "true" : "false");
}

static void write_process(struct json_row *object, const void *any_row) {
  const struct process_row *row = any_row;
  string_member(object, "program", row->program);
  string_member(object, "host", row->host);
  count_member(object, "pid", row->pid);
  boolean_member(object, "finished", row->finished);
  boolean_member(object, "complete", row->complete);
  count_member(object, "started_us", row->started);
  count_member(object, "elapsed_us", row->elapsed);
}

static void write_function(struct json_row *object, const void *any_row) {
  const struct function_row *row = any_row;
  string_member(object, "name", row->name);
  string_member(object, "symbol", row->symbol);
  string_member(object, "file", row->file);
  count_member(object, "line", row->line);
  count_member(object, "calls", row->calls);
  boolean_member(object, "exact", row->exact);
}

void json_write_list(struct sink *sink, const char *key, const struct table *table,
                     void (*write_row)(struct json_row *, const void *)) {
  sink_text(sink, ",\n  ");
  json_write_string(sink, key);
  sink_text(sink, ": [");
  for (size_t i = 0; i < table->count; i++) {
    sink_text(sink, i ? ",\n    {" : "\n    {");
    write_row(&(struct json_row){.sink = sink}, table->rows[i]);
    sink_text(sink, "}");
  }
  sink_text(sink, table->count ? "\n  ]" : "]");
}

void report_json_counts(struct sink *sink, const struct snapshot *snapshot) {
  sink_text(sink, "{\n  \"format\": \"" REPORT_FORMAT "\",\n  \"version\": ");
  sink_unsigned(sink, REPORT_VERSION);
  json_write_list(sink, "processes", &snapshot->processes, write_process);
  json_write_list(sink, "functions", &snapshot->functions, write_function);
}

#define EMPTY(key) ",\n  \"" key "\": []"
const char json_without_measures[] = EMPTY("counters") EMPTY("statistics") EMPTY("events")
    EMPTY("scopes") EMPTY("loops") EMPTY("event_files") EMPTY("paths") "\n}\n";
