/* Reads a JSON report back into a snapshot. */
#include "cli.h"
#include "load.h"
#include "progress.h"
#include "report/report.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* One object of a list. The first fault in it is kept. */
struct fields {
  json_t *object;
  const char *bad_key;
  const char *expected;
  size_t index; /* in its list */
  json_t *report;
  /* The snapshot's rows for this report's scopes and paths, by their indexes. */
  struct scope_row **scopes;
  size_t scope_count;
  struct path_row **paths;
};

static json_t *expect(struct fields *fields, const char *key, bool suits, const char *expected) {
  if (!suits && !fields->bad_key) {
    fields->bad_key = key;
    fields->expected = expected;
  }
  return suits ? json_object_get(fields->object, key) : NULL;
}

static bool has(const struct fields *fields, const char *key) {
  return json_object_get(fields->object, key) != NULL;
}

static const char *string_field(struct fields *fields, const char *key) {
  json_t *value = json_object_get(fields->object, key);
  return expect(fields, key, json_is_string(value), "a string") ? json_string_value(value) : "";
}

static uint64_t count_field(struct fields *fields, const char *key) {
  json_t *value = json_object_get(fields->object, key);
  bool suits = json_is_integer(value) && json_integer_value(value) >= 0;
  return (uint64_t)json_integer_value(expect(fields, key, suits, "a whole number, 0 or more"));
}

static bool boolean_field(struct fields *fields, const char *key) {
  json_t *value = json_object_get(fields->object, key);
  expect(fields, key, json_is_boolean(value), "true or false");
  return json_is_true(value);
}

static uint64_t optional_count(struct fields *fields, const char *key) {
  return has(fields, key) ? count_field(fields, key) : 0;
}

static const char *optional_string(struct fields *fields, const char *key, const char *otherwise) {
  return has(fields, key) ? string_field(fields, key) : otherwise;
}

static long double number_field(struct fields *fields, const char *key) {
  json_t *value = json_object_get(fields->object, key);
  expect(fields, key, json_is_number(value) || json_is_null(value), "a number or null");
  if (json_is_integer(value))
    return (long double)json_integer_value(value);
  return json_is_real(value) ? json_real_value(value) : NAN;
}

/* Each of these runs twice: with a NULL snapshot to check, then to add. */

static void read_process(struct snapshot *snapshot, struct fields *fields) {
  struct process_row row = {.program = string_field(fields, "program")};
  row.host = string_field(fields, "host");
  row.pid = count_field(fields, "pid");
  row.finished = boolean_field(fields, "finished");
  row.complete = !has(fields, "complete") || boolean_field(fields, "complete");
  row.started = optional_count(fields, "started_us");
  row.elapsed = optional_count(fields, "elapsed_us");
  if (snapshot)
    snapshot_add_process(snapshot, &row);
}

static void read_function(struct snapshot *snapshot, struct fields *fields) {
  struct function_row row = {.name = string_field(fields, "name")};
  row.symbol = string_field(fields, "symbol");
  row.file = string_field(fields, "file");
  row.line = count_field(fields, "line");
  row.calls = count_field(fields, "calls");
  row.exact = boolean_field(fields, "exact");
  if (snapshot)
    snapshot_add_function(snapshot, &row);
}

static void read_counter(struct snapshot *snapshot, struct fields *fields) {
  struct counter_row row = {.name = string_field(fields, "name")};
  row.spec = string_field(fields, "spec");
  row.hits = row.hit_limit = count_field(fields, "hits");
  row.executed = count_field(fields, "executed");
  expect(fields, "executed", row.executed <= row.hits, "at most \"hits\"");
  if (snapshot)
    snapshot_add_counter(snapshot, &row);
}

static void read_statistic(struct snapshot *snapshot, struct fields *fields) {
  struct statistic_row row = {.group = string_field(fields, "group")};
  row.name = string_field(fields, "name");
  row.description = string_field(fields, "description");
  const char *kind = string_field(fields, "kind");
  while (row.kind < STATISTIC_KIND_COUNT && strcmp(kind, statistic_kind_name(row.kind)) != 0)
    row.kind++;
  expect(fields, "kind", row.kind < STATISTIC_KIND_COUNT, "sum, max or set");
  json_t *value = json_object_get(fields->object, "value");
  row.value = json_integer_value(expect(fields, "value", json_is_integer(value), "a whole number"));
  row.set_at = optional_count(fields, "set_us");
  if (snapshot)
    snapshot_add_statistic(snapshot, &row);
}

