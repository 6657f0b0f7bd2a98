/* INSTR_TIME=auto: puts to sleep the functions that have proved too short to time.

   The hooks keep no figures for this. Now and then a thread reviews the trees of all threads, which
   have each function's calls and time already. Sleeping and waking only change the number in a
   site. A call that is under way closes its scope if it opened one, whatever the site says by then.

   A recursive function may be short in each call and long in its outermost ones. It *naps*: its
   site is awake between those, and asleep within one. hooks.c does that for a site with NAPS in its
   number.

   A function may take longer in a later phase of the program. So all are woken from time to time,
   and each must prove again that it is short. */
#include "process/module.h"
#include "scopes/scopes.h"
#include "scopes/tree.h"
#include "shared/rows/row_kind.h"

#include <time.h>

enum {
  /* In costs of timing one call: a shorter mean is always too short, and a longer one never is. In
     between, the shortest sleep until timing the rest adds this many percent to the run. */
  SHORT_MEAN = 4,
  LONG_MEAN = 32,
  BUDGET_PERCENT = 10,
  /* The budget starts with room for these, so the first moments of a run do not decide for all. */
  CALLS_BEYOND_BUDGET = 1000000,
  /* The outermost calls of a function that naps take the slower way through the hooks. */
  MEAN_FOR_NAPS = 128,
  /* With no timed caller, the time of a sleeping call would be in no row. */
  MOST_PERCENT_AT_ROOT = 10,
  CALLS_BEFORE_FIRST_SLEEP = 4000,
  CALLS_AFTER_WAKING = 100,
  /* Large trees are reviewed less often, so that reviews stay cheap beside the timed calls. */
  NODES_FOR_EACH_REVIEW = 8192,
  /* A sleep lasts half of the time so far, within these bounds in microseconds. */
  SHORTEST_SLEEP = 20000,
  LONGEST_SLEEP = 2000000
};

/* Over all threads, with the cost of measuring taken out. */
struct timed_calls {
  uint64_t calls;
  uint64_t outermost_calls;
  uint64_t calls_at_root;
  uint64_t time;
};

struct sleeper {
  struct timed_calls total;
  struct timed_calls at_waking;
  uint64_t mean;               /* UINT64_MAX if it may not sleep yet */
  uint64_t mean_to_stay_awake; /* zero until it has slept */
  enum { AWAKE, NAPPING, ASLEEP } state;
};

static size_t sleeper_count(void) { return scopes->sleep.sleepers.size / sizeof(struct sleeper); }

static struct sleeper *sleeper_of(size_t scope) {
  return (struct sleeper *)scopes->sleep.sleepers.bytes + scope;
}

void site_update(struct abi_scope *site) {
  uint32_t scope = site->number_awake & ~(uint32_t)NAPS;
  int state = scope < sleeper_count() ? (int)sleeper_of(scope)->state : AWAKE;
  uint32_t awake = state == NAPPING ? scope | NAPS : scope;
  uint32_t number = state == ASLEEP ? ABI_SCOPE_ASLEEP : awake;
  __atomic_store_n(&site->number_awake, awake, __ATOMIC_RELAXED);
  if (site->number != number)
    __atomic_store_n(&site->number, number, __ATOMIC_RELEASE);
}

/* A module that has been closed may be unmapped at any moment. Its sites stay as they are. */
static void update_sites(void) {
  for (struct module *module = process->present_modules; module; module = module->next_present) {
    struct span sites = module->closed ? (struct span){0} : section_of(&module->abi->scopes);
    for (struct abi_scope *site = (void *)sites.begin; site != (void *)sites.end; site++)
      if (site->number_awake)
        site_update(site);
  }
}

/* Its thread may be running, so the head is read last: it is then no older than the node. */
static void add_node(const struct tree_payload *head, const struct tree_node *node) {
  uint64_t time = node->accumulated;
  uint64_t overhead = node->accumulated_overhead;
  time = accumulated_so_far(time, head->last_reading);
  overhead = overhead_so_far(overhead, head->overhead) / OVERHEAD_PARTS;
  struct timed_calls *total = &sleeper_of(node->scope)->total;
  scopes->sleep.time_seen += at_least_zero(node->flat, node->overhead / OVERHEAD_PARTS);
  uint64_t inner_calls = node->self_calls + node->indirect_calls;
  uint64_t calls = node->calls;
  total->calls += calls;
  total->outermost_calls += at_least_zero(calls, inner_calls);
  total->calls_at_root += node->parent == TREE_ROOT ? at_least_zero(calls, inner_calls) : 0;
  total->time += at_least_zero(time, overhead);
}

static void add_thread(struct thread_table *table) {
  const struct tree *tree = kept_trees(thread_in(table))[METRIC_TIME];
  if (tree && tree->head->resets == store->header->resets)
    scopes->sleep.nodes_seen += tree_visit(tree, add_node);
}

static struct timed_calls since_waking(const struct sleeper *sleeper) {
  const struct timed_calls *now = &sleeper->total;
  const struct timed_calls *then = &sleeper->at_waking;
  return (struct timed_calls){
      now->calls - then->calls, at_least_zero(now->outermost_calls, then->outermost_calls),
      at_least_zero(now->calls_at_root, then->calls_at_root), at_least_zero(now->time, then->time)};
}

