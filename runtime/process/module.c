#include "process/module.h"

#include "os/system.h"
#include "shared/rows/packing.h"

#include <string.h>

/* Lists each function of each slot, if `uses` is not NULL. Returns how many. */
static size_t list_slot_uses(const struct abi_module *abi, struct slot_use *uses) {
  const char *records = follow(&abi->records.start);
  const struct abi_slot *first = follow(&abi->slots.start);
  size_t count = 0;
  for (const struct abi_slot *slot = first; slot != follow(&abi->slots.stop); slot++)
    for (const struct abi_slot *use = slot; use && use->record;
         use = use->next ? follow(&use->next) : NULL) {
      if (uses)
        uses[count] = (struct slot_use){(uint32_t)(slot - first),
                                        (uint32_t)((char *)follow(&use->record) - records)};
      count++;
    }
  return count;
}

static struct chunk *describe(const struct abi_module *abi) {
  struct span records = section_of(&abi->records);
  size_t use_count = list_slot_uses(abi, NULL);
  size_t size = sizeof(struct module_payload) + use_count * sizeof(struct slot_use);
  struct chunk *chunk = required(chunk_create(CHUNK_MODULE, 0, size + span_length(records)));
  struct module_payload *payload = (void *)(chunk + 1);
  payload->use_count = list_slot_uses(abi, payload->uses);
  memcpy((char *)payload + size, records.begin, span_length(records));
  return chunk;
}

/* Packing takes longer than writing, so a small description is stored as it is. */
static struct chunk *form_to_store(struct chunk *description) {
  enum { LARGEST_UNPACKED = 128 * 1024 };
  size_t size = description->payload_size > LARGEST_UNPACKED ? module_pack(description, NULL) : 0;
  struct chunk *packed = size ? chunk_create(CHUNK_PACKED_MODULE, description->module, size) : NULL;
  if (packed)
    module_pack(description, (unsigned char *)(packed + 1));
  return packed ? packed : description;
}

static struct module *add_module(const struct abi_module *abi, struct chunk *description) {
  struct module *module = permanent_allocate(sizeof *module);
  module->description = description;
  description->module = ++store->last_number;
  module->stored = form_to_store(description);
  chunk_publish(module->stored);
  blocks_init(&module->blocks, description->module,
              span_length(section_of(&abi->slots)) / ABI_SLOT_SIZE);
  module->next = process->modules;
  __atomic_store_n(&process->modules, module, __ATOMIC_RELEASE);
  return module;
}

/* The modules with one description that have gone, and so can be used again. */
struct twins {
  const struct chunk *description;
  struct module *first;
};

static int twins_order(const void *left, const void *right) {
  const struct chunk *a = ((const struct twins *)left)->description;
  const struct chunk *b = ((const struct twins *)right)->description;
  return a->payload_size != b->payload_size || memcmp(a + 1, b + 1, a->payload_size) != 0;
}

static struct twins *twins_of(const struct chunk *description, bool may_add) {
  struct twins key = {description, NULL};
  uint64_t hash = hash_bytes(0, description + 1, description->payload_size);
  struct twins *found = table_find(&process->gone_modules, hash, &key, twins_order);
  return found || !may_add ? found
                           : required(table_add(&process->gone_modules, permanent_arena(), hash,
                                                &key, sizeof key));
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
    struct twins *twins = twins_of(module->description, true);
    module->next_present = twins->first;
    twins->first = module;
  }
}

static struct module *adopt(const struct abi_module *abi) {
  collect_gone_modules();
  struct chunk *description = describe(abi);
  struct twins *twins = process->gone_modules.count ? twins_of(description, false) : NULL;
  struct module *module = twins ? twins->first : NULL;
  if (!module)
    return add_module(abi, description);
  twins->first = module->next_present;
  chunk_destroy(description);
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
