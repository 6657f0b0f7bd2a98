/* Which of the skips that pass are no cures.

   A command also passes if its loop ends at once, or if its check is skipped. The first shows in
   the calls that are missing. The second shows when another function is sabotaged by skipping it
   too: a command that is cured still detects that, and one with no check does not. Where a suite
   has many checks, the others detect it, so a name such as check_int is reason enough for doubt. */
#include "screening.h"

#include <stdlib.h>
#include <string.h>

enum {
  NEAR_SABOTAGES = 16,
  MOST_SABOTAGES = 24,
  FEWEST_CURES_PROBED = 2,
  FEWEST_HARMLESS_CALLS = 4,
  /* Each is one part in so many. */
  LARGE_SHARE = 4,
  SHARE_SPARED = 16,
};

static const char hides_failures[] = "it looks like the check itself, since other faults pass too";
static const char has_name_of_check[] = "its name is that of a test or a check";

static bool leaves_work_undone(const struct census *census, const struct skip *skip) {
  int64_t usual = 0;
  int64_t kept = 0;
  int64_t stopped = 0;
  for (size_t i = 0; i < census->functions.count; i++) {
    const struct gated_function *function = function_at(census, i);
    bool is_affected = i >= skip->function->index || skip->calls[i] < function->calls;
    if (!is_affected || may_be_callee(function, skip->function))
      continue;
    usual += function->calls;
    kept += skip->calls[i];
    stopped += stops(skip, function) ? function->calls : 0;
  }
  return kept * LARGE_SHARE < usual && stopped * LARGE_SHARE >= usual;
}

const char *doubt_at_sight(const struct census *census, const struct skip *skip) {
  return leaves_work_undone(census, skip)        ? "most of the work is then never done"
         : is_named_like_a_check(skip->function) ? has_name_of_check
                                                 : NULL;
}

struct sabotages {
  const struct skip *items[MOST_SABOTAGES];
  size_t count;
};

static int distance_order(const void *left, const void *right, const void *centre) {
  const struct skip *skips[] = {left, right, centre};
  long from = (long)skips[2]->function->index;
  int order = COMPARE_NUMBERS(labs((long)skips[0]->function->index - from),
                              labs((long)skips[1]->function->index - from));
  return order ? order : COMPARE_NUMBERS(skips[0], skips[1]);
}

/* Most are functions that first ran at about the same time as the likeliest cure. */
static struct sabotages choose_sabotages(const struct screening *screening) {
  void **usable = allocate(screening->count, sizeof *usable);
  size_t count = 0;
  for (size_t i = 0; i < screening->count; i++)
    if (screening->skips[i].effect == GOES_WRONG)
      usable[count++] = &screening->skips[i];
  sort_rows_with(usable, count, distance_order, screening->cures[0]);
  size_t stride =
      count > MOST_SABOTAGES ? (count - NEAR_SABOTAGES) / (MOST_SABOTAGES - NEAR_SABOTAGES) : 1;
  struct sabotages chosen = {0};
  for (size_t i = 0; i < count && chosen.count < MOST_SABOTAGES;
       i += i < NEAR_SABOTAGES ? 1 : stride)
    chosen.items[chosen.count++] = usable[i];
  free(usable);
  return chosen;
}

static bool passes_sparing(struct screening *screening, const struct skip *cure, int64_t spared) {
  for (int i = 0; i < (screening->misses ? passes_needed(screening) : 1); i++)
    if (run_skipping(screening, (struct skipping){cure, .spared = spared}) != PASSES)
      return false;
  return true;
}

/* Without -g, a function that is inlined has no frame of its own. */
static const char *caller_in(struct stack stack, const struct gated_function *function) {
  size_t own =
      stack.count && (*stack.frames->file || !strcmp(stack.frames->function, function->name));
  return own < stack.count ? stack.frames[own].function : NULL;
}

/* A rough search, in which each process has its own first calls spared. */
static void find_harmful_call(struct screening *screening, struct skip *cure) {
  cure->harmless_calls = 0;
  for (int64_t harmful = cure->function->calls; harmful - cure->harmless_calls > 1;) {
    int64_t middle = cure->harmless_calls + (harmful - cure->harmless_calls) / 2;
    *(passes_sparing(screening, cure, middle) ? &cure->harmless_calls : &harmful) = middle;
  }
  cure->has_harmless_call =
      cure->harmless_calls ||
      (cure->function->calls > 1 &&
       run_skipping(screening, (struct skipping){cure, .skips_only_first = true}) == PASSES);
  run_skipping(screening, (struct skipping){cure, cure->harmless_calls, .watches_next = true});
  const struct trace *trace = &screening->bisection->latest.trial.trace;
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++)
    if (note->kind == NOTE_HIT)
      cure->caller = caller_in(named_stack(note->stack), cure->function);
}

static int count_bits(uint32_t bits) { return __builtin_popcount(bits); }

