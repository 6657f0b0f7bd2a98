/* The tables in which generated code counts calls through pointers (abi.h).

   A table belongs to a slot of a block, and so to one thread at a time. It is in the live data
   file, and never moves. One that is full is left as it is for readers to add up, and the slot gets
   a larger one. Learning a target takes no lock, and as a rule no system call, so a signal handler
   and a sandbox may both do it. */
#include "os/executable.h"
#include "os/hot.h"
#include "os/system.h"
#include "process/module.h"

_Static_assert(sizeof(struct target_cell) == ABI_CELL_SIZE &&
                   sizeof(struct target_table) == ABI_CELL_SIZE &&
                   offsetof(struct target_table, mask) == 0 &&
                   offsetof(struct target_cell, address) == 0 &&
                   offsetof(struct target_cell, calls) == 8,
               "generated code relies on this layout");

enum {
  /* The address of a cell whose target must be looked at again. A search goes on past it. */
  FORGOTTEN = 1,
  FIRST_TABLE_SIZE = 2,
  TABLE_GROWTH = 4,
  /* A JIT compiler may make targets without end, and they are not counted anyway. */
  LARGEST_TABLE_FOR_UNKNOWN_TARGETS = 1 << 17,
  LARGEST_USUAL_CHUNK = 1 << 20,
  ROOM_FOR_A_SANDBOX = 1 << 17
};

/* Each is twice the size of the last. Its `mark` is how many bytes have been handed out. */
static struct chunk *add_chunk(size_t room) {
  const struct chunk *newest = process->targets;
  size_t size = newest && newest->payload_size < LARGEST_USUAL_CHUNK ? 2 * newest->payload_size
                : newest                                             ? LARGEST_USUAL_CHUNK
                                                                     : 0;
  size = whole_pages(sizeof *newest + (size > room ? size : room)) - sizeof *newest;
  uint64_t signals = signals_block();
  struct chunk *chunk = chunk_create(CHUNK_TARGETS, 0, size);
  if (chunk) {
    chunk_publish(chunk);
    chunk_push(&process->targets, chunk);
  } else {
    store_note_no_memory();
  }
  signals_restore(signals);
  return chunk;
}

static void *take_room(size_t size) {
  for (struct chunk *chunk = process->targets;;) {
    size_t offset = chunk ? __atomic_fetch_add(&chunk->mark, size, __ATOMIC_RELAXED) : 0;
    if (chunk && offset + size <= chunk->payload_size)
      return (char *)(chunk + 1) + offset;
    if (process->has_asked_for_sandbox || !(chunk = add_chunk(size)))
      return NULL;
  }
}

static size_t size_of(const struct target_table *table) { return table->mask / ABI_CELL_SIZE + 1; }

/* A search does not wrap round, so there are cells beyond the `size` that it may start at. The last
   stays empty. With its head, a table is a whole number of cache lines. */
static struct target_table *new_table(size_t size, uint64_t caller) {
  size_t cell_count = size + size / 4 + 1;
  struct target_table *table = take_room((cell_count + 1) * ABI_CELL_SIZE);
  if (table) {
    table->mask = (size - 1) * ABI_CELL_SIZE;
    table->caller = caller;
    table->cell_count = cell_count;
  }
  return table;
}

/* Returns NULL if the table is full. A signal handler may be doing the same. */
static struct target_cell *claim_cell(struct target_table *table, uintptr_t target, uint64_t key) {
  size_t start = (target * ABI_TARGET_FACTOR >> ABI_TARGET_SHIFT & table->mask) / ABI_CELL_SIZE;
  for (size_t i = start; i + 1 < table->cell_count; i++) {
    struct target_cell *cell = &table->cells[i];
    uint64_t known = cell->key;
    if (known == key && (cell->address == FORGOTTEN || cell->address == target))
      return cell;
    if (known)
      continue;
    if (table->used > size_of(table) / 2)
      return NULL;
    /* A call of a null pointer has found this empty cell's address to be its own. */
    if (cell->calls)
      cell->calls = 0;
    if (atomic_compare_exchange_strong(&cell->key, &known, key)) {
      table->used++;
      return cell;
    }
  }
  return NULL;
}

void targets_count(uint64_t *slot, uint64_t caller, uintptr_t target, struct identity callee) {
  struct target_table *table = (struct target_table *)*slot;
  struct target_cell *cell;
  while (!table || !(cell = claim_cell(table, target, callee.key))) {
    size_t size = table ? TABLE_GROWTH * size_of(table) : FIRST_TABLE_SIZE;
    if ((callee.key == TARGET_IN_USE && size > LARGEST_TABLE_FOR_UNKNOWN_TARGETS) ||
        !(table = new_table(size, caller)))
      return;
    *slot = (uintptr_t)table;
  }
  add_alone(&cell->calls, 1);
  STORE(cell->address, callee.lasts ? target : FORGOTTEN);
}

static void visit_cells(void (*visit)(struct target_cell *, const struct module *),
                        const struct module *module) {
  for (const struct chunk *chunk = process->targets; chunk; chunk = chunk->older) {
    struct span rest = payload_bytes(chunk);
    for (struct target_table *table; (table = take_target_table(&rest));)
      for (size_t i = 0; i < table->cell_count; i++)
        visit(&table->cells[i], module);
  }
}

static void forget_if_within(struct target_cell *cell, const struct module *module) {
  if (cell->address >= module->image_start && cell->address < module->image_end)
    cell->address = FORGOTTEN;
}

/* Linkers put a module's code between its first segment and its data. */
void targets_open_module(struct module *module) {
  const struct abi_module *abi = module->abi;
  module->image_start = abi->start;
  module->image_end = abi->start ? (uintptr_t)abi : 0;
  visit_cells(forget_if_within, module);
  process->has_pointer_calls |= span_length(section_of(&abi->callers)) > 0;
  targets_prepare_for_sandbox();
}

/* Another library may come to the same address. */
void targets_close_module(struct module *module) {
  if (is_lasting_constant(module->slots))
    return;
  visit_cells(forget_if_within, module);
  module->image_end = 0;
}

void targets_prepare_for_sandbox(void) {
  const struct chunk *newest = process->targets;
  bool has_room = newest && newest->mark + ROOM_FOR_A_SANDBOX / 2 <= newest->payload_size;
  if (process->has_pointer_calls && !has_room && may_be_sandboxed())
    add_chunk(ROOM_FOR_A_SANDBOX);
}

void targets_start_child(void) {
  for (struct chunk *chunk = process->targets, *older; chunk; chunk = older) {
    older = chunk->older;
    chunks_forget(chunk);
  }
  process->targets = NULL;
  targets_prepare_for_sandbox();
}

static void take_baseline(struct target_cell *cell, const struct module *unused) {
  (void)unused;
  if (cell->key)
    cell->baseline = cell->calls;
}

void targets_reset(void) { visit_cells(take_baseline, NULL); }
