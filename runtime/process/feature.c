#include "process/feature.h"

#include "os/system.h"
#include "process/process.h"

#include <string.h>

extern HIDDEN const struct feature *const __start_instr_features[];
extern HIDDEN const struct feature *const __stop_instr_features[];

static struct copy {
  struct copy *next;
  const struct feature *features[FEATURE_LIMIT];
} this_copy;

static void choose_providers(struct feature_list *list) {
  for (unsigned number = 0; number < FEATURE_LIMIT; number++) {
    const struct copy *copy = list->states[number] ? list->copies : NULL;
    while (copy && !copy->features[number])
      copy = copy->next;
    list->providers[number] = copy ? copy->features[number] : NULL;
  }
}

/* Every state comes first, since joining may reach the program, and so a hook. */
void features_join(void) {
  struct feature_list *list = &process->features;
  bool is_first[FEATURE_LIMIT] = {0};
  for (const struct feature *const *each = __start_instr_features; each < __stop_instr_features;
       each++) {
    unsigned number = (*each)->number;
    ASSERT(number < FEATURE_LIMIT && !this_copy.features[number]);
    this_copy.features[number] = *each;
    is_first[number] = !list->states[number];
    if (is_first[number])
      list->states[number] = permanent_allocate((*each)->state_size);
    memcpy((*each)->state, &list->states[number], sizeof(void *));
  }
  this_copy.next = list->copies;
  atomic_signal_fence(memory_order_seq_cst);
  list->copies = &this_copy;
  choose_providers(list);
  for (unsigned number = 0; number < FEATURE_LIMIT; number++)
    if (this_copy.features[number] && this_copy.features[number]->join)
      this_copy.features[number]->join(is_first[number]);
}

void features_leave(void) {
  for (unsigned number = 0; number < FEATURE_LIMIT; number++)
    if (this_copy.features[number] && this_copy.features[number]->leave)
      this_copy.features[number]->leave();
}

void features_withdraw(void) {
  ASSERT(holds_lock());
  struct copy **link = &process->features.copies;
  while (*link && *link != &this_copy)
    link = &(*link)->next;
  if (*link)
    *link = this_copy.next;
  choose_providers(&process->features);
}

/* A signal handler may have parked a borrower, or jumped out of it, so this gives up in time. */
void features_await_borrowers(void) {
  enum { MOST_WAITS = 5000 };
  for (int waits = 0; process->features.borrowers > 0 && waits < MOST_WAITS; waits++)
    sleep_briefly();
}

const struct feature *feature_hold(unsigned number) {
  struct feature_list *list = &process->features;
  if (this_copy.features[number] || !list->providers[number])
    return this_copy.features[number];
  list->borrowers++;
  const struct feature *borrowed = list->providers[number];
  if (!borrowed)
    list->borrowers--;
  return borrowed;
}

void feature_release(const struct feature *held) {
  if (held && held != this_copy.features[held->number])
    process->features.borrowers--;
}
