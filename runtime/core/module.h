/* The instrumented executable and libraries in the process. */
#ifndef INSTR_CORE_MODULE_H
#define INSTR_CORE_MODULE_H

#include "abi/abi.h"
#include "core/blocks.h"
#include "core/gates.h"

/* Outlives dlclose, and is used again if the same library comes back. */
struct module {
  struct module *next;
  struct chunk *description;
  bool loaded;
  const struct abi_slot *slots;
  intptr_t tls_offset; /* from the thread pointer to the module's TLS word */
  uint64_t saved_tls_word;
  struct block_pool blocks;
  struct chunk *baseline; /* NULL until instr_reset */
  bool has_unread_settings;
  struct gate *gates;
  size_t gate_count;
};

struct module_list {
  struct module *first;
  _Atomic uint32_t count; /* of the numbers given to modules and trees */
  _Atomic(char *) ignored_thread;
  unsigned ignore_depth;
};

/* Makes a module known. Its code may run before its constructor, so the hooks
   call this too. */
void module_register_from_hook(struct abi_module *abi, intptr_t tls_offset);

/* libc may call back into the program on the runtime's behalf, to its malloc
   above all. Between these two, this thread's calls are neither counted nor
   gated. They nest, and need the lock. */
void ignore_program_calls(void);
void notice_program_calls(void);

/* Moves every module over to a forked child's file. */
void modules_start_child(void);

/* The hook behind ABI_ATTACH: gives this thread a block of the module's slots. */
void thread_attach(struct abi_module *abi, intptr_t tls_offset);

#endif
