/* The page is a fixed viewer, from viewer/, and the run as JSON in script elements. */
#include "html.h"

#include "base/cli.h"
#include "base/demangle.h"
#include "source_files.h"
#include "shared/base/hash.h"
#include "shared/render/report.h"
#include "shared/render/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROW_LIST(sink) ((struct json){sink, "[", ",\n", "]", false})
#define ROW_ITEMS(sink) ((struct json){sink, "[", ",", "]", false})

/* What JavaScript would round, or JSON cannot hold, goes as a string. */
static void add_number(struct json *row, long double value) {
  struct sink *sink = json_item(row, NULL);
  int64_t integer;
  bool is_unsigned = value > 0 && value <= UINT64_MAX && (long double)(uint64_t)value == value;
  bool quoted = (is_unsigned || is_whole_number(value, &integer)) && fabsl(value) >= 0x1p53;
  sink_repeat(sink, '"', quoted);
  if (is_unsigned)
    sink_unsigned(sink, (uint64_t)value);
  else if (!sink_number(sink, value))
    json_write_string(sink, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
  sink_repeat(sink, '"', quoted);
}

/* Five items: name, symbol, signature, file and line. Empty strings repeat the name. */
static void add_site(struct json *items, const struct row_kind *kind, const void *row,
                     const struct source_files *files, struct arena *scratch) {
  const char *name = text_in(row, kind->name);
  const char *symbol = text_in(row, kind->symbol);
  const char *signature = signature_of(symbol, scratch);
  const struct source_file *file = source_files_find(files, text_in(row, kind->file));
  json_text(items, NULL, name);
  json_text(items, NULL, strcmp(name, symbol) == 0 ? "" : symbol);
  json_text(items, NULL, signature ? signature : "");
  json_whole(items, NULL, file ? (int64_t)file->index : -1);
  add_number(items, count_in(row, kind->line));
}

static void add_field(struct json *items, const struct field *field, const void *row) {
  if (field_text(field, row)) {
    json_text(items, NULL, field_text(field, row));
  } else if (field->member.type == TYPE_HISTOGRAM) {
    const uint64_t *histogram = field_histogram(field, row);
    struct json buckets = ROW_ITEMS(json_item(items, NULL));
    for (size_t i = 0, used = buckets_used(histogram); i < used; i++)
      add_number(&buckets, histogram[i]);
    json_end(&buckets);
  } else {
    add_number(items, field_number(field, row));
  }
}

static bool follows_site(const struct row_kind *kind, const struct field *field) {
  return !(field->not_in & IN_PAGE) && !is_site_field(kind, field);
}

static void write_rows(struct sink *sink, const struct row_kind *kind, const struct table *table,
                       const struct source_files *files) {
  struct json object = JSON_OBJECT(sink);
  json_text(&object, "list", kind->list);
  json_text(&object, "title", kind->title);
  json_flag(&object, "hasSite", kind->file.type);
  struct json types = JSON_OBJECT(json_item(&object, "types"));
  FOR_EACH_FIELD (field, kind)
    if (follows_site(kind, field))
      json_text(&types, field->key,
                field->member.type == TYPE_TEXT || field->choices ? "text"
                : field->member.type == TYPE_HISTOGRAM            ? "histogram"
                                                                  : "number");
  json_end(&types);
  struct arena scratch = {0};
  struct json rows = ROW_LIST(json_item(&object, "rows"));
  for (size_t i = 0; i < table->count; i++) {
    struct json items = ROW_ITEMS(json_item(&rows, NULL));
    if (kind->file.type)
      add_site(&items, kind, table->rows[i], files, &scratch);
    FOR_EACH_FIELD (field, kind)
      if (follows_site(kind, field))
        add_field(&items, field, table->rows[i]);
    json_end(&items);
  }
  json_end(&rows);
  json_end(&object);
  arena_free(&scratch);
}

static void write_files(struct sink *sink, const struct table *files) {
  char *here = getcwd(NULL, 0);
  struct json rows = ROW_LIST(sink);
  for (size_t i = 0; i < files->count; i++) {
    const struct source_file *file = files->rows[i];
    struct json items = ROW_ITEMS(json_item(&rows, NULL));
    json_text(&items, NULL, path_below(file->path, here));
    json_text(&items, NULL, file->problem);
    add_number(&items, file->modified);
    json_end(&items);
  }
  json_end(&rows);
  free(here);
}

static void write_paths(struct sink *sink, const struct table *paths) {
  struct json rows = ROW_LIST(sink);
  for (size_t i = 0; i < paths->count; i++) {
    const struct path_row *path = paths->rows[i];
    struct json items = ROW_ITEMS(json_item(&rows, NULL));
    add_number(&items, path->scope->index);
    json_whole(&items, NULL, path->parent ? (int64_t)path->parent->index : -1);
    add_number(&items, path->calls);
    add_number(&items, path->self_calls);
    add_number(&items, path->indirect_calls);
    add_number(&items, path->accumulated);
    add_number(&items, path->flat);
    json_end(&items);
  }
  json_end(&rows);
}

struct numbered_end {
  struct edge_end end;
  int64_t number;
};

static int64_t number_end(struct table *ends, const struct edge_end *end, struct arena *arena) {
  uint64_t hash = hash_string(end->line, end->symbol);
  const struct numbered_end *found = table_find(ends, hash, end, edge_end_order);
  if (!found)
    found = table_add(ends, arena, hash, &(struct numbered_end){*end, (int64_t)ends->count},
                      sizeof *found);
  return found ? found->number : -1;
}

/* An edge's ends are numbers: the functions come first, and then the other ends. */
static void write_edges(struct json *data, const struct snapshot *snapshot,
                        const struct source_files *files, const struct snapshot *whole) {
  struct arena scratch = {0};
  struct table ends = {0};
  for (size_t i = 0; snapshot->edges.count && i < snapshot->functions.count; i++) {
    const struct function_row *row = snapshot->functions.rows[i];
    number_end(&ends, &(struct edge_end){row->name, row->symbol, row->file, row->line}, &scratch);
  }
  struct json rows = ROW_LIST(json_item(data, "edges"));
  for (size_t i = 0; i < snapshot->edges.count; i++) {
    const struct edge_row *edge = snapshot->edges.rows[i];
    struct json items = ROW_ITEMS(json_item(&rows, NULL));
    json_whole(&items, NULL, number_end(&ends, &edge->callee, &scratch));
    json_whole(&items, NULL, has_caller(edge) ? number_end(&ends, &edge->caller, &scratch) : -1);
    add_number(&items, edge->calls);
    add_number(&items, edge->exact);
    json_end(&items);
  }
  json_end(&rows);
  rows = ROW_LIST(json_item(data, "otherEnds"));
  for (size_t i = snapshot->functions.count; i < ends.count; i++) {
    const struct edge_end *end = ends.rows[i];
    struct json items = ROW_ITEMS(json_item(&rows, NULL));
    add_site(&items, &edges_kind, &(struct edge_row){.callee = *end}, files, &scratch);
    add_number(&items, find_function(whole, end) != NULL);
    json_end(&items);
  }
  json_end(&rows);
  if (scratch.failed)
    data->sink->error = ENOMEM;
  arena_free(&scratch);
}

/* For each: how many of the scopes are its own, its total, and the note on its clock. */
static void write_metrics(struct sink *sink, const struct table *scopes, const struct table *all) {
  struct json rows = ROW_LIST(sink);
  for (size_t first = 0, end = 0; first < scopes->count; first = end) {
    while (end < scopes->count && is_same_metric(scopes->rows[first], scopes->rows[end]))
      end++;
    struct scope_row total = metric_total(all, scopes->rows[first]);
    char buffer[512];
    struct sink note = sink_into(buffer, sizeof buffer);
    write_time_note(&note, "", &total);
    struct json items = ROW_ITEMS(json_item(&rows, NULL));
    add_number(&items, end - first);
    add_number(&items, total.flat);
    json_text(&items, NULL, sink_string(&note));
    json_end(&items);
  }
  json_end(&rows);
}

/* Room for the threads that the brief text report names. */
enum { MOST_TEXT_OF_CONTEXTS = 1 << 16 };

/* Unlike the JSON report, this has rows as arrays and files as indices, which makes it far
   smaller. Each table names its fields, and viewer/model.js reads it. */
static void write_page_data(struct sink *sink, const struct snapshot *snapshot,
                            const struct source_files *files, const struct html_options *options) {
  struct json data = JSON_OBJECT(sink);
  json_text(&data, "version", INSTR_VERSION);
  json_flag(&data, "isPart", options->is_part);
  struct json calls = ROW_ITEMS(json_item(&data, "allCalls"));
  add_number(&calls, total_calls(&options->whole->functions));
  json_end(&calls);
  write_metrics(json_item(&data, "metrics"), &snapshot->scopes, &options->whole->scopes);
  write_files(json_item(&data, "files"), &files->table);
  write_paths(json_item(&data, "paths"), &snapshot->paths);
  write_edges(&data, snapshot, files, options->whole);
  char buffer[MOST_TEXT_OF_CONTEXTS];
  struct sink contexts = sink_into(buffer, sizeof buffer);
  write_open_contexts(&contexts, &snapshot->open_contexts, &(struct text_options){.most_rows = 1});
  json_text(&data, "openContexts", sink_string(&contexts));
  struct json tables = ROW_LIST(json_item(&data, "tables"));
  for (size_t i = 0; i < ROW_KIND_COUNT; i++)
    if (row_kinds[i]->noun && row_kinds[i] != &edges_kind)
      write_rows(json_item(&tables, NULL), row_kinds[i], rows_of(snapshot, row_kinds[i]), files);
  json_end(&tables);
  json_end(&data);
}

/* From viewer/assets.S. */
extern const char html_before_data[], html_after_data[];

/* With no `<` in it, no text can end its script element or open a comment. */
static int drain_escaped(void *target, const char *bytes, size_t size) {
  struct sink *page = target;
  const char *end = bytes + size;
  for (const char *bracket; (bracket = memchr(bytes, '<', (size_t)(end - bytes)));
       bytes = bracket + 1) {
    sink_bytes(page, bytes, (size_t)(bracket - bytes));
    sink_text(page, "\\u003c");
  }
  sink_bytes(page, bytes, (size_t)(end - bytes));
  return page->error;
}

static void close_script(struct sink *page, struct sink *json) {
  if (sink_flush(json) && !page->error)
    page->error = json->error;
  sink_text(page, "</script>\n");
}

/* Each file has its own element, so the viewer parses only those that are opened. */
static void write_sources(struct sink *page, struct sink *json, struct source_files *files) {
  for (size_t i = 0; i < files->table.count; i++) {
    char *text = source_file_read(files, files->table.rows[i]);
    if (!text)
      continue;
    sink_text(page, "<script type=\"application/json\" id=\"source-");
    sink_unsigned(page, i);
    sink_text(page, "\">");
    json_write_string(json, text);
    close_script(page, json);
    free(text);
  }
}

void export_html(struct sink *sink, const struct snapshot *snapshot,
                 const struct html_options *options) {
  char buffer[8192];
  struct sink json = {
      .buffer = buffer, .capacity = sizeof buffer, .drain = drain_escaped, .target = sink};
  struct source_files files = {.options = options};
  if (source_files_gather(&files, snapshot)) {
    sink_text(sink, html_before_data);
    write_sources(sink, &json, &files);
    sink_text(sink, "<script type=\"application/json\" id=\"report\">");
    write_page_data(&json, snapshot, &files, options);
    close_script(sink, &json);
    sink_text(sink, html_after_data);
  } else {
    sink->error = ENOMEM;
  }
  if (files.refused)
    complain("the page lacks the text of %zu of the files that the run names, since nothing shows "
             "them to be its source; --source-root=DIR admits those in a folder",
             files.refused);
  arena_free(&files.arena);
}
