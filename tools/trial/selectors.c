/* Names a process so that it is found again in another run. */
#include "trace.h"

#include "base/cli.h"
#include "base/keyed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A parallel build starts its programs in about the same order each time. */
enum { NEIGHBOURS_COMPARED = 64 };

/* The programs of one run whose words have one hash. */
struct kind {
  uint64_t hash;
  const struct traced_process **members;
  size_t count;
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

static struct kind *kind_of(struct chooser *chooser, const struct trace *trace,
                            const struct traced_process *process, uint64_t mask) {
  uint64_t parts[] = {trace == chooser->run, mask, hash_of_words(process->words, mask)};
  return keyed_row(&chooser->kinds, hash_bytes(0, parts, sizeof parts), sizeof(struct kind),
                   &chooser->arena);
}

static void sort_into_kinds(struct chooser *chooser, const struct trace *trace, uint64_t mask) {
  if (!keyed_add(&chooser->masks, 2 * mask + (trace == chooser->run), &chooser->arena))
    return;
  for (size_t i = 0; i < trace->count; i++) {
    const struct traced_process *process = trace->processes[i];
    if (process->lineage || !(process->flags & PROCESS_NUMBERS_HITS))
      continue;
    struct kind *kind = kind_of(chooser, trace, process, mask);
    kind->members = make_room(kind->members, kind->count, sizeof process);
    kind->members[kind->count++] = process;
  }
}

static const struct kind *like(struct chooser *chooser, const struct trace *trace,
                               const struct traced_process *process, uint64_t mask) {
  sort_into_kinds(chooser, trace, mask);
  return kind_of(chooser, trace, process, mask);
}

/* How many of them started before this process's program did. */
static size_t turn_in(const struct kind *kind, const struct traced_process *process) {
  size_t low = 0;
  for (size_t high = kind->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (kind->members[middle]->index < process->family)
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
  if (like(chooser, chooser->again, process, 0)->count)
    return 0;
  uint64_t widest_mask =
      like(chooser, chooser->again, process, all_but_program)->count ? all_but_program : all_words;
  const struct kind *others = like(chooser, chooser->again, process, widest_mask);
  size_t turn = turn_in(like(chooser, chooser->run, process, widest_mask), process);
  turn = turn < others->count ? turn : others->count;
  uint64_t best = all_but_program;
  for (size_t i = turn > NEIGHBOURS_COMPARED ? turn - NEIGHBOURS_COMPARED : 0;
       i < others->count && i < turn + NEIGHBOURS_COMPARED; i++) {
    if (widest_mask == all_words && others->members[i]->program_size != process->program_size)
      continue;
    uint64_t mask = differing_words(process->words, others->members[i]->words);
    best = __builtin_popcountll(mask) < __builtin_popcountll(best) ? mask : best;
  }
  return best;
}

static const char *selector_of(struct chooser *chooser, const struct traced_process *process,
                               struct arena *arena) {
  uint64_t mask = varying_words(chooser, process);
  const struct kind *alike = like(chooser, chooser->run, process, mask);
  return arena_format(
      arena, "%" PRIu64 "%s%s/%" PRIu64, hash_of_words(process->words, mask),
      mask ? arena_format(&chooser->arena, "-%" PRIu64, mask) : "",
      alike->count > 1 ? arena_format(&chooser->arena, ".%zu", turn_in(alike, process)) : "",
      process->lineage);
}

void trace_choose_selectors(struct trace *run, const struct trace *again) {
  size_t with_hits = 0;
  for (size_t i = 0; i < run->count; i++)
    with_hits += has_hits(run->processes[i]);
  struct chooser chooser = {run, .again = again};
  for (size_t i = 0; with_hits > 1 && i < run->count; i++)
    if (has_hits(run->processes[i]))
      run->processes[i]->selector = selector_of(&chooser, run->processes[i], &run->arena);
  for (size_t i = 0; i < chooser.kinds.count; i++)
    free(((struct kind *)chooser.kinds.rows[i])->members);
  arena_free(&chooser.arena);
}
