// The runtime's functions that generated code calls in the ordinary way (abi/abi.h).
#ifndef INSTR_PLUGIN_EMIT_HOOKS_H
#define INSTR_PLUGIN_EMIT_HOOKS_H

#include "gcc/gcc.h"

enum class hook {
  time_enter,
  time_leave,
  memory_enter,
  memory_leave,
  context_enter,
  context_leave,
  keys_wanted,
  key_read,
  key_enter,
  allocated,
  before_new,
  before_setjmp,
  after_setjmp,
  before_switch,
  after_switch,
  before_resolver,
  before_tail_call,
  after_tail_call,
  time_hand_over,
  memory_hand_over,
  context_hand_over,
  before_process_call,
  after_process_call,
  clone_child,
  count
};

tree hook_declaration(hook which);
// In lto1 too, which has declarations of its own.
bool is_hook(tree function);
bool is_hook(tree function, hook which); // takes NULL_TREE too
bool calls_hook(gimple *statement, hook which);
void register_hook_roots(const char *plugin_name);

#endif
