/* Names a process so that it is found again in another run. */
#include "trace.h"

#include "base/cli.h"
#include "base/keyed.h"
#include "twins.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A parallel build starts its programs in about the same order each time. */
enum { NEIGHBOURS_COMPARED = 64 };

/* The programs of one run that have one hash. */
struct kind {
  uint64_t key;
  struct twins all;
  /* The rest is only for the run whose selectors are chosen. */
  bool has_order, is_divided;
  enum start_order order;
  struct chosen_traits traits; /* that divide it */
};

struct chooser {
  const struct trace *run, *again;
  struct table kinds; /* of both runs, under each mask that has been needed */
  struct table masks;
  struct arena arena;
};

/* These leave only the number of words, and that and the executable. */
static const uint64_t all_words = INT64_MAX;
static const uint64_t all_but_program = INT64_MAX & ~UINT64_C(2);

static struct kind *kind_with(struct chooser *chooser, uint64_t whole, uint64_t hash) {
  return keyed_row(&chooser->kinds, hash_bytes(whole, &hash, sizeof hash), sizeof(struct kind),
                   &chooser->arena);
}

static struct kind *kind_of(struct chooser *chooser, const struct trace *trace,
                            const struct traced_process *process, uint64_t mask) {
  uint64_t parts[] = {trace == chooser->run, mask};
  return kind_with(chooser, hash_bytes(0, parts, sizeof parts),
                   hash_of_words(process->words, mask));
}

static void add_member(struct kind *kind, const struct traced_process *process) {
  kind->all.members = make_room(kind->all.members, kind->all.count, sizeof process);
  kind->all.members[kind->all.count++] = process;
}

static void sort_into_kinds(struct chooser *chooser, const struct trace *trace, uint64_t mask) {
  if (!keyed_add(&chooser->masks, 2 * mask + (trace == chooser->run), &chooser->arena))
    return;
  for (size_t i = 0; i < trace->count; i++) {
    const struct traced_process *process = trace->processes[i];
    if (process->lineage || !(process->flags & PROCESS_NUMBERS_HITS))
      continue;
    add_member(kind_of(chooser, trace, process, mask), process);
  }
}

static struct kind *like(struct chooser *chooser, const struct trace *trace,
                         const struct traced_process *process, uint64_t mask) {
  sort_into_kinds(chooser, trace, mask);
  return kind_of(chooser, trace, process, mask);
}

/* How many of them started before this process's program did. */
static size_t turn_in(const struct kind *kind, const struct traced_process *process) {
  size_t low = 0;
  for (size_t high = kind->all.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (kind->all.members[middle]->index < process->family)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static uint64_t differing_words(struct span ours, struct span theirs) {
  uint64_t mask = 0;
  const char *a;
  const char *b;
  for (size_t n = 0; span_take_strings(&ours, &a, 1) && span_take_strings(&theirs, &b, 1); n++)
    mask |= strcmp(a, b) != 0 ? word_bit(n) : 0;
  return mask;
}

/* The words of `process` that differ in the process of the other run that is most like it. */
static uint64_t varying_words(struct chooser *chooser, const struct traced_process *process) {
  if (like(chooser, chooser->again, process, 0)->all.count)
    return 0;
  uint64_t widest_mask = like(chooser, chooser->again, process, all_but_program)->all.count
                             ? all_but_program
                             : all_words;
  const struct kind *others = like(chooser, chooser->again, process, widest_mask);
  size_t turn = turn_in(like(chooser, chooser->run, process, widest_mask), process);
  turn = turn < others->all.count ? turn : others->all.count;
  uint64_t best = all_but_program;
  for (size_t i = turn > NEIGHBOURS_COMPARED ? turn - NEIGHBOURS_COMPARED : 0;
       i < others->all.count && i < turn + NEIGHBOURS_COMPARED; i++) {
    if (widest_mask == all_words && others->all.members[i]->program_size != process->program_size)
      continue;
    uint64_t mask = differing_words(process->words, others->all.members[i]->words);
    best = __builtin_popcountll(mask) < __builtin_popcountll(best) ? mask : best;
  }
  return best;
}

static enum start_order order_of(struct kind *kind, const struct kind *again) {
  if (!kind->has_order) {
    enum start_order orders[] = {start_order_of(kind->all), start_order_of(again->all)};
    kind->order = orders[0] > orders[1] ? orders[0] : orders[1];
    kind->has_order = true;
  }
  return kind->order;
}

static struct kind *part_of(struct chooser *chooser, const struct kind *whole,
                            const struct traced_process *process,
                            const struct chosen_traits *traits) {
  return kind_with(chooser, whole->key, hash_with_traits(0, process, traits));
}

/* Where the order is fixed, a turn is the safer name: a variable may hold the time of day. */
static const struct chosen_traits *divide(struct chooser *chooser, struct kind *kind,
                                          const struct kind *again) {
  if (kind->is_divided)
    return &kind->traits;
  kind->is_divided = true;
  if (order_of(kind, again) != STARTS_IN_TURN)
    kind->traits = choose_traits(kind->all, again->all);
  const struct kind *both[] = {kind, again};
  for (int which = 0; which < 2; which++)
    for (size_t i = 0; i < both[which]->all.count; i++) {
      const struct traced_process *member = both[which]->all.members[i];
      add_member(part_of(chooser, both[which], member, &kind->traits), member);
    }
  return &kind->traits;
}

static void choose_selector(struct chooser *chooser, struct traced_process *process,
                            struct arena *arena) {
  uint64_t mask = varying_words(chooser, process);
  struct kind *kind = like(chooser, chooser->run, process, mask);
  const struct kind *again = like(chooser, chooser->again, process, mask);
  const struct chosen_traits *traits = divide(chooser, kind, again);
  struct arena *scratch = &chooser->arena;
  const char *name =
      arena_format(scratch, "%" PRIu64 "%s",
                   hash_with_traits(hash_of_words(process->words, mask), process, traits),
                   mask ? arena_format(scratch, "-%" PRIu64, mask) : "");
  for (size_t i = 0; i < traits->count; i++)
    name = arena_format(scratch, "%s+%" PRIu32, name, traits->names[i]);
  process->selector = arena_format(arena, "%s/%" PRIu64, name, process->lineage);
  struct kind *twins = part_of(chooser, kind, process, traits);
  if (twins->all.count < 2)
    return;
  process->twins = process->selector;
  process->order_of_twins = order_of(twins, part_of(chooser, again, process, traits));
  process->selector =
      arena_format(arena, "%s.%zu/%" PRIu64, name, turn_in(twins, process), process->lineage);
}

void trace_choose_selectors(struct trace *run, const struct trace *again) {
  size_t with_hits = 0;
  for (size_t i = 0; i < run->count; i++)
    with_hits += has_hits(run->processes[i]);
  struct chooser chooser = {run, .again = again};
  for (size_t i = 0; with_hits > 1 && i < run->count; i++)
    if (has_hits(run->processes[i]))
      choose_selector(&chooser, run->processes[i], &run->arena);
  for (size_t i = 0; i < chooser.kinds.count; i++)
    free(((struct kind *)chooser.kinds.rows[i])->all.members);
  arena_free(&chooser.arena);
}
