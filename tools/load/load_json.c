/* Reads a JSON report back into a snapshot. */
#include "base/cli.h"
#include "load.h"
#include "base/progress.h"
#include "shared/base/assertion.h"
#include "shared/render/report.h"
#include "shared/render/text.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A report is read twice: with a NULL snapshot to check it, and then to add its rows. */
struct json_reading {
  struct snapshot *snapshot;
  json_t *report;
  void **added[ROW_KIND_COUNT]; /* the snapshot's rows, by their indexes in the report */
};

static bool is_count(const json_t *value) {
  return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool read_histogram(uint64_t *histogram, const json_t *list) {
  bool suits = json_is_array(list) && json_array_size(list) <= HISTOGRAM_BUCKETS;
  for (size_t i = 0; suits && i < json_array_size(list); i++) {
    suits = is_count(json_array_get(list, i));
    histogram[i] = (uint64_t)json_integer_value(json_array_get(list, i));
  }
  return suits;
}

static long double read_number(const json_t *object, const char *key) {
  json_t *value = json_object_get(object, key);
  if (json_is_number(value))
    return json_is_integer(value) ? (long double)json_integer_value(value) : json_real_value(value);
  char *second_key = format_text("%s" INFINITY_SUFFIX, key);
  json_int_t sign = json_integer_value(json_object_get(object, second_key));
  free(second_key);
  return !sign ? NAN : sign < 0 ? -INFINITY : INFINITY;
}

static char *must_be(const char *key, const char *expected) {
  return format_text("%s must be %s", key, expected);
}

static char *read_choice(const struct field *field, void *row, const char *name) {
  for (unsigned i = 0; field->choices[i]; i++)
    if (strcmp(name, field->choices[i]) == 0) {
      VALUE(unsigned, row, field->member) = i;
      return NULL;
    }
  struct text fault;
  fprintf(text_open(&fault), "%s must be %s", field->key, field->choices[0]);
  for (const char *const *choice = field->choices + 1; *choice; choice++)
    fprintf(fault.stream, "%s%s", choice[1] ? ", " : " or ", *choice);
  return text_close(&fault);
}

/* Like the other readers here, it returns NULL or a fault for the caller to free. */
static char *read_field(const struct field *field, void *row, const json_t *object) {
  json_t *value = json_object_get(object, field->key);
  struct member member = field->member;
  switch (member.type) {
  case TYPE_COUNT:
    VALUE(uint64_t, row, member) = (uint64_t)json_integer_value(value);
    return is_count(value) ? NULL : must_be(field->key, "a whole number, 0 or more");
  case TYPE_SIGNED:
    VALUE(int64_t, row, member) = json_integer_value(value);
    return json_is_integer(value) ? NULL : must_be(field->key, "a whole number");
  case TYPE_NUMBER:
    VALUE(long double, row, member) = read_number(object, field->key);
    return json_is_number(value) || json_is_null(value) ? NULL
                                                        : must_be(field->key, "a number or null");
  case TYPE_FLAG:
    VALUE(bool, row, member) = json_is_true(value);
    return json_is_boolean(value) ? NULL : must_be(field->key, "true or false");
  case TYPE_HISTOGRAM:
    return read_histogram(&VALUE(uint64_t, row, member), value)
               ? NULL
               : must_be(field->key, "a list of at most 65 counts");
  default:
    if (!json_is_string(value))
      return must_be(field->key, "a string");
    if (field->choices)
      return read_choice(field, row, json_string_value(value));
    VALUE(const char *, row, member) = json_string_value(value);
    return NULL;
  }
}

static void fill_missing(const struct field *field, void *row) {
  if (field->member.type == TYPE_TEXT)
    VALUE(const char *, row, field->member) = text_in(row, field->fallback);
  else if (field->member.type == TYPE_COUNT)
    VALUE(uint64_t, row, field->member) = count_in(row, field->fallback);
  else if (field->member.type == TYPE_FLAG)
    VALUE(bool, row, field->member) = field->merge == MERGE_MIN;
}

static char *read_row(const struct row_kind *kind, void *row, const json_t *object) {
  FOR_EACH_FIELD (field, kind) {
    char *fault = NULL;
    json_t *value = json_object_get(object, field->key);
    if (field->not_in & IN_JSON || (field->optional && !value) ||
        (field->is_null_if_empty && json_is_null(value)))
      fill_missing(field, row);
    else if ((fault = read_field(field, row, object)))
      return fault;
  }
  if (kind->from_json)
    kind->from_json(row);
  const char *fault = kind->check ? kind->check(row) : NULL;
  return fault ? format_text("%s", fault) : NULL;
}

/* The scopes have been checked before any path is read. */
static struct scope_row scope_in(const json_t *object) {
  struct scope_row row = {0};
  free(read_row(&scopes_kind, &row, object));
  return row;
}

static json_t *row_at(const json_t *report, const char *list, const json_t *index) {
  return json_array_get(json_object_get(report, list), (size_t)json_integer_value(index));
}

static char *read_links(const struct json_reading *reading, struct path_row *path,
                        const json_t *object, size_t index) {
  ASSERT(reading->added[ROW_KIND_scopes] && reading->added[ROW_KIND_paths]);
  json_t *scope = json_object_get(object, "scope");
  json_t *parent = json_object_get(object, "parent");
  json_t *inner = row_at(reading->report, "scopes", scope);
  if (!is_count(scope) || !inner)
    return must_be("scope", is_count(scope) ? "the index of a scope" : "a whole number, 0 or more");
  path->scope = reading->added[ROW_KIND_scopes][json_integer_value(scope)];
  if (json_is_null(parent))
    return NULL;
  if (!is_count(parent) || (size_t)json_integer_value(parent) >= index)
    return must_be("parent", is_count(parent) ? "null or the index of an earlier path"
                                              : "a whole number, 0 or more");
  path->parent = reading->added[ROW_KIND_paths][json_integer_value(parent)];
  /* Each metric has a tree of its own. */
  json_t *outer = row_at(reading->report, "scopes",
                         json_object_get(row_at(reading->report, "paths", parent), "scope"));
  struct scope_row ends[] = {scope_in(inner), scope_in(outer)};
  return is_same_metric(&ends[0], &ends[1]) ? NULL : must_be("parent", "a path of the same metric");
}

static char *read_list(struct json_reading *reading, size_t number) {
  const struct row_kind *kind = row_kinds[number];
  json_t *list = json_object_get(reading->report, kind->list);
  if (!json_is_array(list) && (list || kind->presence == LIST_REQUIRED))
    return format_text("\"%s\" must be a list", kind->list);
  reading->added[number] = allocate(json_array_size(list), sizeof(void *));
  void *row = allocate(1, kind->row_size);
  char *fault = NULL;
  for (size_t i = 0; !fault && i < json_array_size(list); i++) {
    json_t *object = json_array_get(list, i);
    memset(row, 0, kind->row_size);
    char *in_row = kind == &paths_kind ? read_links(reading, row, object, i) : NULL;
    in_row = in_row ? in_row : read_row(kind, row, object);
    if (in_row)
      fault = format_text("%s[%zu].%s", kind->list, i, in_row);
    else if (reading->snapshot)
      reading->added[number][i] = snapshot_add(reading->snapshot, kind, row);
    free(in_row);
  }
  free(row);
  return fault;
}

static char *read_lists(struct snapshot *snapshot, json_t *report, const char *path) {
  struct json_reading reading = {.snapshot = snapshot, .report = report};
  char *in_list = NULL;
  for (size_t i = 0; !in_list && i < ROW_KIND_COUNT; i++)
    in_list = read_list(&reading, i);
  for (size_t i = 0; i < ROW_KIND_COUNT; i++)
    free(reading.added[i]);
  char *fault = in_list ? format_text("%s: the report is corrupt: %s", path, in_list) : NULL;
  free(in_list);
  return fault;
}

static void note_unknown_lists(struct snapshot *snapshot, json_t *report) {
  const char *key;
  json_t *list;
  json_object_foreach(report, key, list) {
    /* That list answers one pattern, which the report does not name, so it cannot be added up. */
    bool known = strcmp(key, TESTS_LIST) == 0;
    for (size_t i = 0; i < ROW_KIND_COUNT; i++)
      known |= strcmp(key, row_kinds[i]->list) == 0;
    if (!known && json_array_size(list))
      snapshot_add(snapshot, &unknown_kind,
                   &(struct unknown_row){"list", key, json_array_size(list)});
  }
}

static char *check_format(json_t *report, const char *path) {
  const char *format = json_string_value(json_object_get(report, "format"));
  json_int_t version = json_integer_value(json_object_get(report, "version"));
  if (!format || strcmp(format, REPORT_FORMAT) != 0)
    return format_text("%s: not an instr report: \"format\" is not \"" REPORT_FORMAT "\"", path);
  if (version < 1)
    return format_text("%s: the report is corrupt: \"version\" must be a whole number, 1 or more",
                       path);
  if (version > REPORT_VERSION)
    return format_text("%s: the report has format version %lld, newer than this instr reads (%d)",
                       path, version, REPORT_VERSION);
  return NULL;
}

/* Editors add a byte order mark, which JSON does not allow. */
static void skip_byte_order_mark(FILE *file) {
  int first = getc(file);
  if (first != 0xef || getc(file) != 0xbb || getc(file) != 0xbf)
    ungetc(first, file);
}

struct source {
  FILE *file;
  uint64_t size;
  uint64_t done;
  struct slow_work work;
};

static size_t read_more(void *buffer, size_t size, void *context) {
  struct source *source = context;
  progress_if_slow(&source->work, source->done >> 20, source->size >> 20, "MiB read");
  size = fread(buffer, 1, size, source->file);
  source->done += size;
  return size;
}

/* Jansson takes most failed allocations for faults in the text, and leaves out what it could not
   store. So they never reach it. */
static const char *path_being_parsed;

static void *allocate_for_parser(size_t size) {
  void *memory = malloc(size);
  if (!memory) {
    progress_clear();
    /* `complain` would need memory. */
    struct output errors;
    struct sink *sink = output_to_stream(&errors, stderr, "stderr");
    sink_text(sink, "instr: ");
    sink_printable(sink, path_being_parsed);
    sink_text(sink, ": out of memory; a run folder takes less to read than its JSON report\n");
    sink_flush(sink);
    exit(STATUS_TROUBLE);
  }
  return memory;
}

char *parse_json_file(json_t **report, const char *path, bool quiet) {
  struct slow_work work = progress_start(quiet);
  FILE *file = fopen(path, "re");
  if (!file)
    return format_text("%s: %s", path, strerror(errno));
  skip_byte_order_mark(file);
  json_error_t error;
  struct stat status = {0};
  fstat(fileno(file), &status);
  struct source source = {file, (uint64_t)status.st_size, .work = work};
  path_being_parsed = path;
  json_set_alloc_funcs(allocate_for_parser, free);
  *report = json_load_callback(read_more, &source, JSON_REJECT_DUPLICATES, &error);
  json_set_alloc_funcs(malloc, free);
  int read_error = ferror(file) ? errno : 0;
  progress_finish(&source.work);
  fclose(file);
  if (*report)
    return NULL;
  if (read_error)
    return format_text("%s: %s", path, strerror(read_error));
  bool cut_short = json_error_code(&error) == json_error_premature_end_of_input;
  return format_text(
      "%s:%d: %s: %s", path, error.line,
      cut_short ? "the report is truncated" : "corrupt, or not a JSON report in UTF-8", error.text);
}

char *load_json_report(struct snapshot *snapshot, const char *path, bool quiet) {
  json_t *report = NULL;
  char *fault = parse_json_file(&report, path, quiet);
  fault = fault ? fault : check_format(report, path);
  fault = fault ? fault : read_lists(NULL, report, path);
  fault = fault ? fault : read_lists(snapshot, report, path);
  if (!fault)
    note_unknown_lists(snapshot, report);
  json_decref(report);
  return fault;
}
