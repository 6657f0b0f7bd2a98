/* Reads a sweep's JSON back. The texts stay in the parsed document, which lasts until exit. */
#include "results.h"

#include "base/files.h"
#include "base/keyed.h"
#include "load/load.h"
#include "shared/render/report.h"

#include <jansson.h>
#include <stdlib.h>
#include <sys/stat.h>

struct reading {
  const char *path;
  struct results *results;
  const char *old_project; /* whose paths are moved to the results' own */
};

static _Noreturn void refuse(const struct reading *reading, const char *key, const char *kind) {
  die("%s: the sweep's report is corrupt: \"%s\" must be %s", reading->path, key, kind);
}

/* A key that is missing, or null, is empty. */
static json_t *value_of(const struct reading *reading, const json_t *object, const char *key,
                        json_type type, const char *kind) {
  json_t *value = json_object_get(object, key);
  if (value && !json_is_null(value) && json_typeof(value) != type)
    refuse(reading, key, kind);
  return json_is_null(value) ? NULL : value;
}

static const char *text_or_null(const struct reading *reading, const json_t *object,
                                const char *key) {
  return json_string_value(value_of(reading, object, key, JSON_STRING, "a string"));
}

static const char *text_of(const struct reading *reading, const json_t *object, const char *key) {
  const char *text = text_or_null(reading, object, key);
  return text ? text : "";
}

static int64_t number_of(const struct reading *reading, const json_t *object, const char *key) {
  const int64_t largest = INT64_MAX / MOST_SHARDS;
  int64_t number =
      json_integer_value(value_of(reading, object, key, JSON_INTEGER, "a whole number"));
  if (number < 0 || number > largest)
    refuse(reading, key, "a count");
  return number;
}