static uint64_t proven_mean(struct sleeper *sleeper) {
  /* After a fork or a reset, the figures have started again. */
  if (sleeper->total.calls < sleeper->at_waking.calls)
    sleeper->at_waking = (struct timed_calls){0};
  struct timed_calls recent = since_waking(sleeper);
  uint64_t needed = sleeper->mean_to_stay_awake ? CALLS_AFTER_WAKING : CALLS_BEFORE_FIRST_SLEEP;
  return recent.calls < needed || 100 * recent.calls_at_root > MOST_PERCENT_AT_ROOT * recent.calls
             ? UINT64_MAX
             : recent.time / recent.calls;
}

static bool add_up_threads(struct sleep *sleep) {
  if (!buffer_reserve(&sleep->sleepers, (scopes->last_number + 1) * sizeof(struct sleeper)))
    return false;
  for (size_t scope = 1; scope <= scopes->last_number; scope++)
    sleeper_of(scope)->total = (struct timed_calls){0};
  sleep->nodes_seen = sleep->time_seen = 0;
  tables_visit(add_thread);
  sleep->reviews_to_skip = (long)(sleep->nodes_seen / NODES_FOR_EACH_REVIEW);
  for (size_t scope = 1; scope <= scopes->last_number; scope++)
    sleeper_of(scope)->mean = proven_mean(sleeper_of(scope));
  return true;
}

static bool is_too_short(const struct sleeper *sleeper, uint64_t shortest) {
  return sleeper->mean < shortest || sleeper->mean < sleeper->mean_to_stay_awake;
}

/* A function that may not sleep yet is left out, since no choice of the mean would change that. */
static uint64_t calls_left_awake(uint64_t shortest) {
  uint64_t calls = 0;
  for (size_t scope = 1; scope <= scopes->last_number; scope++) {
    const struct sleeper *sleeper = sleeper_of(scope);
    if (sleeper->state != ASLEEP && sleeper->mean != UINT64_MAX && !is_too_short(sleeper, shortest))
      calls += sleeper->total.calls;
  }
  return calls;
}

static uint64_t shortest_mean_to_time(uint64_t cost) {
  uint64_t budget = scopes->sleep.time_seen / 100 * BUDGET_PERCENT + CALLS_BEYOND_BUDGET * cost;
  uint64_t shortest = SHORT_MEAN * cost;
  while (shortest < LONG_MEAN * cost && calls_left_awake(shortest) * cost > budget)
    shortest += shortest / 4;
  return shortest < LONG_MEAN * cost ? shortest : LONG_MEAN * cost;
}

static void plan_waking(struct sleep *sleep) {
  uint64_t now = microseconds_now(CLOCK_MONOTONIC);
  sleep->started = sleep->started ? sleep->started : now;
  uint64_t length = (now - sleep->started) / 2;
  length = length < SHORTEST_SLEEP ? SHORTEST_SLEEP : length;
  sleep->next_waking = now + (length > LONGEST_SLEEP ? LONGEST_SLEEP : length);
}

static void put_short_ones_to_sleep(const struct tree *tree) {
  struct sleep *sleep = &scopes->sleep;
  if (!add_up_threads(sleep))
    return;
  uint64_t cost = (tree->opening_cost + tree->closing_cost) / OVERHEAD_PARTS;
  uint64_t shortest = shortest_mean_to_time(cost);
  bool any = false;
  for (uint32_t scope = 1; scope <= scopes->last_number; scope++) {
    struct sleeper *sleeper = sleeper_of(scope);
    if (sleeper->state == ASLEEP || !is_too_short(sleeper, shortest))
      continue;
    if (!sleeper->mean_to_stay_awake) {
      scope_note_sleep(scope, &tree->clock);
      /* When it wakes, so do its short callees, which make it seem longer. */
      sleeper->mean_to_stay_awake = 2 * shortest;
    }
    struct timed_calls recent = since_waking(sleeper);
    bool naps = recent.time >= recent.outermost_calls * MEAN_FOR_NAPS * cost;
    sleeper->state = naps ? NAPPING : ASLEEP;
    sleeper->at_waking = sleeper->total;
    any = true;
  }
  if (any)
    update_sites();
  if (any && !sleep->next_waking)
    plan_waking(sleep);
}

void sleep_review(const struct tree *tree) {
  if (!scopes->choice.is_automatic || scopes->sleep.reviews_to_skip-- > 0)
    return;
  runtime_enter();
  put_short_ones_to_sleep(tree);
  runtime_leave();
  sleep_end_if_due();
}

void sleep_end(void) {
  if (!scopes->sleep.next_waking)
    return;
  add_up_threads(&scopes->sleep);
  for (struct sleeper *each = sleeper_of(0); each < sleeper_of(sleeper_count()); each++)
    if (each->state == ASLEEP) {
      each->at_waking = each->total;
      each->state = AWAKE;
    }
  scopes->sleep.next_waking = 0;
  update_sites();
}

void sleep_end_if_due(void) {
  uint64_t due = scopes->sleep.next_waking;
  if (!due || microseconds_now(CLOCK_MONOTONIC) < due)
    return;
  runtime_enter();
  sleep_end();
  runtime_leave();
}

/* The thread that the fork left behind may have been moving the buffer. */
void sleep_repair(void) {
  scopes->sleep.sleepers = (struct buffer){0};
  scopes->sleep.next_waking = 0;
  update_sites();
}
