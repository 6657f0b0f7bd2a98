/* Gives threads their blocks of each module's slots. */
#include "os/before_libc.h"
#include "os/system.h"
#include "process/module.h"
#include "shared/rows/paged_counts.h"

static uint64_t *tls_word(intptr_t tls_offset) {
  return (uint64_t *)(thread_pointer() + tls_offset);
}

static uint64_t distance_to(const struct module *module, const struct chunk *block) {
  return (uintptr_t)block->payload - (uintptr_t)module->slots;
}

/* The code reads the two words in the opposite order, so it never has the new offset alone. */
static void prepare_tables(void *its_abi) {
  struct abi_module *abi = its_abi;
  struct module *module = module_of(abi);
  runtime_enter();
  own_table();
  if (!module->entry_plus_one && abi->no_block == ABI_NO_BLOCK)
    module->entry_plus_one = tables_add_entry() + 1;
  if (module->entry_plus_one) {
    abi->entry = (uintptr_t)&process->tables.blank->distances[module->entry_plus_one - 1];
  } else if (abi->no_block == ABI_NO_BLOCK) {
    WARN_OF_LOSS("over 4000 instrumented libraries are loaded; the rest are not counted");
    store->header->flags |= PROFILE_INCOMPLETE;
    abi->no_block = distance_to(module, module->blocks.discarded);
  }
  __atomic_store_n(&abi->table_word,
                   module->entry_plus_one ? process->tables.word_offset : ZERO_WORD_OFFSET,
                   __ATOMIC_RELEASE);
  runtime_leave();
}

static uint64_t *distance_in_table(struct abi_module *abi) {
  if (!table_if_any() || !module_of(abi)->entry_plus_one ||
      __atomic_load_n(&abi->table_word, __ATOMIC_ACQUIRE) != known_word_offset)
    call_keeping_vectors(prepare_tables, abi);
  size_t entry_plus_one = module_of(abi)->entry_plus_one;
  return entry_plus_one ? &known_table()->distances[entry_plus_one - 1] : &abi->no_block;
}

/* The thread pointer is a temporary one, so anything may be written beside it. */
static void attach_before_libc(struct abi_module *abi, intptr_t tls_offset) {
  struct span slots = section_of(&abi->slots);
  uint64_t *scratch = required(pages_allocate(span_length(slots) + sizeof *scratch));
  *scratch = (uintptr_t)(scratch + 1) - (uintptr_t)slots.begin;
  if (!tls_offset)
    abi->table_word = SPARE_WORD_OFFSET;
  *tls_word(tls_offset ? tls_offset : abi->table_word) =
      tls_offset ? *scratch : (uintptr_t)scratch - abi->entry;
}

void thread_attach(struct abi_module *abi, intptr_t tls_offset) {
  if (is_before_libc()) {
    attach_before_libc(abi, tls_offset);
    return;
  }
  uint64_t signals = signals_block();
  if (!module_of(abi))
    module_register_from_hook(abi);
  struct module *module = module_of(abi);
  bool is_ignored = hooks_are_off();
  uint64_t *distance = tls_offset ? tls_word(tls_offset) : distance_in_table(abi);
  is_ignored |= !tls_offset && known_table() == process->tables.ignoring;
  if (tls_offset && module->tls_offset != tls_offset)
    module->tls_offset = tls_offset;
  /* A signal handler may have got here first. A table keeps its blocks from thread to thread. */
  if (*distance == ABI_NO_BLOCK)
    *distance = distance_to(module, is_ignored ? module->blocks.discarded
                                               : blocks_claim(&module->blocks, !tls_offset));
  signals_restore(signals);
}

void thread_attach_file(const struct abi_file *file, intptr_t tls_offset) {
  uint64_t distance;
  while ((distance = __atomic_load_n(tls_word(tls_offset), __ATOMIC_RELAXED)) == ABI_NO_BLOCK)
    thread_attach(follow(&file->module), tls_offset);
  *tls_word(file->word_offset) = (uintptr_t)follow(&file->slots) + distance;
}

/* A module may have code of both kinds, and so a thread may have two of its blocks. */
static uint64_t own_distance(const struct module *module, bool by_table) {
  const struct thread_table *table = by_table && module->entry_plus_one ? table_if_any() : NULL;
  return table                             ? table->distances[module->entry_plus_one - 1]
         : !by_table && module->tls_offset ? *tls_word(module->tls_offset)
                                           : ABI_NO_BLOCK;
}

static struct chunk *block_at(const struct module *module, uint64_t distance) {
  return (struct chunk *)((uintptr_t)module->slots + distance) - 1;
}