static bool flag_of(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

static json_t *list_of(const struct reading *reading, const json_t *object, const char *key) {
  return value_of(reading, object, key, JSON_ARRAY, "a list");
}

#define FOR_EACH(item, list)                                                                       \
  for (size_t index_of_##item = 0; ((item) = json_array_get(list, index_of_##item));               \
       index_of_##item++)

static struct words words_of(const struct reading *reading, const json_t *object, const char *key) {
  struct words words = {0};
  const json_t *word;
  FOR_EACH(word, list_of(reading, object, key)) {
    if (!json_is_string(word))
      refuse(reading, key, "a list of strings");
    words_add(&words, json_string_value(word));
  }
  return words;
}

static struct stack stack_of(const struct reading *reading, const json_t *object, const char *key) {
  struct results *results = reading->results;
  const json_t *list = list_of(reading, object, key);
  struct stack stack = {.frames = allocate(json_array_size(list), sizeof *stack.frames)};
  const json_t *frame;
  FOR_EACH(frame, list) {
    const char *file = text_of(reading, frame, "file");
    const char *below = path_below(file, reading->old_project);
    stack.frames[stack.count++] = (struct frame){
        text_of(reading, frame, "function"),
        below == file ? file : ARENA_JOIN(&results->arena, results->project, "/", below),
        (int)number_of(reading, frame, "line"), flag_of(frame, "system"), .module = ""};
  }
  return stack;
}

/* Groups */

static struct words ids_of(const struct reading *reading, const json_t *object) {
  struct words ids = {0};
  words_add(&ids, text_of(reading, object, "id"));
  words_add_all(&ids, words_of(reading, object, "other_ids"));
  for (size_t i = 0; i < ids.count; i++)
    if (strcmp(id_text(id_hash(ids.items[i]), &reading->results->arena), ids.items[i]) != 0)
      refuse(reading, i ? "other_ids" : "id", "16 hexadecimal digits, as the sweep wrote it");
  return ids;
}

static struct example example_of(const struct reading *reading, const json_t *object) {
  struct example example = {.run.position = number_of(reading, object, "position"),
                            .is_joint = flag_of(object, "joint"),
                            .is_in_fork = flag_of(object, "in_fork"),
                            .outcome = text_of(reading, object, "outcome"),
                            .site = text_of(reading, object, "site"),
                            .call = text_of(reading, object, "call"),
                            .short_call = text_of(reading, object, "short_call"),
                            .command = words_of(reading, object, "command"),
                            .stack = stack_of(reading, object, "stack"),
                            .failure_stack = stack_of(reading, object, "failure_stack"),
                            .first_free = stack_of(reading, object, "first_free_stack"),
                            .failure_command = words_of(reading, object, "failure_command"),
                            .leaked_bytes = number_of(reading, object, "leaked_bytes"),
                            .difference = text_of(reading, object, "difference"),
                            .last_line = text_of(reading, object, "last_line"),
                            .spec = text_of(reading, object, "spec"),
                            .replay = text_of(reading, object, "replay"),
                            .gdb = text_of(reading, object, "gdb"),
                            .kept_output = text_or_null(reading, object, "output")};
  const json_t *thread;
  FOR_EACH(thread, list_of(reading, object, "other_threads")) {
    example.threads = make_room(example.threads, example.thread_count, sizeof *example.threads);
    example.threads[example.thread_count++] = (struct thread_stack){
        words_of(reading, thread, "command"), stack_of(reading, thread, "stack")};
  }
  return example;
}

static void read_runs(const struct reading *reading, const json_t *object, struct group *group) {
  const json_t *hit;
  FOR_EACH(hit, list_of(reading, object, "hits")) {
    struct group_run run = {
        json_integer_value(json_array_get(list_of(reading, object, "positions"), index_of_hit)),
        json_integer_value(hit),
        json_integer_value(
            json_array_get(list_of(reading, object, "hit_processes"), index_of_hit))};
    group_add_run(group, run);
    if (run.position == group->example.run.position)
      group->example.run = run;
  }
}

static struct group *group_of(const struct reading *reading, const json_t *object) {
  struct arena *arena = &reading->results->arena;
  struct group *group = arena_allocate(arena, sizeof *group);
  *group = (struct group){text_of(reading, object, "failure"),
                          text_of(reading, object, "place"),
                          text_of(reading, object, "path"),
                          ids_of(reading, object),
                          .is_known = flag_of(object, "known"),
                          .calls = words_of(reading, object, "calls"),
                          .sites = words_of(reading, object, "site_ids"),
                          .example = example_of(reading, object)};
  read_runs(reading, object, group);
  const json_t *leak;
  FOR_EACH(leak, list_of(reading, object, "other_leaks")) {
    struct group *other = arena_allocate(arena, sizeof *other);
    other->example.leaked_bytes = number_of(reading, leak, "leaked_bytes");
    other->example.failure_stack = stack_of(reading, leak, "stack");
    group->other_leaks = make_room(group->other_leaks, group->other_leak_count, sizeof other);
    group->other_leaks[group->other_leak_count++] = other;
  }
  return group;
}

static void read_groups(const struct reading *reading, const json_t *object, const char *key,
                        struct groups *groups) {
  const json_t *item;
  if (!list_of(reading, object, key))
    refuse(reading, key, "a list");
  FOR_EACH(item, list_of(reading, object, key)) {
    groups->items = make_room(groups->items, groups->count, sizeof(struct group *));
    groups->items[groups->count++] = group_of(reading, item);
  }
}

static void add_known(struct results *results, struct known_finding known) {
  results->known = make_room(results->known, results->known_count, sizeof known);
  results->known[results->known_count++] = known;
}

static void read_known(const struct reading *reading, const json_t *object, const char *key,
                       enum known_state state) {
  const json_t *item;
  FOR_EACH(item, list_of(reading, object, key))
  add_known(reading->results,
            (struct known_finding){ids_of(reading, item), text_of(reading, item, "failure"),
                                   text_of(reading, item, "description"),
                                   words_of(reading, item, "site_ids"),
                                   words_of(reading, item, "command"), state});
}

/* The rest of the report */

/* `warnings` has every remark, in order, and `untested` the details of some. */
static void read_remarks(const struct reading *reading, const json_t *report) {
  struct words warnings = words_of(reading, report, "warnings");
  size_t next = 0;
  const json_t *gap;
  FOR_EACH(gap, list_of(reading, report, "untested")) {
    struct remark remark = {text_of(reading, gap, "reason"),
                            .hits = number_of(reading, gap, "hits"),
                            .command = words_of(reading, gap, "command")};
    char *text = describe_remark(&remark);
    while (next < warnings.count && strcmp(warnings.items[next++], text) != 0)
      add_remark(reading->results, warnings.items[next - 1]);
    add_untested(reading->results, remark.text, remark.command, remark.hits);
    free(remark.command.items);
    free(text);
  }
  while (next < warnings.count)
    add_remark(reading->results, warnings.items[next++]);
  free(warnings.items);
}

static void read_keys(const struct reading *reading, const json_t *object, const char *name,
                      struct table *keys) {
  struct words ids = words_of(reading, object, name);
  for (size_t i = 0; i < ids.count; i++)
    keyed_add(keys, id_hash(ids.items[i]), &reading->results->arena);
  free(ids.items);
}

static void read_shard(const struct reading *reading, const json_t *shard) {
  struct results *results = reading->results;
  results->shard_count = number_of(reading, shard, "of");
  results->plan = id_hash(text_of(reading, shard, "plan"));
  const json_t *number;
  FOR_EACH(number, list_of(reading, shard, "numbers")) {
    if (json_integer_value(number) < 1 || json_integer_value(number) > results->shard_count)
      refuse(reading, "numbers", "from 1 to \"of\"");
    keyed_add(&results->shards, (uint64_t)json_integer_value(number), &results->arena);
  }
  if (!results->shards.count || results->shard_count > MOST_SHARDS)
    refuse(reading, "shard", "as the sweep wrote it");
  for (int kind = 0; kind < COVERAGE_KINDS; kind++)
    read_keys(reading, shard, coverage_keys[kind], &results->coverage[kind].keys);
  read_keys(reading, shard, "planned_sites", &results->planned_sites);
  read_keys(reading, shard, "open_sites", &results->open_sites);
  read_known(reading, shard, "seen", KNOWN_SEEN);
  read_groups(reading, shard, "groups", &results->sightings);
}

static void read_figures(const struct reading *reading, const json_t *report) {
  struct results *results = reading->results;
#define READ_COUNT(name) results->name = number_of(reading, report, #name);
#define READ_FLAG(name) results->name = flag_of(report, #name);
  READ_COUNT(total)
  COUNTS_OF_RUNS(READ_COUNT)
  FLAGS_OF_RESULTS(READ_FLAG)
  results->stopped_by = text_or_null(reading, report, "stopped_by");
  for (int kind = 0; kind < COVERAGE_KINDS; kind++) {
    const json_t *coverage = json_object_get(report, coverage_keys[kind]);
    results->coverage[kind].total = number_of(reading, coverage, "total");
    results->coverage[kind].tried = number_of(reading, coverage, "tried");
  }
}

static json_t *open_report(const char *path) {
  struct stat status = {0};
  if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size)
    die("%s is empty; a sweep may have been killed, or the shell has emptied it for a `>`", path);
  json_t *report;
  char *fault = parse_json_file(&report, path, false);
  if (fault)
    die("%s", fault);
  const char *format = json_string_value(json_object_get(report, "format"));
  json_int_t version = json_integer_value(json_object_get(report, "version"));
  if (!format && json_object_get(report, "groups"))
    die("%s is from an instr whose findings had no ids; sweep again with --format=json", path);
  if (!format || strcmp(format, SWEEP_FORMAT) != 0)
    die("%s is not what `instr sweep --format=json` prints", path);
  if (version > SWEEP_VERSION)
    die("%s has format version %lld, newer than this instr reads (%d)", path, version,
        SWEEP_VERSION);
  return report;
}

/* A run's JSON may be very large, so only the start is looked at. */
bool is_sweep_json(const char *path) {
  struct stat status = {0};
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return false;
  struct span start = read_file_start(path, 1);
  bool is_sweep = !contains(start, "\"" REPORT_FORMAT "\"") &&
                  (contains(start, "\"" SWEEP_FORMAT "\"") || contains(start, "\"groups\":"));
  free((char *)start.begin);
  return is_sweep;
}

void results_load(struct results *results, const char *path, const char *project) {
  const json_t *report = open_report(path);
  struct reading reading = {path, results, NULL};
  reading.old_project = text_of(&reading, report, "project");
  results->project = project ? project : reading.old_project;
  results->counter = text_of(&reading, report, "counter");
  results->scope = text_of(&reading, report, "scope");
  results->command = words_of(&reading, report, "command");
  results->baseline_scope = text_or_null(&reading, report, "baseline_scope");
  results->left_files = words_of(&reading, report, "left_files");
  read_figures(&reading, report);
  read_groups(&reading, report, "groups", &results->groups);
  read_groups(&reading, report, "clean_run", &results->clean_groups);
  read_known(&reading, report, "gone", KNOWN_GONE);
  read_known(&reading, report, "unchecked", KNOWN_UNCHECKED);
  read_remarks(&reading, report);
  if (flag_of(report, "complete") != is_complete(results))
    refuse(&reading, "complete", "true only if \"untested\" is empty");
  const json_t *process;
  FOR_EACH(process, list_of(&reading, report, "processes")) {
    results->processes =
        make_room(results->processes, results->process_count, sizeof *results->processes);
    results->processes[results->process_count++] = (struct swept_process){
        text_of(&reading, process, "program"), words_of(&reading, process, "command"),
        number_of(&reading, process, "hits"),
        text_or_null(&reading, process, "needs_whole_command")};
  }
  const json_t *shard = value_of(&reading, report, "shard", JSON_OBJECT, "an object");
  if (shard)
    read_shard(&reading, shard);
}

/* What that sweep could not look for is still known, so a baseline can be renewed from a sweep that
 * stopped early. */
void results_load_baseline(struct results *results, const char *path) {
  const json_t *report = open_report(path);
  struct reading reading = {path, results, NULL};
  struct groups groups = {0};
  read_groups(&reading, report, "groups", &groups);
  for (size_t i = 0; i < groups.count; i++) {
    const struct group *group = groups.items[i];
    if (is_finding(group))
      add_known(results,
                (struct known_finding){group->ids, group->failure, describe_failure(group),
                                       group->sites, group->example.command, KNOWN_UNCHECKED});
  }
  free(groups.items);
  read_known(&reading, report, "unchecked", KNOWN_UNCHECKED);
  results->baseline_scope = text_of(&reading, report, "scope");
}
