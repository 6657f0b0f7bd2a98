/* Which cure is the likeliest. Skipping the faulty function cures the command, but so may skipping
   its callers, its helpers, and whatever leads the program there. */
#include "screening.h"

#include <string.h>

/* A function that is small, or that serves others too, does what it is told. If its caller calls it
   only now and then, the caller has made the decision. */
static bool yields_to(const struct skip *helper, const struct skip *caller) {
  const struct gated_function *inner = helper->function;
  const struct gated_function *outer = caller->function;
  int64_t calls_left = caller->calls[inner->index];
  return helper->caller && inner != outer && outer->first_stack.count &&
         !strcmp(helper->caller, outer->first_stack.items[0]) &&
         (calls_left || (inner->is_static_inline && !outer->is_static_inline)) &&
         calls_left != inner->calls && inner->calls - calls_left < outer->calls;
}

static void find_nesting(struct screening *screening, struct skip *cure) {
  cure->cures_within = 0;
  cure->yields_to_caller = false;
  for (size_t i = 0; i < screening->cure_count; i++) {
    const struct skip *other = screening->cures[i];
    if (!is_cure(other))
      continue;
    cure->cures_within += stops(cure, other->function) && !yields_to(other, cure);
    cure->yields_to_caller |= yields_to(cure, other);
  }
}

/* A failing run may end early, so the measure is the most that any innermost cure has called. */
static void count_disturbed(struct screening *screening) {
  for (size_t j = 0; j < screening->cure_count; j++)
    screening->cures[j]->functions_disturbed = 0;
  for (size_t i = 0; i < screening->census.functions.count; i++) {
    const struct gated_function *function = function_at(&screening->census, i);
    int64_t most = 0;
    for (size_t j = 0; j < screening->cure_count; j++) {
      const struct skip *cure = screening->cures[j];
      if (is_cure(cure) && !cure->cures_within && cure->calls[i] > most)
        most = cure->calls[i];
    }
    for (size_t j = 0; j < screening->cure_count; j++) {
      struct skip *cure = screening->cures[j];
      bool is_its_own = stops(cure, function) && was_called_within(function, cure->function);
      cure->functions_disturbed += cure->calls[i] < most && !is_its_own;
    }
  }
}

/* Of two that are otherwise alike, the earlier is likelier to make the other's input. */
static int likelihood_order(const void *left, const void *right) {
  const struct skip *a = left;
  const struct skip *b = right;
  int orders[] = {COMPARE_NUMBERS(is_cure(b), is_cure(a)),
                  COMPARE_NUMBERS(a->cures_within, b->cures_within),
                  COMPARE_NUMBERS(a->yields_to_caller, b->yields_to_caller),
                  COMPARE_NUMBERS(a->functions_disturbed, b->functions_disturbed),
                  COMPARE_NUMBERS(b->function->index, a->function->index)};
  for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
    if (orders[i])
      return orders[i];
  return COMPARE_NUMBERS(a->argument, b->argument);
}

void rank_cures(struct screening *screening) {
  for (size_t i = 0; i < screening->cure_count; i++)
    find_nesting(screening, screening->cures[i]);
  count_disturbed(screening);
  sort_rows((void **)screening->cures, screening->cure_count, likelihood_order);
}