struct own_slot find_own_slot(const struct abi_module *abi, const uint64_t *slot) {
  const struct module *module = is_before_libc() ? NULL : module_of(abi);
  for (int by_table = 0; module && by_table < 2; by_table++) {
    struct chunk *block = block_at(module, own_distance(module, by_table));
    size_t index = ((uintptr_t)slot - (uintptr_t)(block + 1)) / ABI_SLOT_SIZE;
    if (index < entries_in(&abi->slots))
      return (struct own_slot){block, follow(&module->slots[index].next)};
  }
  return (struct own_slot){0};
}

/* Returns NULL if the slot is not in a block of this thread, or the disk is full. */
static void *claim_loop(const struct abi_module *abi, const uint64_t *slot) {
  struct own_slot own = find_own_slot(abi, slot);
  if (!own.block)
    return NULL;
  size_t first = first_slot_of_loop(abi, own.next);
  return chunk_claim(own.block, offset_of_slot(first), ABI_LOOP_SLOTS * sizeof *slot, true)
             ? own.block->payload + first
             : NULL;
}

void thread_attach_loop(struct abi_module *abi, intptr_t unused, uint64_t *slot) {
  (void)unused;
  void *counts = claim_loop(abi, slot);
  counts = counts ? counts : required(pages_allocate(ABI_LOOP_SLOTS * sizeof *slot));
  *slot = (uintptr_t)counts - (uintptr_t)slot;
  /* A signal handler may have forked just before that. The child's block is new, with no claim. */
  claim_loop(abi, slot);
}

/* A file's word only repeats the module's, so this follows any change to that. */
static void detach_files(const struct module *module) {
  for (const struct abi_file *file = (const void *)module->files.begin;
       file != (const void *)module->files.end; file++)
    if (file->word_offset)
      *tls_word(file->word_offset) = (uintptr_t)follow(&file->no_block);
}

/* With no block, any call comes to thread_attach. */
void ignore_program_calls(void) {
  ASSERT(holds_lock());
  if (process->ignore_depth++ > 0)
    return;
  process->alerts++;
  process->ignored_thread = thread_pointer();
  tables_start_ignoring();
  for (struct module *module = process->present_modules; module; module = module->next_present)
    if (module->tls_offset && !module->closed) {
      module->saved_tls_word = *tls_word(module->tls_offset);
      *tls_word(module->tls_offset) = ABI_NO_BLOCK;
      detach_files(module);
    }
}

void notice_program_calls(void) {
  if (--process->ignore_depth > 0)
    return;
  for (struct module *module = process->present_modules; module; module = module->next_present) {
    uint64_t *word = module->tls_offset ? tls_word(module->tls_offset) : NULL;
    if (word && (module->saved_tls_word || *word == distance_to(module, module->blocks.discarded)))
      *word = module->saved_tls_word ? module->saved_tls_word : ABI_NO_BLOCK;
    module->saved_tls_word = 0;
    detach_files(module);
  }
  tables_stop_ignoring();
  process->ignored_thread = NULL;
  process->alerts--;
}

static bool is_block_of(const struct module *module, uint64_t distance) {
  const struct chunk *block = module->blocks.newest;
  while (block && distance_to(module, block) != distance)
    block = block->older;
  return block;
}

static void forget_counts(struct module *module) {
  if (module->baseline)
    chunk_destroy(module->baseline);
  module->baseline = NULL;
  blocks_forget(&module->blocks);
}

void modules_drop_blocks(void) {
  for (struct module *module = process->modules; module; module = module->next) {
    /* If the module has gone, another may have its word by now. */
    if (module->tls_offset && is_block_of(module, *tls_word(module->tls_offset))) {
      *tls_word(module->tls_offset) = ABI_NO_BLOCK;
      detach_files(module);
    }
    if (module->entry_plus_one)
      tables_clear_entry(module->entry_plus_one - 1);
    forget_counts(module);
  }
}

void modules_start_child(void) {
  for (struct module *module = process->modules; module; module = module->next) {
    names_publish(module);
    module->saved_tls_word = 0;
    uint64_t own[2] = {own_distance(module, false), own_distance(module, true)};
    bool is_kept[2] = {is_block_of(module, own[0]), is_block_of(module, own[1])};
    forget_counts(module);
    for (int by_table = 0; by_table < 2; by_table++)
      if (is_kept[by_table])
        blocks_adopt(&module->blocks, block_at(module, own[by_table]), by_table);
  }
  targets_start_child();
}
