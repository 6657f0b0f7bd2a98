#include "csv_report.h"

#include "views/shorten.h"
#include "common/real.h"
#include "csv.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char headings[] =
    "type,name,symbol,file,line,calls,exact,metric,unit,accumulated,flat,overhead,id,parent,"
    "entries,iterations,count,sum,min,max,histogram,group,description,kind,value,spec,hits,"
    "executed,host,pid,finished,complete\n";

/* A line, whose fields are written in the order of the headings. */
struct record {
  struct sink *sink;
  const char *heading; /* of the latest field */
};

/* Passes over the empty fields before the named one, or with NULL over all the rest. */
static struct sink *field(struct record *record, const char *name) {
  for (const char *comma; (comma = strchr(record->heading, ','));) {
    record->heading = comma + 1;
    sink_text(record->sink, ",");
    if (name && span_is((struct span){comma + 1, strpbrk(comma + 1, ",\n")}, name))
      break;
  }
  return record->sink;
}

static void text_field(struct record *record, const char *name, const char *text) {
  char *printable = printable_copy(text, "");
  csv_write_text(field(record, name), printable);
  free(printable);
}

static void count_field(struct record *record, const char *name, uint64_t count) {
  sink_unsigned(field(record, name), count);
}

static void boolean_field(struct record *record, const char *name, bool value) {
  sink_text(field(record, name), value ? "true" : "false");
}

static void number_field(struct record *record, const char *name, long double value) {
  char text[REAL_TEXT_SIZE];
  int64_t integer;
  if (is_whole_number(value, &integer)) {
    sink_signed(field(record, name), integer);
  } else if (isfinite((double)value)) {
    format_real(text, (double)value);
    sink_text(field(record, name), text);
  }
}

static void source_fields(struct record *record, const char *name, const char *symbol,
                          const char *file, uint64_t line) {
  text_field(record, "name", name);
  text_field(record, "symbol", symbol);
  text_field(record, "file", file);
  count_field(record, "line", line);
}

static void function_fields(struct record *record, const void *any_row) {
  const struct function_row *row = any_row;
  source_fields(record, row->name, row->symbol, row->file, row->line);
  count_field(record, "calls", row->calls);
  boolean_field(record, "exact", row->exact);
}

static void counter_fields(struct record *record, const void *any_row) {
  const struct counter_row *row = any_row;
  text_field(record, "name", row->name);
  text_field(record, "spec", row->spec);
  count_field(record, "hits", row->hits);
  count_field(record, "executed", row->executed);
}

static void statistic_fields(struct record *record, const void *any_row) {
  const struct statistic_row *row = any_row;
  text_field(record, "name", row->name);
  text_field(record, "group", row->group);
  text_field(record, "description", row->description);
  text_field(record, "kind", statistic_kind_name(row->kind));
  number_field(record, "value", row->value);
}

static void event_fields(struct record *record, const void *any_row) {
  const struct event_row *row = any_row;
  text_field(record, "name", row->name);
  count_field(record, "count", row->count);
  number_field(record, "sum", row->sum);
  number_field(record, "min", row->min);
  number_field(record, "max", row->max);
}

static void amount_fields(struct record *record, const struct scope_row *scope, uint64_t calls,
                          uint64_t accumulated, uint64_t flat) {
  source_fields(record, scope->name, scope->symbol, scope->file, scope->line);
  count_field(record, "calls", calls);
  text_field(record, "metric", scope->metric);
  text_field(record, "unit", scope->unit);
  count_field(record, "accumulated", accumulated);
  count_field(record, "flat", flat);
}

static void scope_fields(struct record *record, const void *any_row) {
  const struct scope_row *row = any_row;
  amount_fields(record, row, row->calls, row->accumulated, row->flat);
  count_field(record, "overhead", row->overhead);
}

static void path_fields(struct record *record, const void *any_row) {
  const struct path_row *row = any_row;
  amount_fields(record, row->scope, row->calls, row->accumulated, row->flat);
  count_field(record, "id", row->index);
  if (row->parent)
    count_field(record, "parent", row->parent->index);
}

static void loop_fields(struct record *record, const void *any_row) {
  const struct loop_row *row = any_row;
  source_fields(record, row->function, row->symbol, row->file, row->line);
  count_field(record, "entries", row->entries);
  count_field(record, "iterations", row->iterations);
  count_field(record, "max", row->max);
  sink_histogram(field(record, "histogram"), row);
}

static void process_fields(struct record *record, const void *any_row) {
  const struct process_row *row = any_row;
  text_field(record, "name", row->program);
  text_field(record, "host", row->host);
  count_field(record, "pid", row->pid);
  boolean_field(record, "finished", row->finished);
  boolean_field(record, "complete", row->complete);
}

static void write_records(struct sink *sink, const char *type, const struct table *table,
                          void (*write_fields)(struct record *, const void *)) {
  for (size_t i = 0; i < table->count; i++) {
    struct record record = {sink, headings};
    sink_text(sink, type);
    write_fields(&record, table->rows[i]);
    sink_text(field(&record, NULL), "\n");
  }
}

void export_csv(struct sink *sink, const struct snapshot *snapshot) {
  sink_text(sink, headings);
  write_records(sink, "function", &snapshot->functions, function_fields);
  write_records(sink, "counter", &snapshot->counters, counter_fields);
  write_records(sink, "statistic", &snapshot->statistics, statistic_fields);
  write_records(sink, "event", &snapshot->events, event_fields);
  write_records(sink, "scope", &snapshot->scopes, scope_fields);
  write_records(sink, "path", &snapshot->paths, path_fields);
  write_records(sink, "loop", &snapshot->loops, loop_fields);
  write_records(sink, "process", &snapshot->processes, process_fields);
}
