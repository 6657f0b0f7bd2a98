/* The report of a sweep as JSON. load.c reads it back. */
#include "results.h"

#include <stdlib.h>

const char *const coverage_keys[COVERAGE_KINDS] = {"sites", "short_stacks", "stacks"};

/* Frees `text`. */
static void json_made_text(struct json *object, const char *key, char *text) {
  json_text(object, key, text);
  free(text);
}

static void write_ids(struct json *object, struct words ids) {
  json_text(object, "id", ids.items[0]);
  json_words(object, "other_ids", (struct words){ids.items + 1, ids.count - 1});
}

static void write_json_failure(struct json *object, const struct group *group) {
  const struct example *example = &group->example;
  write_ids(object, group->ids);
  json_text_or_null(object, "failure", group->failure);
  json_stack(object, "failure_stack", example->failure_stack);
  json_words(object, "failure_command", example->failure_command);
  json_text(object, "last_line", example->last_line);
  if (*example->difference)
    json_text(object, "difference", example->difference);
  if (example->leaked_bytes)
    json_whole(object, "leaked_bytes", example->leaked_bytes);
  if (example->first_free.count)
    json_stack(object, "first_free_stack", example->first_free);
  struct json leaks = JSON_LIST(json_item(object, "other_leaks"));
  for (size_t i = 0; i < group->other_leak_count; i++) {
    struct json leak = JSON_OBJECT(json_item(&leaks, NULL));
    json_whole(&leak, "leaked_bytes", group->other_leaks[i]->example.leaked_bytes);
    json_stack(&leak, "stack", group->other_leaks[i]->example.failure_stack);
    json_end(&leak);
  }
  json_end(&leaks);
  struct json threads = JSON_LIST(json_item(object, "other_threads"));
  for (size_t i = 0; i < example->thread_count; i++) {
    struct json thread = JSON_OBJECT(json_item(&threads, NULL));
    json_words(&thread, "command", example->threads[i].command);
    json_stack(&thread, "stack", example->threads[i].stack);
    json_end(&thread);
  }
  json_end(&threads);
}

/* For each run, its position, and which of the processes it was in. */
static void write_runs(struct json *object, const struct group *group) {
  static const char *const keys[] = {"hits", "positions", "hit_processes"};
  for (size_t key = 0; key < sizeof keys / sizeof *keys; key++) {
    struct json list = JSON_LIST(json_item(object, keys[key]));
    for (const struct group_run *run = group->runs; run < group->runs + group->count; run++)
      json_whole(&list, NULL, (int64_t[]){run->hit, run->position, run->process}[key]);
    json_end(&list);
  }
}

static void write_groups(struct json *parent, const struct groups *groups, bool are_sightings) {
  struct json list = JSON_LINES(json_item(parent, "groups"));
  for (size_t i = 0; i < groups->count; i++) {
    const struct group *group = groups->items[i];
    const struct example *example = &group->example;
    struct json object = JSON_OBJECT(json_item(&list, NULL));
    json_text(&object, "outcome", example->outcome);
    json_text(&object, "site", example->site);
    json_words(&object, "site_ids", group->sites);
    write_runs(&object, group);
    json_whole(&object, "position", example->run.position);
    json_text(&object, "spec", example->spec);
    json_flag(&object, "finding", is_finding(group));
    json_flag(&object, "known", group->is_known);
    write_json_failure(&object, group);
    json_stack(&object, "stack", example->stack);
    json_text(&object, "call", example->call);
    json_text(&object, "short_call", example->short_call);
    json_words(&object, "calls", group->calls);
    json_words(&object, "command", example->command);
    json_flag(&object, "in_fork", example->is_in_fork);
    json_text(&object, "replay", example->replay);
    json_flag(&object, "hidden", is_hidden(group));
    json_text(&object, "gdb", example->gdb);
    json_text_or_null(&object, "output", example->kept_output);
    if (are_sightings) {
      json_text(&object, "place", group->place);
      json_text(&object, "path", group->path);
      json_flag(&object, "joint", example->is_joint);
    }
    json_end(&object);
  }
  json_end(&list);
}

static void write_remarks(struct json *object, const struct results *results) {
  struct remark *const *remarks = (struct remark *const *)results->remarks.rows;
  struct json list = JSON_LIST(json_item(object, "warnings"));
  for (size_t i = 0; i < results->remarks.count; i++)
    json_made_text(&list, NULL, describe_remark(remarks[i]));
  json_end(&list);
  list = JSON_LIST(json_item(object, "untested"));
  for (size_t i = 0; i < results->remarks.count; i++) {
    if (!remarks[i]->leaves_untested)
      continue;
    struct json gap = JSON_OBJECT(json_item(&list, NULL));
    json_text(&gap, "reason", remarks[i]->text);
    json_whole(&gap, "hits", remarks[i]->hits);
    json_words(&gap, "command", remarks[i]->command);
    json_end(&gap);
  }
  json_end(&list);
}

