/* The order of the trials: new code first, and each stack in the cheapest process that has it. A
   sweep that is stopped early has then covered as much as its time allowed. */
#include "sweep.h"

#include "base/keyed.h"

#include <math.h>
#include <stdlib.h>

/* Times vary from run to run, and the order should not. So they are compared only by class: below
   this many seconds, then up to three times as long, and so on. */
static const double quick_run = 0.03;
enum { CLASS_GROWTH = 3, REPEAT = DEPTHS + 1 };

struct entry {
  size_t position;
  const struct attempt *attempt;
  int cost;
  uint64_t words; /* a hash of its process's, which breaks ties alike in a parallel suite */
  int level;      /* the depth at which its stack is new, or REPEAT */
  size_t rank;    /* by cost */
};

static int cost_class(double seconds) {
  return seconds < quick_run ? 0 : 1 + (int)(log(seconds / quick_run) / log(CLASS_GROWTH));
}

static uint64_t hash_of_arguments(const struct traced_process *process) {
  uint64_t hash = 0;
  for (size_t i = 0; i < process->command.count; i++)
    hash = hash_string(hash, basename(process->command.items[i]));
  return hash;
}

static int cheapest_first(const void *left, const void *right) {
  const struct entry *a = left;
  const struct entry *b = right;
  const struct traced_process *ours = a->attempt->process;
  const struct traced_process *theirs = b->attempt->process;
  /* One that dies anyway, as in a death test, shows no leak and may hide a crash. */
  int order = COMPARE_NUMBERS(ours->end == END_SIGNAL, theirs->end == END_SIGNAL);
  order = order ? order : COMPARE_NUMBERS(a->cost, b->cost);
  order = order ? order : COMPARE_NUMBERS(b->attempt->is_alone, a->attempt->is_alone);
  order = order ? order : COMPARE_NUMBERS(own_hits(ours), own_hits(theirs));
  order = order ? order : COMPARE_NUMBERS(a->words, b->words);
  return order ? order : COMPARE_NUMBERS(a->position, b->position);
}

static struct entry *list_by_cost(const struct sweep *sweep) {
  struct entry *entries = allocate(sweep->plan_size, sizeof *entries);
  for (size_t i = 0; i < sweep->plan_size; i++) {
    const struct attempt *attempt = &sweep->plan[i];
    bool is_same_process = i && attempt->process == attempt[-1].process;
    entries[i] =
        (struct entry){i, attempt, cost_class(usual_seconds(sweep, attempt)),
                       is_same_process ? entries[i - 1].words : hash_of_arguments(attempt->process),
                       .level = REPEAT};
  }
  qsort(entries, sweep->plan_size, sizeof *entries, cheapest_first);
  for (size_t i = 0; i < sweep->plan_size; i++)
    entries[i].rank = i;
  return entries;
}

/* Its test showed a known finding at its site. The bug may need that test's input. */
static bool has_shown_known_finding(const struct results *results, const struct attempt *attempt) {
  for (size_t i = 0; i < results->known_count; i++)
    for (size_t j = 0; j < results->known[i].sites.count; j++)
      if (id_hash(results->known[i].sites.items[j]) == attempt->place->site_id &&
          is_same_command(results->known[i].command, attempt->process->command))
        return true;
  return false;
}

/* The first and the last call of the first process that offers any. */
struct ends {
  uint64_t key;
  const struct attempt *first, *last;
};

static void offer_call(struct table *all, uint64_t key, const struct attempt *attempt,
                       struct arena *arena) {
  struct ends *ends = keyed_row(all, key, sizeof *ends, arena);
  ends->first = ends->first ? ends->first : attempt;
  ends->last = attempt->process == ends->first->process ? attempt : ends->last;
}

/* With --within, many tests have one stack. Its first and last call in one of them stand for all.
 */
static void keep_ends_of_stacks(struct sweep *sweep) {
  struct entry *entries = list_by_cost(sweep);
  struct table stacks = {0};
  struct arena scratch = {0};
  for (size_t i = 0; i < sweep->plan_size; i++) {
    const struct attempt *attempt = entries[i].attempt;
    uint64_t key = attempt->place->keys[DEPTHS];
    offer_call(&stacks, key, attempt, &scratch);
    if (has_shown_known_finding(&sweep->results, attempt))
      offer_call(&stacks, key + entries[i].words, attempt, &scratch);
  }
  bool *is_kept = allocate(sweep->plan_size, sizeof *is_kept);
  for (size_t i = 0; i < stacks.count; i++) {
    const struct ends *ends = stacks.rows[i];
    is_kept[ends->first - sweep->plan] = is_kept[ends->last - sweep->plan] = true;
  }
  size_t count = 0;
  for (size_t i = 0; i < sweep->plan_size; i++)
    if (is_kept[i])
      sweep->plan[count++] = sweep->plan[i];
  sweep->plan_size = count;
  arena_free(&scratch);
  free(is_kept);
  free(entries);
}

