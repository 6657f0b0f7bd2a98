/* Which cure is the likeliest. Skipping the faulty function cures the command, but so may skipping
   its callers, its helpers, and whatever leads the program there or uses its result.

   The innermost cures come first. Among those, a fault is likelier in a large function, and in one
   whose skipping changes little else. */
#include "screening.h"

#include <math.h>
#include <string.h>

enum {
  FAR_LIKELIER = 3,     /* times */
  LEAST_STATEMENTS = 5, /* added to each size, since those of tiny functions say little */
};

/* Two disturbances are alike if they differ by less than both of these. */
static const double alike_ratio = 1.25;
static const double alike_difference = 2;

static double weight_of(const struct skip *cure) {
  return (double)(cure->function->statements + LEAST_STATEMENTS) / (1 + cure->disturbance);
}

static bool is_called_by(const struct skip *helper, const struct skip *caller) {
  struct words own_stack = caller->function->first_stack;
  return helper->caller && own_stack.count && !strcmp(helper->caller, own_stack.items[0]);
}

static bool is_within(const struct skip *inner, const struct skip *outer) {
  return inner->function != outer->function &&
         (is_called_by(inner, outer) ||
          (stops(outer, inner->function) && may_be_callee(inner->function, outer->function)));
}

/* A helper that is inline, or that serves others too, does what it is told. If its caller calls it
   only now and then, the caller has made the decision. */
static bool only_obeys(const struct skip *helper, const struct skip *caller) {
  const struct gated_function *inner = helper->function;
  const struct gated_function *outer = caller->function;
  int64_t calls_left = caller->calls[inner->index];
  return is_called_by(helper, caller) &&
         (calls_left || (inner->is_static_inline && !outer->is_static_inline)) &&
         calls_left != inner->calls && inner->calls - calls_left < outer->calls;
}

/* Skipping a test that most calls of its caller begin with has the same effect as skipping that
   caller. Disturbance alone cannot show this, since it varies with such things as hash collisions.
 */
static bool only_guards(const struct skip *helper, const struct skip *caller) {
  return *helper->function->signature == ABI_HAS_RESULT &&
         2 * helper->function->calls > caller->function->calls &&
         caller->disturbance < alike_ratio * helper->disturbance &&
         caller->disturbance < alike_difference + helper->disturbance;
}

static bool yields_to(const struct skip *helper, const struct skip *caller) {
  return only_obeys(helper, caller) ||
         (weight_of(caller) > FAR_LIKELIER * weight_of(helper) &&
          (!stops(caller, helper->function) || only_guards(helper, caller)));
}

static void find_nesting(struct screening *screening, struct skip *cure) {
  cure->has_cure_within = cure->yields_to_caller = false;
  for (size_t i = 0; i < screening->cure_count; i++) {
    const struct skip *other = screening->cures[i];
    if (!is_cure(other))
      continue;
    cure->has_cure_within |= is_within(other, cure) && !yields_to(other, cure);
    cure->yields_to_caller |= is_within(cure, other) && yields_to(cure, other);
  }
}

/* A failing run may end early, so calls that every cure adds are no disturbance. */
static void measure_disturbance(struct screening *screening) {
  for (size_t j = 0; j < screening->cure_count; j++)
    screening->cures[j]->disturbance = 0;
  for (size_t i = 0; i < screening->census.functions.count; i++) {
    const struct gated_function *function = function_at(&screening->census, i);
    double least = INFINITY;
    for (size_t j = 0; j < screening->cure_count; j++)
      if (is_cure(screening->cures[j]))
        least = fmin(least, (double)screening->cures[j]->calls[i]);
    double usual = fmax((double)function->calls, isinf(least) ? 0 : least);
    for (size_t j = 0; j < screening->cure_count; j++) {
      struct skip *cure = screening->cures[j];
      if (cure->function != function)
        cure->disturbance += fabs(log(((double)cure->calls[i] + 1) / (usual + 1)));
    }
  }
}

/* Of two that are otherwise alike, the earlier is likelier to make the other's input. */
static int likelihood_order(const void *left, const void *right) {
  const struct skip *a = left;
  const struct skip *b = right;
  int orders[] = {COMPARE_NUMBERS(is_cure(b), is_cure(a)),
                  COMPARE_NUMBERS(a->has_cure_within, b->has_cure_within),
                  COMPARE_NUMBERS(a->yields_to_caller, b->yields_to_caller),
                  COMPARE_NUMBERS(weight_of(b), weight_of(a)),
                  COMPARE_NUMBERS(b->function->index, a->function->index)};
  for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
    if (orders[i])
      return orders[i];
  return COMPARE_NUMBERS(a->argument, b->argument);
}

void rank_cures(struct screening *screening) {
  measure_disturbance(screening);
  for (size_t i = 0; i < screening->cure_count; i++)
    find_nesting(screening, screening->cures[i]);
  sort_rows((void **)screening->cures, screening->cure_count, likelihood_order);
}
