#include "twins.h"

#include "base/keyed.h"

/* Follows both back to the process at which their ways part. If that one waited for the first
   branch before it began the second, it does so in every run. */
static enum start_order order_of_pair(const struct traced_process *a,
                                      const struct traced_process *b) {
  const struct traced_process *tops[2] = {NULL, NULL};
  while (a && b && a != b) {
    const struct traced_process **younger = a->index > b->index ? &a : &b;
    tops[younger == &b] = *younger;
    *younger = (*younger)->parent;
  }
  if (a != b)
    return STARTS_UNTOLD;
  if (!tops[0] || !tops[1])
    return STARTS_IN_TURN;
  if (tops[0]->is_from_thread || tops[1]->is_from_thread)
    return STARTS_UNTOLD;
  return tops[0]->reaped_before > tops[1]->index ? STARTS_RACING : STARTS_IN_TURN;
}

enum start_order start_order_of(struct twins twins) {
  enum start_order worst = STARTS_IN_TURN;
  for (size_t i = 1; i < twins.count; i++) {
    enum start_order order = order_of_pair(twins.members[i - 1], twins.members[i]);
    worst = order > worst ? order : worst;
  }
  return worst;
}

uint64_t hash_with_traits(uint64_t hash, const struct traced_process *process,
                          const struct chosen_traits *traits) {
  for (size_t i = 0; i < traits->count; i++)
    hash = hash_with_trait(hash, process->traits, process->trait_count, traits->names[i]);
  return hash;
}

/* Otherwise the parent that it saw may have been instr. */
static bool has_waiting_parent(const struct traced_process *process) {
  const struct traced_process *parent = process->parent;
  while (parent && parent->pid == process->pid)
    parent = parent->parent;
  return parent && parent->reaped_before >= process->reaped_before;
}

/* Such a trait has another value in a replay, which is started in another way. */
static bool depends_on_caller(uint32_t name, struct twins twins) {
  for (size_t i = 0; name == TRAIT_OF_PARENT && i < twins.count; i++)
    if (!has_waiting_parent(twins.members[i]))
      return true;
  struct span list = span_of("_,SHLVL,OLDPWD,MAKEFLAGS,MFLAGS,LD_PRELOAD");
  for (struct span item; span_next_item(&list, &item);)
    if (trait_name(item) == name)
      return true;
  return false;
}

struct candidate {
  uint64_t name;
  uint32_t value; /* the first that was seen */
  size_t sharers; /* that have that value */
};

static struct table find_candidates(struct twins twins, struct arena *arena) {
  struct table candidates = {0};
  for (size_t i = 0; i < twins.count; i++)
    for (size_t j = 0; j < twins.members[i]->trait_count; j++) {
      struct trait trait = twins.members[i]->traits[j];
      struct candidate *candidate = keyed_row(&candidates, trait.name, sizeof *candidate, arena);
      candidate->value = candidate->sharers ? candidate->value : trait.value;
      candidate->sharers += candidate->value == trait.value;
    }
  return candidates;
}

/* How many classes the traits make of them, or zero if the other run has other classes. */
static size_t count_classes(struct twins twins, struct twins again,
                            const struct chosen_traits *traits) {
  struct table classes = {0};
  struct arena scratch = {0};
  uint64_t balance = 0;
  for (size_t i = 0; i < twins.count; i++) {
    uint64_t hash = hash_with_traits(0, twins.members[i], traits);
    keyed_add(&classes, hash, &scratch);
    balance += hash;
  }
  for (size_t i = 0; i < again.count; i++)
    balance -= hash_with_traits(0, again.members[i], traits);
  arena_free(&scratch);
  return balance ? 0 : classes.count;
}

struct chosen_traits choose_traits(struct twins twins, struct twins again) {
  struct arena scratch = {0};
  struct table candidates = find_candidates(twins, &scratch);
  struct chosen_traits best = {0};
  size_t most_classes = 1;
  for (size_t round = 0; round < MOST_CHOSEN_TRAITS && round == best.count; round++) {
    struct chosen_traits tried = best;
    tried.count++;
    for (size_t i = 0; i < candidates.count && most_classes < twins.count; i++) {
      const struct candidate *candidate = candidates.rows[i];
      tried.names[round] = (uint32_t)candidate->name;
      if (candidate->sharers == twins.count || depends_on_caller(tried.names[round], twins))
        continue;
      size_t classes = count_classes(twins, again, &tried);
      if (classes > most_classes) {
        most_classes = classes;
        best = tried;
      }
    }
  }
  arena_free(&scratch);
  return best;
}