static void read_event(struct snapshot *snapshot, struct fields *fields) {
  struct event_row row = {.name = string_field(fields, "name")};
  row.count = count_field(fields, "count");
  row.sum = number_field(fields, "sum");
  row.min = number_field(fields, "min");
  row.max = number_field(fields, "max");
  if (snapshot)
    snapshot_add_event(snapshot, &row);
}

static void read_event_file(struct snapshot *snapshot, struct fields *fields) {
  struct event_file_row row = {string_field(fields, "path"), optional_count(fields, "inode")};
  if (snapshot)
    snapshot_add_event_file(snapshot, &row);
}

static void read_scope(struct snapshot *snapshot, struct fields *fields) {
  struct scope_row row = {.name = string_field(fields, "name")};
  row.metric = string_field(fields, "metric");
  row.unit = string_field(fields, "unit");
  row.calls = count_field(fields, "calls");
  row.accumulated = count_field(fields, "accumulated");
  row.flat = count_field(fields, "flat");
  row.symbol = optional_string(fields, "symbol", row.name);
  row.file = optional_string(fields, "file", "");
  row.line = optional_count(fields, "line");
  row.overhead = optional_count(fields, "overhead");
  row.unplaced_calls = optional_count(fields, "unplaced_calls");
  if (snapshot)
    fields->scopes[fields->index] = snapshot_add_scope(snapshot, &row);
}

static json_t *row_at(const struct fields *fields, const char *list, json_t *index) {
  return json_array_get(json_object_get(fields->report, list), (size_t)json_integer_value(index));
}

/* Each metric has a tree of its own. */
static bool shares_metric_with_parent(const struct fields *fields) {
  json_t *parent = row_at(fields, "paths", json_object_get(fields->object, "parent"));
  json_t *inner = row_at(fields, "scopes", json_object_get(fields->object, "scope"));
  json_t *outer = row_at(fields, "scopes", json_object_get(parent, "scope"));
  return json_equal(json_object_get(inner, "metric"), json_object_get(outer, "metric")) &&
         json_equal(json_object_get(inner, "unit"), json_object_get(outer, "unit"));
}

static void read_path(struct snapshot *snapshot, struct fields *fields) {
  uint64_t scope = count_field(fields, "scope");
  expect(fields, "scope", scope < fields->scope_count, "the index of a scope");
  bool is_root = json_is_null(json_object_get(fields->object, "parent"));
  uint64_t parent = is_root ? 0 : count_field(fields, "parent");
  expect(fields, "parent", is_root || parent < fields->index,
         "null or the index of an earlier path");
  expect(fields, "parent", is_root || shares_metric_with_parent(fields),
         "a path of the same metric");
  struct path_row row = {.calls = count_field(fields, "calls")};
  row.accumulated = count_field(fields, "accumulated");
  row.flat = count_field(fields, "flat");
  if (snapshot) {
    row.scope = fields->scopes[scope];
    row.parent = is_root ? NULL : fields->paths[parent];
    fields->paths[fields->index] = snapshot_add_path(snapshot, &row);
  }
}

static void read_loop(struct snapshot *snapshot, struct fields *fields) {
  struct loop_row row = {.function = string_field(fields, "function")};
  row.file = string_field(fields, "file");
  row.line = count_field(fields, "line");
  row.entries = count_field(fields, "entries");
  row.iterations = count_field(fields, "iterations");
  row.max = count_field(fields, "max");
  row.symbol = optional_string(fields, "symbol", row.function);
  row.ordinal = optional_count(fields, "ordinal");
  json_t *histogram = json_object_get(fields->object, "histogram");
  bool suits =
      !histogram || (json_is_array(histogram) && json_array_size(histogram) <= LOOP_BUCKETS);
  for (size_t i = 0; suits && i < json_array_size(histogram); i++) {
    json_t *runs = json_array_get(histogram, i);
    suits = json_is_integer(runs) && json_integer_value(runs) >= 0;
    row.histogram[i] = (uint64_t)json_integer_value(runs);
  }
  expect(fields, "histogram", suits, "a list of at most 65 counts");
  if (snapshot)
    snapshot_add_loop(snapshot, &row);
}

