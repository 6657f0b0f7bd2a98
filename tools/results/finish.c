/* Joins the sightings into one group for each bug. The result depends only on which runs there
   were, and not on their order, so the shards of a sweep add up to the whole. */
#include "results.h"

#include "base/keyed.h"
#include "shared/base/hash.h"

#include <stdlib.h>

static int run_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(((const struct group_run *)left)->position,
                         ((const struct group_run *)right)->position);
}

static void sort_runs(struct group *group) {
  qsort(group->runs, group->count, sizeof *group->runs, run_order);
  size_t count = 0;
  for (size_t i = 0; i < group->count; i++)
    if (!count || run_order(&group->runs[count - 1], &group->runs[i]))
      group->runs[count++] = group->runs[i];
  group->count = count;
}

static int example_order(const void *left, const void *right) {
  const struct group *a = left;
  const struct group *b = right;
  int order = run_order(&a->example.run, &b->example.run);
  order = order ? order : strcmp(a->place, b->place);
  return order ? order : strcmp(a->path, b->path);
}

static struct group **group_with(struct results *results, const char *key) {
  struct {
    uint64_t hash;
    struct group *group;
  } *row = keyed_row(&results->groups.by_key, hash_string(0, key), sizeof *row, &results->arena);
  return &row->group;
}

/* Where a leak is put depends on the failed call too, but one stack is one leak. */
static void take_sighting(struct results *results, const struct group *sighting) {
  struct groups *groups = &results->groups;
  struct group **place = group_with(results, sighting->place);
  struct group **path = *sighting->path ? group_with(results, sighting->path) : place;
  struct group *group = *path ? *path : *place;
  if (!group) {
    group = arena_allocate(&results->arena, sizeof *group);
    *group = (struct group){sighting->failure, sighting->place, .path = sighting->path};
    groups->items = make_room(groups->items, groups->count, sizeof group);
    groups->items[groups->count++] = group;
  }
  *path = group;
  *place = *place ? *place : group;
  add_missing(results, &group->ids, WORDS(sighting->distinct_id));
  group_take_in(results, group, sighting);
}

/* A call may be orderly in its test alone, and a finding in the whole command. */
static void drop_overruled_runs(struct results *results) {
  struct groups *groups = &results->groups;
  struct table found = {0};
  for (size_t i = 0; i < groups->count; i++)
    for (size_t j = 0; is_finding(groups->items[i]) && j < groups->items[i]->count; j++)
      keyed_add(&found, (uint64_t)groups->items[i]->runs[j].position, &results->arena);
  size_t kept = 0;
  for (size_t i = 0; i < groups->count; i++) {
    struct group *group = groups->items[i];
    size_t count = 0;
    for (size_t j = 0; j < group->count; j++)
      if (is_finding(group) || !keyed_find(&found, (uint64_t)group->runs[j].position))
        group->runs[count++] = group->runs[j];
    group->count = count;
    if (count)
      groups->items[kept++] = group;
  }
  groups->count = kept;
}

/* Leaks */

/* Both lists of runs are in order. */
static bool has_runs_of(const struct group *group, const struct group *other) {
  size_t found = 0;
  for (size_t i = 0; i < group->count && found < other->count; i++)
    found += group->runs[i].position == other->runs[found].position;
  return found == other->count;
}

/* One early return drops all the blocks that its function holds. In a loop, it may hold more in
   later turns. So a leak that comes only with another, and after all the same calls, is the same
   bug. */
static bool takes_in(const struct group *group, const struct group *other) {
  return is_any_leak(group) && has_failure(other, group->failure) &&
         group->calls.count == other->calls.count && has_runs_of(group, other);
}

/* Of two leaks in the same runs, the one that is allocated on the earlier line leads. */
static int leak_order(const void *left, const void *right) {
  const struct group *a = left;
  const struct group *b = right;
  struct stack ours = past_allocators(a->example.failure_stack);
  struct stack theirs = past_allocators(b->example.failure_stack);
  int order = COMPARE_NUMBERS(b->count, a->count);
  order = order ? order : COMPARE_NUMBERS(!ours.count, !theirs.count);
  if (!order && ours.count)
    order = strcmp(ours.frames->file, theirs.frames->file);
  if (!order && ours.count)
    order = COMPARE_NUMBERS(ours.frames->line, theirs.frames->line);
  return order ? order : example_order(a, b);
}

static void join_leaks(struct results *results) {
  struct groups *groups = &results->groups;
  sort_rows((void **)groups->items, groups->count, leak_order);
  size_t count = 0;
  for (size_t i = 0; i < groups->count; i++) {
    struct group *group = groups->items[i];
    size_t j = is_any_leak(group) ? 0 : count;
    while (j < count && !takes_in(groups->items[j], group))
      j++;
    if (j == count) {
      groups->items[count++] = group;
      continue;
    }
    struct group *leader = groups->items[j];
    leader->other_leaks = make_room(leader->other_leaks, leader->other_leak_count, sizeof group);
    leader->other_leaks[leader->other_leak_count++] = group;
    add_missing(results, &leader->ids, group->ids);
  }
  groups->count = count;
}

