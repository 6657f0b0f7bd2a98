#include "core/module.h"

#include "core/message.h"
#include "core/process.h"
#include "core/system.h"

#include <string.h>

static void *follow(const int32_t *distance) { return (char *)distance + *distance; }

static uint64_t *tls_word(intptr_t tls_offset) {
  return (uint64_t *)(thread_pointer() + tls_offset);
}

static uint64_t tls_word_for(const struct module *module, const struct chunk *block) {
  return (uintptr_t)block->payload - (uintptr_t)module->slots;
}

static struct module *module_of(struct abi_module *abi) {
  return (struct module *)(uintptr_t)__atomic_load_n(&abi->state, __ATOMIC_ACQUIRE);
}

static struct span section_of(const struct abi_section *section) {
  return (struct span){follow(&section->start), follow(&section->stop)};
}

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

static struct module *find_closed_twin(const struct chunk *description) {
  for (struct module *module = process->modules.first; module; module = module->next)
    if (!module->loaded && module->description->payload_size == description->payload_size &&
        memcmp(module->description + 1, description + 1, description->payload_size) == 0)
      return module;
  return NULL;
}

static struct module *add_module(const struct abi_module *abi, struct chunk *description) {
  struct module *module = process_allocate(sizeof *module);
  module->description = description;
  description->module = ++process->modules.count;
  chunk_publish(description);
  blocks_init(&module->blocks, description->module,
              span_length(section_of(&abi->slots)) / ABI_SLOT_SIZE);
  module->has_unread_settings = true;
  module->gate_count = span_length(section_of(&abi->gates)) / sizeof(struct abi_gate);
  module->gates = process_allocate(module->gate_count * sizeof *module->gates);
  module->next = process->modules.first;
  process->modules.first = module;
  return module;
}

/* A gate's record is read from the copy, which dlclose leaves in place. */
static void list_gates(struct module *module, const struct abi_module *abi) {
  struct abi_gate *gates = follow(&abi->gates.start);
  for (size_t i = 0; i < module->gate_count; i++) {
    struct span rest = module_records(module->description);
    rest.begin += (char *)follow(&gates[i].record) - (char *)follow(&abi->records.start);
    record_next(&rest, &module->gates[i].record);
    module->gates[i].abi = &gates[i];
  }
}

static struct module *adopt(const struct abi_module *abi) {
  struct chunk *description = describe(abi);
  struct module *module = find_closed_twin(description);
  if (module) {
    chunk_destroy(description);
    blocks_release_all(&module->blocks);
  } else {
    module = add_module(abi, description);
  }
  module->slots = follow(&abi->slots.start);
  list_gates(module, abi);
  return module;
}

static void start_ignoring(struct module *module) {
  module->saved_tls_word = *tls_word(module->tls_offset);
  *tls_word(module->tls_offset) = tls_word_for(module, module->blocks.discarded);
}

static void module_register(struct abi_module *abi, intptr_t tls_offset) {
  if (abi->state)
    return;
  store_open();
  struct module *module = adopt(abi);
  module->tls_offset = tls_offset;
  module->loaded = true;
  if (program_calls_are_ignored())
    start_ignoring(module);
  process->gates.stale = true;
  __atomic_store_n(&abi->state, (uintptr_t)module, __ATOMIC_RELEASE);
}

struct hook_call {
  struct abi_module *abi;
  intptr_t tls_offset;
};

static void register_under_lock(void *argument) {
  struct hook_call *call = argument;
  runtime_enter();
  module_register(call->abi, call->tls_offset);
  runtime_leave();
}

void module_register_from_hook(struct abi_module *abi, intptr_t tls_offset) {
  call_keeping_vectors(register_under_lock, &(struct hook_call){abi, tls_offset});
}

EXPORTED void ABI_OPEN(struct abi_module *abi, intptr_t tls_offset) {
  runtime_enter();
  process_add_user();
  module_register(abi, tls_offset);
  runtime_leave();
}

/* At exit the module's code may yet run, and it is still counted. */
EXPORTED void ABI_CLOSE(struct abi_module *abi) {
  runtime_enter();
  module_of(abi)->loaded = false;
  process_drop_user();
  runtime_leave();
}

void thread_attach(struct abi_module *abi, intptr_t tls_offset) {
  uint64_t signals = signals_block();
  if (!module_of(abi))
    module_register_from_hook(abi, tls_offset);
  struct module *module = module_of(abi);
  /* A signal handler may have got here first. */
  if (*tls_word(tls_offset) == ABI_NO_BLOCK)
    *tls_word(tls_offset) = tls_word_for(module, blocks_claim(&module->blocks));
  signals_restore(signals);
}

void ignore_program_calls(void) {
  if (process->modules.ignore_depth++ > 0)
    return;
  process->modules.ignored_thread = thread_pointer();
  for (struct module *module = process->modules.first; module; module = module->next)
    if (module->loaded)
      start_ignoring(module);
}

void notice_program_calls(void) {
  if (--process->modules.ignore_depth > 0)
    return;
  for (struct module *module = process->modules.first; module; module = module->next)
    if (module->loaded)
      *tls_word(module->tls_offset) = module->saved_tls_word;
  process->modules.ignored_thread = NULL;
}

void modules_start_child(void) {
  for (struct module *module = process->modules.first; module; module = module->next) {
    chunk_publish(module->description);
    if (module->baseline)
      chunk_destroy(module->baseline);
    module->baseline = NULL;
    uint64_t word = module->loaded ? *tls_word(module->tls_offset) : ABI_NO_BLOCK;
    blocks_start_child(&module->blocks, (uintptr_t)module->slots + word);
  }
}