static void write_known(struct json *parent, const char *key, const struct results *results,
                        enum known_state state) {
  struct json list = JSON_LIST(json_item(parent, key));
  for (size_t i = 0; i < results->known_count; i++) {
    const struct known_finding *known = &results->known[i];
    if (known->state != state)
      continue;
    struct json object = JSON_OBJECT(json_item(&list, NULL));
    write_ids(&object, known->ids);
    json_text(&object, "failure", known->failure);
    json_text(&object, "description", known->description);
    json_words(&object, "site_ids", known->sites);
    json_words(&object, "command", known->command);
    json_end(&object);
  }
  json_end(&list);
}

static void write_keys(struct json *object, const char *name, const struct table *keys) {
  struct arena scratch = {0};
  struct json list = JSON_LIST(json_item(object, name));
  for (size_t i = 0; i < keys->count; i++)
    json_text(&list, NULL, id_text(*(uint64_t *)keys->rows[i], &scratch));
  json_end(&list);
  arena_free(&scratch);
}

/* What `instr merge` needs, beyond the report. */
static void write_shard(struct json *parent, const struct results *results) {
  struct arena scratch = {0};
  struct json object = JSON_OBJECT(json_item(parent, "shard"));
  struct json list = JSON_LIST(json_item(&object, "numbers"));
  for (size_t i = 0; i < results->shards.count; i++)
    json_whole(&list, NULL, *(int64_t *)results->shards.rows[i]);
  json_end(&list);
  json_whole(&object, "of", results->shard_count);
  json_text(&object, "plan", id_text(results->plan, &scratch));
  for (int kind = 0; kind < COVERAGE_KINDS; kind++)
    write_keys(&object, coverage_keys[kind], &results->coverage[kind].keys);
  write_keys(&object, "planned_sites", &results->planned_sites);
  write_keys(&object, "open_sites", &results->open_sites);
  write_known(&object, "seen", results, KNOWN_SEEN);
  write_groups(&object, &results->sightings, true);
  json_end(&object);
  arena_free(&scratch);
}

static void write_figures(struct json *object, const struct results *results) {
#define WRITE_COUNT(name) json_whole(object, #name, results->name);
#define WRITE_FLAG(name) json_flag(object, #name, results->name);
  json_whole(object, "total", results->total);
  COUNTS_OF_RUNS(WRITE_COUNT)
  FLAGS_OF_RESULTS(WRITE_FLAG)
  json_flag(object, "complete", is_complete(results));
  json_text_or_null(object, "stopped_by", results->stopped_by);
  for (int kind = 0; kind < COVERAGE_KINDS; kind++) {
    struct json coverage = JSON_OBJECT(json_item(object, coverage_keys[kind]));
    json_whole(&coverage, "total", results->coverage[kind].total);
    json_whole(&coverage, "tried", results->coverage[kind].tried);
    json_end(&coverage);
  }
}

void write_results_json(struct sink *sink, const struct results *results) {
  struct json object = JSON_OBJECT(sink);
  json_text(&object, "format", SWEEP_FORMAT);
  json_whole(&object, "version", SWEEP_VERSION);
  json_text(&object, "counter", results->counter);
  json_text(&object, "scope", results->scope);
  json_words(&object, "command", results->command);
  json_text(&object, "project", results->project);
  write_figures(&object, results);
  write_groups(&object, &results->groups, false);
  struct json list = JSON_LIST(json_item(&object, "clean_run"));
  for (size_t i = 0; i < results->clean_groups.count; i++) {
    struct json failure = JSON_OBJECT(json_item(&list, NULL));
    write_json_failure(&failure, results->clean_groups.items[i]);
    json_end(&failure);
  }
  json_end(&list);
  list = JSON_LIST(json_item(&object, "processes"));
  for (size_t i = 0; i < results->process_count; i++) {
    struct json row = JSON_OBJECT(json_item(&list, NULL));
    json_words(&row, "command", results->processes[i].command);
    json_whole(&row, "hits", results->processes[i].hits);
    json_text(&row, "program", results->processes[i].program);
    json_text_or_null(&row, "needs_whole_command", results->processes[i].why_not_alone);
    json_end(&row);
  }
  json_end(&list);
  json_text_or_null(&object, "baseline_scope", results->baseline_scope);
  write_known(&object, "gone", results, KNOWN_GONE);
  write_known(&object, "unchecked", results, KNOWN_UNCHECKED);
  json_words(&object, "left_files", results->left_files);
  write_remarks(&object, results);
  if (results->shard_count)
    write_shard(&object, results);
  json_end(&object);
  sink_text(sink, "\n");
}
