/* Joins the shards of one sweep. */
#include "results.h"

#include "base/keyed.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_MISSING_SHOWN = 10 };

#define MISSING_SHARDS "the merge lacks shard "

struct loaded {
  const char *path;
  struct results results;
};

static uint64_t key_at(const struct table *table, size_t position) {
  return *(uint64_t *)table->rows[position];
}

static int shard_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(key_at(&((const struct loaded *)left)->results.shards, 0),
                         key_at(&((const struct loaded *)right)->results.shards, 0));
}

static uint64_t hash_of_baseline(const struct results *results) {
  uint64_t hash = results->baseline_scope != NULL;
  for (size_t i = 0; i < results->known_count; i++)
    hash += id_hash(results->known[i].ids.items[0]);
  return hash;
}

static void check_belongs(const struct loaded *first, const struct loaded *shard) {
  const struct results *a = &first->results;
  const struct results *b = &shard->results;
  const char *difference = a->shard_count != b->shard_count             ? "another number of shards"
                           : strcmp(a->scope, b->scope) != 0            ? "other options"
                           : hash_of_baseline(a) != hash_of_baseline(b) ? "another baseline"
                           : a->plan != b->plan && !is_same_command(a->command, b->command)
                               ? "another command"
                               : NULL;
  if (difference)
    die("%s is not of the same sweep as %s: it had %s", shard->path, first->path, difference);
}

static void add_groups(struct results *results, struct groups *groups, const struct groups *more) {
  for (size_t i = 0; i < more->count; i++) {
    struct group model = *more->items[i];
    /* What is wrong in the clean run has no place, and each shard has seen it. */
    model.place = *model.place ? model.place : model.ids.items[0];
    group_take_in(results, sighting_like(results, groups, &model), &model);
  }
}

static void add_remarks(struct results *results, const struct table *remarks) {
  for (size_t i = 0; i < remarks->count; i++) {
    const struct remark *remark = remarks->rows[i];
    if (!remark->leaves_untested)
      add_remark(results, remark->text);
    else if (!has_prefix(remark->text, MISSING_SHARDS))
      add_untested(results, remark->text, remark->command, remark->hits);
  }
}

static void add_keys(struct results *results, struct table *keys, const struct table *more) {
  for (size_t i = 0; i < more->count; i++)
    keyed_add(keys, key_at(more, i), &results->arena);
}

static void add_shard(struct results *results, const struct loaded *loaded) {
  const struct results *shard = &loaded->results;
  for (size_t i = 0; i < shard->shards.count; i++)
    if (!keyed_add(&results->shards, key_at(&shard->shards, i), &results->arena))
      die("shard %" PRIu64 "/%" PRId64 " is given twice, the second time in %s",
          key_at(&shard->shards, i), shard->shard_count, loaded->path);
#define ADD_COUNT(name) results->name += shard->name;
#define ADD_FLAG(name) results->name |= shard->name;
  COUNTS_OF_RUNS(ADD_COUNT)
  FLAGS_OF_RESULTS(ADD_FLAG)
  results->stopped_by = results->stopped_by ? results->stopped_by : shard->stopped_by;
  for (int kind = 0; kind < COVERAGE_KINDS; kind++) {
    struct coverage *coverage = &results->coverage[kind];
    for (size_t i = 0; i < shard->coverage[kind].keys.count; i++)
      cover(results, kind, key_at(&shard->coverage[kind].keys, i));
    /* If the command varies, some shards have seen stacks that others have not. */
    int64_t total = shard->coverage[kind].total;
    total = coverage->tried > total ? coverage->tried : total;
    coverage->total = total > coverage->total ? total : coverage->total;
  }
  add_keys(results, &results->open_sites, &shard->open_sites);
  add_keys(results, &results->planned_sites, &shard->planned_sites);
  for (size_t i = 0;
       shard->plan == results->plan && i < results->process_count && i < shard->process_count; i++)
    if (!results->processes[i].why_not_alone)
      results->processes[i].why_not_alone = shard->processes[i].why_not_alone;
  add_groups(results, &results->sightings, &shard->sightings);
  add_groups(results, &results->clean_groups, &shard->clean_groups);
  add_remarks(results, &shard->remarks);
  add_missing(results, &results->left_files, shard->left_files);
  if (shard->plan != results->plan)
    add_untested(results,
                 "the shards saw different calls in their clean runs, so some calls may have been "
                 "left to each other; give them all the same build and environment",
                 results->command, 0);
}

static void note_missing_shards(struct results *results) {
  struct text text;
  fputs(MISSING_SHARDS, text_open(&text));
  int64_t missing = 0;
  for (int64_t number = 1; number <= results->shard_count; number++)
    if (!keyed_find(&results->shards, (uint64_t)number) && missing++ < MOST_MISSING_SHOWN)
      fprintf(text.stream, "%s%" PRId64 "/%" PRId64, missing > 1 ? ", " : "", number,
              results->shard_count);
  if (missing > MOST_MISSING_SHOWN)
    fprintf(text.stream, " and %" PRId64 " more", missing - MOST_MISSING_SHOWN);
  fputs("; sweep what is missing, and merge again", text.stream);
  text_close(&text);
  if (missing)
    add_untested(results, text.string, results->command, 0);
  else
    results->shard_count = 0;
  free(text.string);
}

void results_merge(struct results *results, char **paths, size_t count) {
  static struct loaded *all;
  all = allocate(count, sizeof *all);
  for (size_t i = 0; i < count; i++) {
    all[i].path = paths[i];
    results_load(&all[i].results, paths[i], all[0].results.project);
    if (!all[i].results.shard_count && count > 1)
      die("%s is a whole sweep; only the shards of one can be joined", paths[i]);
  }
  const struct results *first = &all[0].results;
  if (!first->shard_count) {
    *results = *first;
    return;
  }
  qsort(all, count, sizeof *all, shard_order);
  *results = (struct results){.counter = first->counter,
                              .scope = first->scope,
                              .command = first->command,
                              .project = first->project,
                              .total = first->total,
                              .processes = first->processes,
                              .process_count = first->process_count,
                              .baseline_scope = first->baseline_scope,
                              .known = first->known,
                              .known_count = first->known_count,
                              .shard_count = first->shard_count,
                              .plan = first->plan};
  for (size_t i = 0; i < count; i++) {
    check_belongs(all, &all[i]);
    add_shard(results, &all[i]);
  }
  note_missing_shards(results);
  results_finish(results);
}
