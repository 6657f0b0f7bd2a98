#include "changes.h"

static void write_string(struct sink *sink, const char *before, const char *text) {
  sink_text(sink, before);
  json_write_string(sink, text);
}

static void write_number(struct sink *sink, const char *before, int64_t number) {
  sink_text(sink, before);
  sink_signed(sink, number);
}

static void write_boolean(struct sink *sink, const char *before, bool value) {
  sink_text(sink, before);
  sink_text(sink, value ? "true" : "false");
}

static void write_change(struct sink *sink, enum measure measure,
                         const struct difference *difference) {
  const struct facts *facts = &difference->facts;
  write_string(sink, "{\"name\": ", facts->name);
  write_string(sink, ", \"symbol\": ", facts->symbol);
  write_string(sink, ", \"file\": ", facts->file);
  write_number(sink, ", \"line\": ", (int64_t)facts->line);
  if (measure == MEASURE_STATISTICS)
    write_string(sink, ", \"group\": ", facts->family);
  if (measure == MEASURE_SCOPES) {
    write_string(sink, ", \"metric\": ", facts->family);
    write_string(sink, ", \"unit\": ", facts->unit);
  }
  write_string(sink, ", \"status\": ", difference->status);
  write_number(sink, ", \"old\": ", difference->old_amount);
  write_number(sink, ", \"new\": ", difference->new_amount);
  if (measure == MEASURE_FUNCTIONS) {
    write_boolean(sink, ", \"exact\": ", difference->exact);
    write_boolean(sink, ", \"above\": ", difference->above);
  }
  sink_text(sink, "}");
}

void write_changes_json(struct sink *sink, const struct comparison *comparison, size_t most_rows) {
  sink_text(sink, "{\n  \"format\": \"instr-diff\",\n  \"version\": 1");
  write_boolean(sink, ",\n  \"failed\": ", comparison_fails(comparison));
  write_number(sink, ",\n  \"total\": {\"old\": ", (int64_t)comparison->old_calls);
  write_number(sink, ", \"new\": ", (int64_t)comparison->new_calls);
  write_boolean(sink, ", \"above\": ", comparison->total_is_above);
  sink_text(sink, "}");
  for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
    const struct change_list *list = &comparison->lists[measure];
    sink_text(sink, ",\n  \"");
    sink_text(sink, measure_words[measure].noun);
    sink_text(sink, "s\": [");
    for (size_t i = 0; i < list->count && (!most_rows || i < most_rows); i++) {
      struct difference difference = difference_of(comparison, measure, &list->changes[i]);
      sink_text(sink, i ? ",\n    " : "\n    ");
      write_change(sink, measure, &difference);
    }
    sink_text(sink, list->count ? "\n  ]" : "]");
  }
  sink_text(sink, "\n}\n");
}
