/* Adds to the results, and answers questions about them. */
#include "results.h"

#include "base/keyed.h"
#include "shared/base/hash.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_COMMAND = 100 };

const char *id_text(uint64_t hash, struct arena *arena) {
  return arena_format(arena, "%016" PRIx64, hash);
}

uint64_t id_hash(const char *id) { return strtoull(id, NULL, 16); }

/* Remarks */

static int text_order(const void *left, const void *right) {
  return strcmp(((const struct remark *)left)->text, ((const struct remark *)right)->text);
}

struct remark *add_remark(struct results *results, const char *text) {
  uint64_t hash = hash_string(0, text);
  struct remark *remark =
      table_find(&results->remarks, hash, &(struct remark){.text = text}, text_order);
  return remark ? remark
                : table_add(&results->remarks, &results->arena, hash,
                            &(struct remark){.text = arena_string(&results->arena, text)},
                            sizeof *remark);
}

struct remark *add_untested(struct results *results, const char *reason, struct words command,
                            int64_t hits) {
  struct remark *remark = add_remark(results, reason);
  if (!remark->leaves_untested || (hits && !remark->hits))
    remark->command = words_copy(command, &results->arena);
  remark->leaves_untested = true;
  remark->hits += hits;
  return remark;
}

char *describe_remark(const struct remark *remark) {
  if (!remark->hits)
    return format_text("%s", remark->text);
  char *command = command_text(remark->command);
  char *text =
      format_text("%" PRId64 " hit%s untested, %sin %.*s: %s", remark->hits,
                  remark->hits == 1 ? " is" : "s are", remark->hits == 1 ? "" : "the first ",
                  LONGEST_COMMAND, command, remark->text);
  free(command);
  return text;
}

/* The verdict */

bool is_complete(const struct results *results) {
  for (size_t i = 0; i < results->remarks.count; i++)
    if (((const struct remark *)results->remarks.rows[i])->leaves_untested)
      return false;
  return true;
}

void cover(struct results *results, int kind, uint64_t key) {
  results->coverage[kind].tried += keyed_add(&results->coverage[kind].keys, key, &results->arena);
}

enum status status_of_sweep(const struct results *results) {
  bool has_new = results->clean_run_fails;
  for (size_t i = 0; i < results->groups.count; i++)
    has_new |= is_finding(results->groups.items[i]) && !results->groups.items[i]->is_known;
  return has_new ? STATUS_FOUND : is_complete(results) ? STATUS_DONE : STATUS_INCOMPLETE;
}

char *describe_coverage(const struct results *results) {
  const struct coverage *coverage = results->coverage;
  return format_text("Covered %" PRId64 " of %" PRId64 " sites, %" PRId64 " of %" PRId64
                     " stacks of %d frames and %" PRId64 " of %" PRId64 " whole stacks",
                     coverage[SITES].tried, coverage[SITES].total, coverage[SHORT_STACKS].tried,
                     coverage[SHORT_STACKS].total, SHORT_STACK, coverage[STACKS].tried,
                     coverage[STACKS].total);
}

char *describe_verdict(const struct results *results) {
  size_t counts[2] = {0};
  for (size_t i = 0; i < results->groups.count; i++)
    counts[results->groups.items[i]->is_known] += is_finding(results->groups.items[i]);
  const char *ending = is_complete(results) ? "" : " The sweep is incomplete.";
  const char *plural = counts[0] == 1 ? "" : "s";
  return results->baseline_scope ? format_text("%zu new finding%s, and %zu known.%s", counts[0],
                                               plural, counts[1], ending)
                                 : format_text("%zu finding%s.%s", counts[0], plural, ending);
}

void write_results(struct sink *sink, const struct results *results, enum results_format format) {
  (format == RESULTS_SARIF  ? write_results_sarif
   : format == RESULTS_JSON ? write_results_json
                            : write_results_text)(sink, results);
}

/* Groups */

struct group *sighting_like(struct results *results, struct groups *groups,
                            const struct group *model) {
  struct arena *arena = &results->arena;
  struct {
    uint64_t key;
    struct group group;
  } *row = keyed_row(&groups->by_key, hash_string(hash_string(0, model->place), model->path),
                     sizeof *row, arena);
  struct group *group = &row->group;
  if (group->place)
    return group;
  group->failure = arena_string(arena, model->failure);
  group->place = arena_string(arena, model->place);
  group->path = arena_string(arena, model->path);
  words_add(&group->ids, arena_string(arena, model->ids.items[0]));
  groups->items = make_room(groups->items, groups->count, sizeof group);
  return groups->items[groups->count++] = group;
}

void group_add_run(struct group *group, struct group_run run) {
  group->runs = make_room(group->runs, group->count, sizeof run);
  group->runs[group->count++] = run;
}

void add_missing(struct results *results, struct words *list, struct words more) {
  for (size_t i = 0; i < more.count; i++)
    if (!words_have(*list, more.items[i]))
      words_add(list, arena_string(&results->arena, more.items[i]));
}

void group_take_in(struct results *results, struct group *group, const struct group *other) {
  if (is_better_example(&other->example, group))
    group->example = other->example;
  for (size_t i = 0; i < other->count; i++)
    group_add_run(group, other->runs[i]);
  add_missing(results, &group->calls, other->calls);
  add_missing(results, &group->sites, other->sites);
  add_missing(results, &group->ids, (struct words){other->ids.items + 1, other->ids.count - 1});
}

bool is_same_command(struct words a, struct words b) {
  bool is_same = a.count == b.count;
  for (size_t i = 0; is_same && i < a.count; i++)
    is_same = strcmp(basename(a.items[i]), basename(b.items[i])) == 0;
  return is_same;
}

bool is_better_example(const struct example *example, const struct group *group) {
  if (!group->example.outcome)
    return true;
  int order = COMPARE_NUMBERS(!example->is_joint, !group->example.is_joint);
  return order ? order < 0 : example->run.position < group->example.run.position;
}

/* A leak never changes a run's status, though it does change its replay's. */
bool is_hidden(const struct group *group) {
  return is_finding(group) && !has_failure(group, "leak") &&
         strcmp(group->example.outcome, "ok") == 0;
}

char *describe_failure(const struct group *group) {
  const struct example *example = &group->example;
  bool leaks = has_failure(group, "leak");
  struct stack stack = own_frames(example->failure_stack);
  char *place = describe_stack(leaks ? past_allocators(stack) : stack, 1);
  char *text = format_text("%s%s%s%s%s", group->failure,
                           !*place                               ? ""
                           : leaks                               ? " of a block from "
                           : has_failure(group, DESCRIPTOR_LEAK) ? ", opened in "
                                                                 : " in ",
                           place, *example->call ? ", when this failed: " : "", example->call);
  free(place);
  return text;
}
