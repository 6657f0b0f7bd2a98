/* Reads a JSON report back into a snapshot. */
#include "cli.h"
#include "load.h"
#include "report/report.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

/* One object of a list. The first fault in it is kept. */
struct fields {
  json_t *object;
  const char *bad_key;
  const char *expected;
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

/* Each of these runs twice: with a NULL snapshot to check, then to add. */

static void read_process(struct snapshot *snapshot, struct fields *fields) {
  struct process_row row = {.program = string_field(fields, "program")};
  row.host = string_field(fields, "host");
  row.pid = count_field(fields, "pid");
  row.finished = boolean_field(fields, "finished");
  row.complete = !has(fields, "complete") || boolean_field(fields, "complete");
  row.started = has(fields, "started_us") ? count_field(fields, "started_us") : 0;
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

static const struct {
  const char *key;
  void (*read_row)(struct snapshot *, struct fields *);
} lists[] = {
    {"processes", read_process},
    {"functions", read_function},
    {"counters", read_counter},
};

static bool read_lists(struct snapshot *snapshot, json_t *report, const char *path) {
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
    json_t *list = json_object_get(report, lists[i].key);
    if (!json_is_array(list)) {
      complain("%s: the report is corrupt: \"%s\" must be a list", path, lists[i].key);
      return false;
    }
    for (size_t j = 0; j < json_array_size(list); j++) {
      struct fields fields = {.object = json_array_get(list, j)};
      lists[i].read_row(snapshot, &fields);
      if (fields.bad_key) {
        complain("%s: the report is corrupt: %s[%zu].%s must be %s", path, lists[i].key, j,
                 fields.bad_key, fields.expected);
        return false;
      }
    }
  }
  return true;
}

static bool check_format(json_t *report, const char *path) {
  const char *format = json_string_value(json_object_get(report, "format"));
  json_int_t version = json_integer_value(json_object_get(report, "version"));
  if (!format || strcmp(format, REPORT_FORMAT) != 0)
    complain("%s: not an instr report: \"format\" is not \"" REPORT_FORMAT "\"", path);
  else if (version < 1)
    complain("%s: the report is corrupt: \"version\" must be a whole number, 1 or more", path);
  else if (version > REPORT_VERSION)
    complain("%s: the report has format version %lld, newer than this instr reads (%d)", path,
             version, REPORT_VERSION);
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

static json_t *parse(const char *path) {
  FILE *file = fopen(path, "re");
  if (!file) {
    complain("%s: %s", path, strerror(errno));
    return NULL;
  }
  skip_byte_order_mark(file);
  json_error_t error;
  json_t *report = json_loadf(file, JSON_REJECT_DUPLICATES, &error);
  bool cut_short = !report && json_error_code(&error) == json_error_premature_end_of_input;
  if (!report)
    complain("%s:%d: %s: %s", path, error.line,
             cut_short ? "the report is truncated" : "corrupt, or not a JSON report in UTF-8",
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