/* Whether its own calls catch as many sabotages as the rest of the command does. */
static bool masks_as_much(const struct skip *cure) {
  return cure->masked && count_bits(cure->masked) >= count_bits(cure->detected);
}

static void probe(struct screening *screening, const struct sabotages *sabotages,
                  struct skip *cure) {
  cure->is_probed = true;
  find_harmful_call(screening, cure);
  cure->detected = cure->missed = 0;
  for (size_t i = 0; i < sabotages->count; i++) {
    const struct skip *sabotage = sabotages->items[i];
    if (stops(cure, sabotage->function) || sabotage->function == cure->function)
      continue;
    enum effect effect = run_skipping(screening, (struct skipping){cure, .sabotage = sabotage});
    cure->detected |= (uint32_t)(effect == GOES_WRONG) << i;
    cure->missed |= (uint32_t)(effect == PASSES) << i;
  }
  /* A sabotage may renumber its calls, which must not bring the harmful one among those spared. */
  int64_t spared = (cure->harmless_calls + SHARE_SPARED - 1) / SHARE_SPARED;
  spared = cure->detected && cure->harmless_calls < FEWEST_HARMLESS_CALLS ? 0 : spared;
  cure->masked = 0;
  for (size_t i = 0; spared && i < sabotages->count; i++) {
    /* Stop once the rest could not change what masks_as_much() says. */
    if (masks_as_much(cure) ||
        count_bits(cure->masked | cure->missed >> i << i) < count_bits(cure->detected))
      break;
    if (cure->missed >> i & 1 &&
        run_skipping(screening, (struct skipping){cure, spared, .sabotage = sabotages->items[i]}) ==
            GOES_WRONG)
      cure->masked |= UINT32_C(1) << i;
  }
}

/* Whether it misses more of the sabotages that other cures detect than it detects itself. A rival
   is no measure if it is a caller, or if the sabotaged function runs more often under it. */
static bool hides_from_rivals(const struct screening *screening, const struct sabotages *sabotages,
                              const struct skip *cure) {
  uint32_t hidden = 0;
  for (size_t j = 0; j < screening->cure_count; j++) {
    const struct skip *rival = screening->cures[j];
    for (size_t i = 0; rival->is_probed && i < sabotages->count; i++) {
      size_t index = sabotages->items[i]->function->index;
      if (cure->calls[index] >= rival->calls[index] &&
          !was_called_within(cure->function, rival->function))
        hidden |= cure->missed & rival->detected & UINT32_C(1) << i;
    }
  }
  return count_bits(hidden) > count_bits(cure->detected);
}

static const char *doubt_of(const struct screening *screening, const struct sabotages *sabotages,
                            const struct skip *cure) {
  if (masks_as_much(cure) || hides_from_rivals(screening, sabotages, cure))
    return hides_failures;
  if (cure->detected)
    return NULL;
  for (size_t i = 0; i < screening->cure_count; i++) {
    const struct skip *check = screening->cures[i];
    if ((check->doubt == hides_failures || check->doubt == has_name_of_check) &&
        stops(cure, check->function))
      return "the check is then never made";
  }
  /* With nothing to sabotage, a returned argument at least shows that the result is passed on. */
  return cure->has_harmless_call || (!sabotages->count && cure->argument)
             ? NULL
             : "nothing shows that the command then checks anything";
}

/* Probes one of the likeliest cures, or else finds that one is none. Returns whether it did. */
static bool learn_more(struct screening *screening, const struct sabotages *sabotages) {
  for (size_t i = 0; i < screening->cure_count; i++) {
    struct skip *cure = screening->cures[i];
    if (is_cure(cure) && !cure->is_probed && (i < FEWEST_CURES_PROBED || has_time(screening))) {
      probe(screening, sabotages, cure);
      return true;
    }
  }
  for (size_t i = 0; i < screening->cure_count; i++) {
    struct skip *cure = screening->cures[i];
    if (is_cure(cure) && cure->is_probed && (cure->doubt = doubt_of(screening, sabotages, cure)))
      return true;
  }
  return false;
}

/* If the likeliest cure is the caller of one that was doubted for its name alone, the command has
   its checks elsewhere. Returns whether there was such a one. */
static bool forgive_name(struct screening *screening) {
  for (size_t i = 1; i < screening->cure_count && is_cure(screening->cures[0]); i++) {
    struct skip *cure = screening->cures[i];
    if (cure->doubt == has_name_of_check && stops(screening->cures[0], cure->function) &&
        was_called_within(cure->function, screening->cures[0]->function)) {
      cure->doubt = NULL;
      return true;
    }
  }
  return false;
}

void doubt_cures(struct screening *screening) {
  if (!screening->cure_count)
    return;
  for (size_t i = 0; i < screening->cure_count; i++)
    screening->cures[i]->is_probed = false;
  rank_cures(screening);
  struct sabotages sabotages = choose_sabotages(screening);
  while (learn_more(screening, &sabotages) || forgive_name(screening))
    rank_cures(screening);
}
