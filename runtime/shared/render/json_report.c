#include "shared/base/assertion.h"
#include "shared/render/json.h"
#include "shared/render/report.h"

/* JSON has no infinity or NaN. Both are null, and an infinity gets a second key for its sign. */
static void write_number(struct json *object, const char *key, long double value) {
  if (sink_number(json_item(object, key), value))
    return;
  sink_text(object->sink, "null");
  if (__builtin_isnan(value))
    return;
  char buffer[64];
  struct sink second_key = sink_into(buffer, sizeof buffer);
  sink_text(&second_key, key);
  sink_text(&second_key, INFINITY_SUFFIX);
  json_whole(object, sink_string(&second_key), value < 0 ? -1 : 1);
}

static void write_field(struct json *object, const struct field *field, const void *row) {
  const char *text = field_text(field, row);
  if (field->is_null_if_empty && !*text) {
    sink_text(json_item(object, field->key), "null");
  } else if (text) {
    json_text(object, field->key, text);
  } else if (field->member.type == TYPE_COUNT) {
    uint64_t count = count_in(row, field->member);
    sink_unsigned(json_item(object, field->key),
                  field->plus_in_json.type ? add_counts(count, count_in(row, field->plus_in_json))
                                           : count);
  } else if (field->member.type == TYPE_FLAG) {
    json_flag(object, field->key, VALUE(bool, row, field->member));
  } else if (field->member.type == TYPE_HISTOGRAM) {
    const uint64_t *histogram = field_histogram(field, row);
    struct json list = JSON_LIST(json_item(object, field->key));
    for (size_t i = 0, used = buckets_used(histogram); i < used; i++)
      sink_unsigned(json_item(&list, NULL), histogram[i]);
    json_end(&list);
  } else {
    write_number(object, field->key, field_number(field, row));
  }
}

static void write_links(struct json *object, const struct path_row *path) {
  sink_unsigned(json_item(object, "scope"), path->scope->index);
  if (path->parent)
    sink_unsigned(json_item(object, "parent"), path->parent->index);
  else
    sink_text(json_item(object, "parent"), "null");
}

static void write_list(struct sink *sink, const struct row_kind *kind, const struct table *table) {
  struct json list = JSON_LINES(sink);
  for (size_t i = 0; i < table->count; i++) {
    struct json object = JSON_OBJECT(json_item(&list, NULL));
    if (kind == &paths_kind)
      write_links(&object, table->rows[i]);
    FOR_EACH_FIELD (field, kind)
      if (!(field->not_in & IN_JSON) && (!field->is_in_json || field->is_in_json(table->rows[i])))
        write_field(&object, field, table->rows[i]);
    json_end(&object);
  }
  json_end(&list);
}

void report_json(struct sink *sink, const struct snapshot *snapshot) {
  ASSERT(snapshot->is_finished);
  struct json report = JSON_DOCUMENT(sink);
  json_text(&report, "format", REPORT_FORMAT);
  json_whole(&report, "version", REPORT_VERSION);
  for (size_t i = 0; i < ROW_KIND_COUNT; i++) {
    const struct table *table = rows_of(snapshot, row_kinds[i]);
    if (table->count || row_kinds[i]->presence != LIST_IF_ANY)
      write_list(json_item(&report, row_kinds[i]->list), row_kinds[i], table);
  }
  json_end(&report);
  sink_text(sink, "\n");
}
