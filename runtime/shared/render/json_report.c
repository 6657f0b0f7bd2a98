#include "shared/base/assertion.h"
#include "shared/render/json.h"
#include "shared/render/report.h"

/* JSON has no infinity or NaN. Both are null, and an infinity gets a second key for its sign. */
static void write_number(struct sink *sink, const char *key, long double value) {
  if (sink_number(sink, value))
    return;
  sink_text(sink, "null");
  if (__builtin_isnan(value))
    return;
  sink_text(sink, ", \"");
  sink_text(sink, key);
  sink_text(sink, value < 0 ? INFINITY_SUFFIX "\": -1" : INFINITY_SUFFIX "\": 1");
}

static void write_value(struct sink *sink, const struct field *field, const void *row) {
  const char *text = field_text(field, row);
  if (field->is_null_if_empty && !*text) {
    sink_text(sink, "null");
  } else if (text) {
    json_write_string(sink, text);
  } else if (field->member.type == TYPE_COUNT) {
    uint64_t count = count_in(row, field->member);
    sink_unsigned(sink, field->plus_in_json.type
                            ? add_counts(count, count_in(row, field->plus_in_json))
                            : count);
  } else if (field->member.type == TYPE_FLAG) {
    sink_text(sink, VALUE(bool, row, field->member) ? "true" : "false");
  } else if (field->member.type == TYPE_HISTOGRAM) {
    const uint64_t *histogram = field_histogram(field, row);
    struct json list = JSON_LIST(sink);
    for (size_t i = 0, used = buckets_used(histogram); i < used; i++)
      sink_unsigned(json_item(&list, NULL), histogram[i]);
    json_end(&list);
  } else {
    write_number(sink, field->key, field_number(field, row));
  }
}

static void write_links(struct sink *sink, const struct path_row *path) {
  struct json object = JSON_OBJECT(sink);
  sink_unsigned(json_item(&object, "scope"), path->scope->index);
  if (path->parent)
    sink_unsigned(json_item(&object, "parent"), path->parent->index);
  else
    sink_text(json_item(&object, "parent"), "null");
}

/* A process lists every function of its program as it exits. So what comes before each field's
   value is put together once for the whole list. */
enum { MOST_FIELDS = 24 };
struct labelled_field {
  const struct field *field; /* NULL ends the list */
  char label[40];
  size_t length;
};

static void label_fields(struct labelled_field *labelled, const struct row_kind *kind) {
  bool has_items = kind == &paths_kind;
  FOR_EACH_FIELD (field, kind) {
    ASSERT(field - kind->fields < MOST_FIELDS && (has_items || !field->is_in_json));
    if (field->not_in & IN_JSON)
      continue;
    struct sink label = sink_into(labelled->label, sizeof labelled->label);
    struct json object = JSON_OBJECT(&label);
    object.has_items = has_items;
    json_item(&object, field->key);
    ASSERT(!label.error);
    labelled->field = field;
    labelled++->length = label.used;
    has_items = true;
  }
  labelled->field = NULL;
}

static void write_row(struct sink *sink, const struct labelled_field *each, const void *row) {
  for (; each->field; each++)
    if (!each->field->is_in_json || each->field->is_in_json(row)) {
      sink_bytes(sink, each->label, each->length);
      write_value(sink, each->field, row);
    }
  sink_char(sink, '}');
}

static void write_list(struct sink *sink, const struct row_kind *kind, const struct table *table) {
  struct labelled_field fields[MOST_FIELDS + 1];
  label_fields(fields, kind);
  struct json list = JSON_LINES(sink);
  for (size_t i = 0; i < table->count; i++) {
    json_item(&list, NULL);
    if (kind == &paths_kind)
      write_links(sink, table->rows[i]);
    write_row(sink, fields, table->rows[i]);
  }
  json_end(&list);
}

struct report_lists lists_of(const struct snapshot *snapshot) {
  ASSERT(snapshot->is_finished);
  struct report_lists lists;
  lists.count = ROW_KIND_COUNT;
  for (size_t i = 0; i < ROW_KIND_COUNT; i++)
    lists.each[i] = (struct report_list){row_kinds[i], rows_of(snapshot, row_kinds[i])};
  return lists;
}

void report_lists_json(struct sink *sink, const struct report_lists *lists) {
  struct json report = JSON_DOCUMENT(sink);
  json_text(&report, "format", REPORT_FORMAT);
  json_whole(&report, "version", REPORT_VERSION);
  for (const struct report_list *list = lists->each; list < lists->each + lists->count; list++)
    if (list->table->count || list->kind->presence != LIST_IF_ANY)
      write_list(json_item(&report, list->kind->list), list->kind, list->table);
  json_end(&report);
  sink_text(sink, "\n");
}

void report_json(struct sink *sink, const struct snapshot *snapshot) {
  struct report_lists lists = lists_of(snapshot);
  report_lists_json(sink, &lists);
}
