/* Programs with the same folder, executable and arguments. Each may still have other input, so a
   trial must not take one for another. */
#ifndef INSTR_TOOLS_TRIAL_TWINS_H
#define INSTR_TOOLS_TRIAL_TWINS_H

#include "trace.h"

/* Those of one run, in the order in which they started. */
struct twins {
  const struct traced_process **members;
  size_t count;
};

enum start_order start_order_of(struct twins twins);

enum { MOST_CHOSEN_TRAITS = 4 };
struct chosen_traits {
  uint32_t names[MOST_CHOSEN_TRAITS];
  size_t count;
};

/* A few traits that tell the most of them apart, and that do so alike in another run. */
struct chosen_traits choose_traits(struct twins twins, struct twins again);
/* Adds the process's values to a selector's hash. */
uint64_t hash_with_traits(uint64_t hash, const struct traced_process *process,
                          const struct chosen_traits *traits);

#endif
