/* Unlike the JSON report, this has rows as arrays and files as indices, which
   makes it far smaller. model.js names the fields in the same order. */
#include "export/html/data.h"

#include "common/real.h"
#include "demangle.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct writer {
  struct sink *sink;
  const struct source_files *files;
  const char *base_folder;
  struct arena signatures;
  bool row_has_fields;
};

static struct sink *next_field(struct writer *writer) {
  sink_repeat(writer->sink, ',', writer->row_has_fields);
  writer->row_has_fields = true;
  return writer->sink;
}

static void string_field(struct writer *writer, const char *text) {
  json_write_string(next_field(writer), text);
}

/* JavaScript would round a larger number, so that goes as a string. */
static void integer_field(struct writer *writer, bool negative, uint64_t magnitude) {
  bool quoted = magnitude >= UINT64_C(1) << 53;
  sink_repeat(next_field(writer), '"', quoted);
  sink_repeat(writer->sink, '-', negative);
  sink_unsigned(writer->sink, magnitude);
  sink_repeat(writer->sink, '"', quoted);
}

static void count_field(struct writer *writer, uint64_t count) {
  integer_field(writer, false, count);
}

static void signed_field(struct writer *writer, int64_t value) {
  integer_field(writer, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static void number_field(struct writer *writer, long double value) {
  int64_t integer;
  if (is_whole_number(value, &integer)) {
    signed_field(writer, integer);
  } else if (value > 0 && value <= UINT64_MAX && (long double)(uint64_t)value == value) {
    count_field(writer, (uint64_t)value);
  } else if (isfinite((double)value)) {
    char text[REAL_TEXT_SIZE];
    format_real(text, (double)value);
    sink_text(next_field(writer), text);
  } else {
    string_field(writer, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
  }
}

/* Five fields: name, symbol, signature, file and line. Empty strings repeat the name. */
static void site_fields(struct writer *writer, const char *name, const char *symbol,
                        const char *path, uint64_t line) {
  const char *signature = signature_of(symbol, &writer->signatures);
  const struct source_file *file = source_files_find(writer->files, path);
  string_field(writer, name);
  string_field(writer, strcmp(name, symbol) == 0 ? "" : symbol);
  string_field(writer, signature ? signature : "");
  signed_field(writer, file ? (int64_t)file->index : -1);
  count_field(writer, line);
}

static void write_file(struct writer *writer, const void *any_row) {
  const struct source_file *row = any_row;
  string_field(writer, path_below(row->path, writer->base_folder));
  string_field(writer, row->problem);
  count_field(writer, row->modified);
}

static void write_process(struct writer *writer, const void *any_row) {
  const struct process_row *row = any_row;
  string_field(writer, row->program);
  string_field(writer, row->host);
  count_field(writer, row->pid);
  count_field(writer, row->started);
  count_field(writer, row->finished);
  count_field(writer, row->complete);
}

static void write_function(struct writer *writer, const void *any_row) {
  const struct function_row *row = any_row;
  site_fields(writer, row->name, row->symbol, row->file, row->line);
  count_field(writer, row->calls);
  count_field(writer, row->exact);
}

static void write_counter(struct writer *writer, const void *any_row) {
  const struct counter_row *row = any_row;
  string_field(writer, row->name);
  string_field(writer, row->spec);
  count_field(writer, row->hits);
  count_field(writer, row->executed);
  count_field(writer, row->hits - row->executed);
}

static void write_statistic(struct writer *writer, const void *any_row) {
  const struct statistic_row *row = any_row;
  string_field(writer, row->group);
  string_field(writer, row->name);
  string_field(writer, row->description);
  string_field(writer, statistic_kind_name(row->kind));
  signed_field(writer, row->value);
}

static void write_event(struct writer *writer, const void *any_row) {
  const struct event_row *row = any_row;
  string_field(writer, row->name);
  count_field(writer, row->count);
  number_field(writer, row->sum);
  number_field(writer, row->min);
  number_field(writer, row->max);
}

static void write_scope(struct writer *writer, const void *any_row) {
  const struct scope_row *row = any_row;
  site_fields(writer, row->name, row->symbol, row->file, row->line);
  string_field(writer, row->metric);
  string_field(writer, row->unit);
  count_field(writer, row->calls);
  count_field(writer, row->accumulated);
  count_field(writer, row->flat);
  count_field(writer, is_mostly_overhead(row));
  count_field(writer, row->unplaced_calls);
}

static void write_path(struct writer *writer, const void *any_row) {
  const struct path_row *row = any_row;
  count_field(writer, row->scope->index);
  signed_field(writer, row->parent ? (int64_t)row->parent->index : -1);
  count_field(writer, row->calls);
  count_field(writer, row->flat);
}

static void write_loop(struct writer *writer, const void *any_row) {
  const struct loop_row *row = any_row;
  site_fields(writer, row->function, row->symbol, row->file, row->line);
  count_field(writer, row->ordinal);
  count_field(writer, row->entries);
  count_field(writer, row->iterations);
  count_field(writer, row->max);
  size_t buckets = LOOP_BUCKETS;
  while (buckets && !row->histogram[buckets - 1])
    buckets--;
  for (size_t i = 0; i < buckets; i++)
    count_field(writer, row->histogram[i]);
}

static void write_list(struct writer *writer, const char *key, const struct table *table,
                       void (*write_row)(struct writer *, const void *)) {
  sink_text(writer->sink, ",\n");
  json_write_string(writer->sink, key);
  sink_text(writer->sink, ":[");
  for (size_t i = 0; i < table->count; i++) {
    sink_text(writer->sink, i ? ",\n[" : "[");
    writer->row_has_fields = false;
    write_row(writer, table->rows[i]);
    sink_text(writer->sink, "]");
  }
  sink_text(writer->sink, "]");
}

void write_page_data(struct sink *sink, const struct snapshot *snapshot,
                     const struct source_files *files) {
  char *here = getcwd(NULL, 0);
  struct writer writer = {.sink = sink, .files = files, .base_folder = here};
  sink_text(sink, "{\"version\":\"" INSTR_VERSION "\"");
  write_list(&writer, "files", &files->table, write_file);
  write_list(&writer, "processes", &snapshot->processes, write_process);
  write_list(&writer, "functions", &snapshot->functions, write_function);
  write_list(&writer, "counters", &snapshot->counters, write_counter);
  write_list(&writer, "statistics", &snapshot->statistics, write_statistic);
  write_list(&writer, "events", &snapshot->events, write_event);
  write_list(&writer, "scopes", &snapshot->scopes, write_scope);
  write_list(&writer, "paths", &snapshot->paths, write_path);
  write_list(&writer, "loops", &snapshot->loops, write_loop);
  sink_text(sink, "}");
  arena_free(&writer.signatures);
  free(here);
}
