#include "process/module.h"

#include "os/system.h"

void modules_prepare_for_sandbox(void) {
  process->has_asked_for_sandbox = true;
  for (struct module *module = process->modules; module; module = module->next)
    blocks_fill_holes(&module->blocks);
  targets_prepare_for_sandbox();
}

static struct module *add_module(struct abi_module *abi, uint64_t key) {
  struct module *module = permanent_allocate(sizeof *module);
  module->abi = abi;
  module->key = key;
  size_t loop_slots = entries_in(&abi->loops) * ABI_LOOP_SLOTS;
  blocks_init(&module->blocks, ++store->last_number, entries_in(&abi->slots) + loop_slots,
              loop_slots);
  module->blocks.fills_holes = loop_slots && may_be_sandboxed();
  names_start(module);
  names_publish(module);
  module->next = process->modules;
  __atomic_store_n(&process->modules, module, __ATOMIC_RELEASE);
  return module;
}

/* The modules with one key that have gone, and so can be used again. */
struct twins {
  uint64_t key;
  struct module *first;
};

static int twins_order(const void *left, const void *right) {
  return ((const struct twins *)left)->key != ((const struct twins *)right)->key;
}

static struct twins *twins_of(uint64_t key, bool may_add) {
  struct twins none = {key, NULL};
  struct twins *found = table_find(&process->gone_modules, key, &none, twins_order);
  return found || !may_add ? found
                           : required(table_add(&process->gone_modules, permanent_arena(), key,
                                                &none, sizeof none));
}

/* Destructors run at dlclose and at exit alike. Only after dlclose has the module's memory gone. */
static void collect_gone_modules(void) {
  for (struct module **link = &process->present_modules, *module; (module = *link);) {
    if (!module->closed || memory_holds(&module->abi->state, (uintptr_t)module)) {
      link = &module->next_present;
      continue;
    }
    __atomic_store_n(link, module->next_present, __ATOMIC_SEQ_CST);
    size_t entry_plus_one = module->entry_plus_one;
    module->abi = NULL;
    module->tls_offset = 0;
    module->entry_plus_one = 0;
    if (entry_plus_one)
      tables_free_entry(entry_plus_one - 1);
    blocks_release_all(&module->blocks);
    struct twins *twins = twins_of(module->key, true);
    module->next_present = twins->first;
    twins->first = module;
  }
}

static struct module *adopt(struct abi_module *abi) {
  collect_gone_modules();
  uint64_t key = names_key(abi);
  struct twins *twins = twins_of(key, false);
  struct module *module = twins ? twins->first : NULL;
  if (!module)
    return add_module(abi, key);
  twins->first = module->next_present;
  return module;
}

void module_register(struct abi_module *abi) {
  ASSERT(holds_lock());
  if (abi->state)
    return;
  store_open(process->program);
  struct module *module = adopt(abi);
  module->abi = abi;
  module->closed = false;
  module->slots = follow(&abi->slots.start);
  module->files = section_of(&abi->files);
  targets_open_module(module);
  TELL_FEATURES(add_module, module)
  module->next_present = process->present_modules;
  __atomic_store_n(&process->present_modules, module, __ATOMIC_RELEASE);
  __atomic_store_n(&abi->state, (uintptr_t)module, __ATOMIC_RELEASE);
}

static void register_under_lock(void *abi) {
  runtime_enter();
  module_register(abi);
  runtime_leave();
}

void module_register_from_hook(struct abi_module *abi) {
  call_keeping_vectors(register_under_lock, abi);
}

static void list_chain(struct chunk_list *list, size_t capacity, struct chunk *chunk) {
  for (; chunk; chunk = chunk->older, list->count++)
    if (list->count < capacity)
      list->chunks[list->count] = chunk;
}

bool list_own_chunks(struct chunk_list *list, struct arena *arena) {
  for (size_t capacity = 0;;) {
    list->count = 0;
    list_chain(list, capacity, store->ledger.newest);
    list_chain(list, capacity, store->other_chunks);
    list_chain(list, capacity, process->targets);
    for (struct module *module = process->modules; module; module = module->next) {
      list_chain(list, capacity, module->stored);
      list_chain(list, capacity, module->blocks.newest);
      list_chain(list, capacity, module->baseline);
    }
    if (list->count <= capacity)
      return true;
    capacity = 2 * list->count;
    if (!(list->chunks = arena_allocate(arena, capacity * sizeof *list->chunks)))
      return false;
  }
}