static const struct list {
  const char *key;
  void (*read_row)(struct snapshot *, struct fields *);
  bool optional;
} lists[] = {
    {"processes", read_process, false}, {"functions", read_function, false},
    {"counters", read_counter, false},  {"statistics", read_statistic, false},
    {"events", read_event, false},      {"scopes", read_scope, false},
    {"loops", read_loop, false},        {"event_files", read_event_file, true},
    {"paths", read_path, true},
};

static bool read_list(struct snapshot *snapshot, json_t *rows, const struct list *list,
                      struct fields *fields, const char *path) {
  if (!json_is_array(rows) && (rows || !list->optional)) {
    complain_of_input("%s: the report is corrupt: \"%s\" must be a list", path, list->key);
    return false;
  }
  for (fields->index = 0; fields->index < json_array_size(rows); fields->index++) {
    fields->object = json_array_get(rows, fields->index);
    list->read_row(snapshot, fields);
    if (fields->bad_key) {
      complain_of_input("%s: the report is corrupt: %s[%zu].%s must be %s", path, list->key,
                        fields->index, fields->bad_key, fields->expected);
      return false;
    }
  }
  return true;
}

static bool read_lists(struct snapshot *snapshot, json_t *report, const char *path) {
  struct fields fields = {.report = report,
                          .scope_count = json_array_size(json_object_get(report, "scopes"))};
  fields.scopes = allocate(fields.scope_count, sizeof *fields.scopes);
  fields.paths = allocate(json_array_size(json_object_get(report, "paths")), sizeof *fields.paths);
  bool all_read = true;
  for (size_t i = 0; all_read && i < sizeof lists / sizeof *lists; i++)
    all_read = read_list(snapshot, json_object_get(report, lists[i].key), &lists[i], &fields, path);
  free(fields.scopes);
  free(fields.paths);
  return all_read;
}

static bool check_format(json_t *report, const char *path) {
  const char *format = json_string_value(json_object_get(report, "format"));
  json_int_t version = json_integer_value(json_object_get(report, "version"));
  if (!format || strcmp(format, REPORT_FORMAT) != 0)
    complain_of_input("%s: not an instr report: \"format\" is not \"" REPORT_FORMAT "\"", path);
  else if (version < 1)
    complain_of_input("%s: the report is corrupt: \"version\" must be a whole number, 1 or more",
                      path);
  else if (version > REPORT_VERSION)
    complain_of_input("%s: the report has format version %lld, newer than this instr reads (%d)",
                      path, version, REPORT_VERSION);
  else
    return true;
  return false;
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

static json_t *parse(const char *path) {
  struct slow_work work = progress_start();
  FILE *file = fopen(path, "re");
  if (!file) {
    complain_of_input("%s: %s", path, strerror(errno));
    return NULL;
  }
  skip_byte_order_mark(file);
  json_error_t error;
  struct stat status = {0};
  fstat(fileno(file), &status);
  struct source source = {file, (uint64_t)status.st_size, .work = work};
  json_t *report = json_load_callback(read_more, &source, JSON_REJECT_DUPLICATES, &error);
  progress_finish(&source.work);
  bool cut_short = !report && json_error_code(&error) == json_error_premature_end_of_input;
  if (!report)
    complain_of_input("%s:%d: %s: %s", path, error.line,
                      cut_short ? "the report is truncated"
                                : "corrupt, or not a JSON report in UTF-8",
                      error.text);
  fclose(file);
  return report;
}

bool load_json_report(struct snapshot *snapshot, const char *path) {
  json_t *report = parse(path);
  bool loaded = report && check_format(report, path) && read_lists(NULL, report, path) &&
                read_lists(snapshot, report, path);
  json_decref(report);
  return loaded;
}
