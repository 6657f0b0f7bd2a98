/* The instrumented executable and libraries in the process. */
#ifndef INSTR_PROCESS_MODULE_H
#define INSTR_PROCESS_MODULE_H

#include "abi/abi.h"
#include "store/blocks.h"
#include "process/process.h"
#include "shared/base/record.h"

/* Outlives dlclose, and is used again if the same library comes back. */
struct module {
  struct module *next;
  struct module *next_present; /* or, once it has gone, the next with the same names */
  uint64_t key;
  struct module_names names;  /* these outlive dlclose too. Only names_of gives the uses. */
  struct chunk *stored;       /* what the file has of them, which is one of the next two */
  struct chunk *packed_names; /* NULL until needed */
  struct chunk *key_only;
  struct abi_module *abi; /* NULL once it has gone */
  bool closed;            /* its destructors have run. At exit, its code may still run too. */
  const struct abi_slot *slots;
  /* Where threads keep their distances (abi.h). Each is zero until that kind of code has run. */
  _Atomic intptr_t tls_offset;
  size_t entry_plus_one;
  uint64_t saved_tls_word;
  struct span files; /* only an executable has any, so they never go */
  /* What holds its code. It is empty once that may be unmapped. */
  _Atomic uintptr_t image_start;
  _Atomic uintptr_t image_end;
  struct block_pool blocks;
  struct chunk *baseline; /* NULL until instr_reset */
  void *feature_data[FEATURE_LIMIT];
};

/* What one of the distances in abi.h leads to. */
static inline void *follow(const int32_t *distance) { return (char *)distance + *distance; }

static inline struct span section_of(const struct abi_section *section) {
  return (struct span){follow(&section->start), follow(&section->stop)};
}

/* Of a section of struct abi_slot. */
static inline size_t entries_in(const struct abi_section *section) {
  return span_length(section_of(section)) / sizeof(struct abi_slot);
}

/* The number of the first slot that has this loop's counts. */
static inline size_t first_slot_of_loop(const struct abi_module *abi, const struct abi_slot *loop) {
  const struct abi_slot *loops = follow(&abi->loops.start);
  return entries_in(&abi->slots) + (size_t)(loop - loops) * ABI_LOOP_SLOTS;
}

static inline struct module *module_of(const struct abi_module *abi) {
  return (struct module *)(uintptr_t)__atomic_load_n(&abi->state, __ATOMIC_ACQUIRE);
}

/* Makes a module known. Needs the lock. */
void module_register(struct abi_module *abi);
/* The same for a hook, since a module's code may run before its constructor. */
void module_register_from_hook(struct abi_module *abi);

/* names.c. These need the lock. */

/* Equal for two modules only if their slots mean the same. */
uint64_t names_key(const struct abi_module *abi);
void names_start(struct module *module);
const struct module_names *names_of(struct module *module);
/* The record that a distance in the loaded module leads to, in a form that outlives dlclose. */
struct record lasting_record(const struct module *module, const int32_t *distance);
/* Puts the names in the run folder, unless they are there, and the module in the process's file. */
void names_publish(struct module *module);

/* Lists all the chunks of the process. Other threads may be adding blocks meanwhile. Returns false
   if there is no memory. */
bool list_own_chunks(struct chunk_list *list, struct arena *arena);

/* libc may call back into the program on the runtime's behalf, as to a static program's own
   strlen. Between these two, this thread's calls are neither counted nor gated. They nest, and
   need the lock. */
void ignore_program_calls(void);
void notice_program_calls(void);

/* Just before the program installs a seccomp filter. */
void modules_prepare_for_sandbox(void);

/* Moves every module over to a forked child's file. */
void modules_start_child(void);
/* Takes every block away, so that a later call gets a new one. This must be the only thread. */
void modules_drop_blocks(void);

/* The hook behind ABI_ATTACH: gives this thread a block of the module's slots. The offset is
   zero for -fPIC code. */
void thread_attach(struct abi_module *abi, intptr_t tls_offset);
/* The hook behind ABI_ATTACH_FILE: does that if need be, and sets the file's word. */
void thread_attach_file(const struct abi_file *file, intptr_t tls_offset);
/* The hook behind ABI_ATTACH_LOOP: sets a loop's slot, in this thread's block. */
void thread_attach_loop(struct abi_module *abi, intptr_t unused, uint64_t *slot);
/* For a slot with no record, in a block of this thread. Both are NULL if it is in none. */
struct own_slot {
  struct chunk *block;
  const void *next; /* what the abi_slot leads to */
};
struct own_slot find_own_slot(const struct abi_module *abi, const uint64_t *slot);

/* nameplates.c: the hook behind ABI_NEW_TARGET. */
void count_new_target(struct abi_module *abi, intptr_t unused, uint64_t *slot, uintptr_t target);

/* targets.c. All but the first need the lock. */

struct identity {
  uint64_t key; /* as in a struct target_cell */
  bool lasts;   /* until some module opens or closes at that address */
};
/* Counts a call in the table of a caller's slot, and lets generated code find the cell next time.
 */
void targets_count(uint64_t *slot, uint64_t caller, uintptr_t target, struct identity callee);
void targets_open_module(struct module *module);
void targets_close_module(struct module *module);
/* Makes room for targets beforehand, if this process may be unable to later. */
void targets_prepare_for_sandbox(void);
void targets_start_child(void);
void targets_reset(void);

#endif