/* The baseline */

static int place_order(const void *left, const void *right) {
  return strcmp(((const struct group *)left)->place, ((const struct group *)right)->place);
}

/* An id leaves out folders, so a file that was copied gives two places the same one. The second
   gets another, or a baseline that knows one of the two would hide both. */
static void part_equal_ids(struct results *results) {
  struct groups *all = &results->sightings;
  struct table owners = {0};
  sort_rows((void **)all->items, all->count, place_order);
  for (size_t i = 0; i < all->count; i++) {
    struct group *sighting = all->items[i];
    uint64_t id = id_hash(sighting->ids.items[0]);
    for (;; id = hash_bytes(0, &id, sizeof id)) {
      struct {
        uint64_t id;
        const char *place;
      } *owner = keyed_row(&owners, id, sizeof *owner, &results->arena);
      owner->place = owner->place ? owner->place : sighting->place;
      if (strcmp(owner->place, sighting->place) == 0)
        break;
    }
    sighting->distinct_id = id_text(id, &results->arena);
  }
}

bool is_known_id(const struct results *results, const char *id) {
  for (size_t i = 0; i < results->known_count; i++)
    if (words_have(results->known[i].ids, id))
      return true;
  return false;
}

/* Whether this sweep would have found it, had it still been there. */
static bool has_looked_for(const struct results *results, const struct known_finding *known) {
  for (size_t i = 0; i < results->remarks.count; i++) {
    const struct remark *remark = results->remarks.rows[i];
    if (remark->leaves_untested && !remark->hits)
      return false;
  }
  bool has_all_sites = true;
  for (size_t i = 0; i < known->sites.count; i++) {
    if (keyed_find(&results->open_sites, id_hash(known->sites.items[i])))
      return false;
    has_all_sites &= keyed_find(&results->planned_sites, id_hash(known->sites.items[i])) != NULL;
  }
  /* The line of a site may have been edited. Then all of the same test must have been tried. */
  bool has_its_test = false;
  for (size_t i = 0; i < results->process_count; i++)
    has_its_test |= is_same_command(results->processes[i].command, known->command);
  return !results->shard_count && strcmp(results->scope, results->baseline_scope) == 0 &&
         (has_all_sites || (has_its_test && !results->open_sites.count));
}

static int known_order(const void *left, const void *right) {
  const struct known_finding *a = left;
  const struct known_finding *b = right;
  int order = strcmp(a->description, b->description);
  return order ? order : strcmp(a->ids.items[0], b->ids.items[0]);
}

static void compare_with_baseline(struct results *results) {
  if (results->known_count)
    qsort(results->known, results->known_count, sizeof *results->known, known_order);
  struct table seen = {0};
  for (size_t i = 0; i < results->groups.count; i++) {
    struct group *group = results->groups.items[i];
    group->is_known = is_finding(group);
    for (size_t j = 0; is_finding(group) && j < group->ids.count; j++) {
      group->is_known &= is_known_id(results, group->ids.items[j]);
      keyed_add(&seen, id_hash(group->ids.items[j]), &results->arena);
    }
  }
  for (size_t i = 0; i < results->known_count; i++) {
    struct known_finding *known = &results->known[i];
    size_t count = 0;
    for (size_t j = 0; j < known->ids.count; j++)
      count += keyed_find(&seen, id_hash(known->ids.items[j])) != NULL;
    known->state = count < known->ids.count && !has_looked_for(results, known) ? KNOWN_UNCHECKED
                   : count                                                     ? KNOWN_SEEN
                                                                               : KNOWN_GONE;
  }
}

/* The order of the report */

static int rank_of(const struct group *group) {
  return is_finding(group) ? 2 * group->is_known + is_any_leak(group)
                           : 4 + (strcmp(group->example.outcome, "ok") == 0);
}

static int worst_first(const void *left, const void *right) {
  int order = COMPARE_NUMBERS(rank_of(left), rank_of(right));
  return order ? order : example_order(left, right);
}

void results_finish(struct results *results) {
  struct groups *groups = &results->groups;
  part_equal_ids(results);
  sort_rows((void **)results->sightings.items, results->sightings.count, example_order);
  for (size_t i = 0; i < results->sightings.count; i++)
    take_sighting(results, results->sightings.items[i]);
  for (size_t i = 0; i < groups->count; i++) {
    sort_runs(groups->items[i]);
    words_sort(groups->items[i]->calls);
    words_sort(groups->items[i]->sites);
  }
  drop_overruled_runs(results);
  join_leaks(results);
  for (size_t i = 0; i < groups->count; i++)
    words_sort((struct words){groups->items[i]->ids.items + 1, groups->items[i]->ids.count - 1});
  compare_with_baseline(results);
  sort_rows((void **)groups->items, groups->count, worst_first);
  words_sort(results->left_files);
}