static void set_levels(struct sweep *sweep, struct entry *entries) {
  struct table seen[DEPTHS + 1] = {0};
  struct arena scratch = {0};
  for (int level = 0; level <= DEPTHS; level++)
    for (struct entry *entry = entries; entry < entries + sweep->planned; entry++) {
      const uint64_t *keys = entry->attempt->place->keys;
      if (entry->level != REPEAT || keyed_find(&seen[level], keys[level]))
        continue;
      entry->level = level;
      for (int depth = level; depth <= DEPTHS; depth++)
        keyed_add(&seen[depth], keys[depth], &scratch);
    }
  struct coverage *coverage = sweep->results.coverage;
  for (int kind = 0; kind < COVERAGE_KINDS; kind++)
    coverage[kind].total = (int64_t)seen[depth_of_coverage(kind)].count;
  arena_free(&scratch);
}

/* Among repeats, a second call with a stack in one process comes after each process's first. */
static int newest_first(const void *left, const void *right) {
  const struct entry *a = left;
  const struct entry *b = right;
  int order = COMPARE_NUMBERS(a->level, b->level);
  if (!order && a->level == REPEAT)
    order = COMPARE_NUMBERS(a->attempt->turn > 0, b->attempt->turn > 0);
  return order ? order : COMPARE_NUMBERS(a->rank, b->rank);
}

/* Shards */

/* Each shard has clean runs of its own, perhaps on another machine. So calls are dealt out by their
   stacks, never by their positions or their times. */
struct hand {
  uint64_t key;
  uint64_t first_shard;
};

static int hand_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(((const struct hand *)left)->key, ((const struct hand *)right)->key);
}

static bool is_steady(const struct sweep *sweep) {
  bool is = !sweep->unlike_count;
  for (size_t i = 0; i < sweep->clean->trace.count; i++)
    is &= !(sweep->clean->trace.processes[i]->flags & PROCESS_THREADS_SHARE_HITS);
  return is;
}

/* What stays the same even in a command that varies. */
static uint64_t hash_of_programs(const struct sweep *sweep) {
  uint64_t hash = (uint64_t)sweep->clean->outcome.number;
  struct table programs = {0};
  struct arena scratch = {0};
  for (size_t i = 0; i < sweep->parts.count; i++) {
    uint64_t program = hash_string(0, basename(sweep->parts.items[i]->first->program));
    hash += 1 + (keyed_add(&programs, program, &scratch) ? program : 0);
  }
  arena_free(&scratch);
  return hash;
}

/* Dealing in turn gives equal shares, but only if all shards have seen the same stacks. The merge
   checks that. Where the command varies, a stack's own hash chooses its shard. */
static size_t keep_own_share(struct sweep *sweep, struct entry *entries) {
  struct table hands = {0};
  struct arena scratch = {0};
  for (size_t i = 0; i < sweep->planned; i++)
    keyed_row(&hands, entries[i].attempt->place->keys[DEPTHS], sizeof(struct hand), &scratch);
  sort_rows(hands.rows, hands.count, hand_order);
  bool deals_in_turn = is_steady(sweep);
  sweep->results.plan = deals_in_turn ? 0 : hash_of_programs(sweep);
  for (size_t i = 0; i < hands.count; i++) {
    struct hand *hand = hands.rows[i];
    hand->first_shard = deals_in_turn ? i : hand->key >> 1;
    sweep->results.plan += deals_in_turn ? hand->key : 0;
  }
  size_t count = 0;
  for (size_t i = 0; i < sweep->planned; i++) {
    const struct attempt *attempt = entries[i].attempt;
    const struct hand *hand = keyed_find(&hands, attempt->place->keys[DEPTHS]);
    uint64_t turn = sweep->by_stack ? 0 : (uint64_t)attempt->turn;
    if ((hand->first_shard + turn) % (uint64_t)sweep->shard_count == (uint64_t)sweep->shard - 1)
      entries[count++] = entries[i];
  }
  arena_free(&scratch);
  return count;
}

void order_plan(struct sweep *sweep) {
  if (sweep->by_stack && sweep->within.typed)
    keep_ends_of_stacks(sweep);
  sweep->planned = sweep->plan_size;
  for (size_t i = 0; i < sweep->planned; i++)
    sweep->plan[i].position = i;
  struct entry *entries = list_by_cost(sweep);
  set_levels(sweep, entries);
  qsort(entries, sweep->planned, sizeof *entries, newest_first);
  size_t count = sweep->shard_count ? keep_own_share(sweep, entries) : sweep->planned;
  sweep->order = allocate(count, sizeof *sweep->order);
  for (size_t i = 0; i < count; i++)
    sweep->order[i] = entries[i].position;
  sweep->results.planned = (int64_t)count;
  free(entries);
}
