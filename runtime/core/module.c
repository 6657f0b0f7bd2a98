#include "core/module.h"

#include "core/message.h"
#include "core/process.h"
#include "core/system.h"

#include <string.h>

static void *follow(const int32_t *distance) { return (char *)distance + *distance; }

static uint64_t *tls_word(intptr_t tls_offset) {
  return (uint64_t *)(thread_pointer() + tls_offset);
}

static uint64_t tls_word_for(const struct chunk *block) {
  return (uintptr_t)block->payload + ABI_BIAS;
}

static struct module *module_of(struct abi_module *abi) {
  return (struct module *)(uintptr_t)__atomic_load_n(&abi->state, __ATOMIC_ACQUIRE);
}

struct unit_contents {
  size_t size;
  size_t slots;
  size_t gates;
  bool has_settings;
};

static struct unit_contents measure_unit(const struct abi_unit *unit) {
  struct unit_contents contents = {0};
  const char *first = follow(&unit->records);
  const char *next = first;
  for (struct record record; record_next(&next, NULL, &record);) {
    enum record_kind kind = record_kind(&record);
    contents.slots += kind == RECORD_FUNCTION;
    contents.gates += kind == RECORD_GATE;
    contents.has_settings |= kind == RECORD_COUNTER || kind == RECORD_RETURN;
  }
  contents.size = (size_t)(next - first);
  return contents;
}

static struct module *find_closed_twin(const struct chunk *records) {
  for (struct module *module = process->modules.first; module; module = module->next)
    if (!module->loaded && module->records->payload_size == records->payload_size &&
        memcmp(module->records + 1, records + 1, records->payload_size) == 0)
      return module;
  return NULL;
}

static void list_gates(struct module *module) {
  const char *next = (const char *)(module->records + 1);
  const char *end = next + module->records->payload_size;
  module->gates = process_allocate(module->gate_count * sizeof *module->gates);
  struct record record;
  for (size_t i = 0; i < module->gate_count && record_next(&next, end, &record);)
    if (record_kind(&record) == RECORD_GATE)
      module->gates[i++].record = record;
}

static struct module *add_module(struct chunk *records, const struct unit_contents *contents) {
  struct module *module = process_allocate(sizeof *module);
  module->records = records;
  records->module = ++process->modules.count;
  chunk_publish(records);
  blocks_init(&module->blocks, records->module, contents->slots);
  module->has_unread_settings = contents->has_settings;
  module->gate_count = contents->gates;
  list_gates(module);
  module->next = process->modules.first;
  process->modules.first = module;
  return module;
}

/* Lays the units' slots end to end, and finds the module's state. */
static struct module *adopt(struct abi_module *abi) {
  struct abi_unit *units = follow(&abi->first_unit);
  size_t unit_count = (size_t)((struct abi_unit *)follow(&abi->end_of_units) - units);
  struct arena scratch = {0};
  struct unit_contents *contents = required(arena_allocate(&scratch, unit_count * sizeof *contents));
  struct unit_contents total = {0};
  for (size_t i = 0; i < unit_count; i++) {
    contents[i] = measure_unit(&units[i]);
    units[i].bias = ABI_BIAS + total.slots * ABI_SLOT_SIZE;
    total.size += contents[i].size;
    total.slots += contents[i].slots;
    total.gates += contents[i].gates;
    total.has_settings |= contents[i].has_settings;
  }
  struct chunk *records = required(chunk_create(CHUNK_MODULE, 0, total.size));
  for (size_t i = 0, offset = 0; i < unit_count; offset += contents[i++].size)
    memcpy((char *)(records + 1) + offset, follow(&units[i].records), contents[i].size);

  struct module *module = find_closed_twin(records);
  if (module) {
    chunk_destroy(records);
    blocks_release_all(&module->blocks);
  } else {
    module = add_module(records, &total);
  }
  for (size_t i = 0, listed = 0; i < unit_count; i++)
    for (size_t j = 0; j < contents[i].gates; j++)
      module->gates[listed++].abi = (struct abi_gate *)follow(&units[i].gates) + j;
  arena_free(&scratch);
  return module;
}

static void start_ignoring(struct module *module) {
  module->saved_tls_word = *tls_word(module->tls_offset);
  *tls_word(module->tls_offset) = tls_word_for(module->blocks.discarded);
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
  /* A signal handler may have got here first. */
  if (!*tls_word(tls_offset))
    *tls_word(tls_offset) = tls_word_for(blocks_claim(&module_of(abi)->blocks));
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

bool program_calls_are_ignored(void) {
  return atomic_load_explicit(&process->modules.ignored_thread, memory_order_relaxed) ==
         thread_pointer();
}

void modules_start_child(void) {
  for (struct module *module = process->modules.first; module; module = module->next) {
    chunk_publish(module->records);
    uint64_t word = module->loaded ? *tls_word(module->tls_offset) : 0;
    blocks_start_child(&module->blocks, word ? (void *)(uintptr_t)(word - ABI_BIAS) : NULL);
  }
}
