// The changes that the plugin makes to the current function, one file each.
#ifndef INSTR_PLUGIN_TRANSFORMS_H
#define INSTR_PLUGIN_TRANSFORMS_H

#include "gcc.h"

// count.cc
void add_count(bool exact);

// fast_loops.cc
void defer_counts_in_loops();

// tune.cc
void share_counts();
void emit_own_slots();

// loads.cc
void shorten_slot_loads();

// gate.cc
void add_entry_gate();
void add_call_gates();

// scope.cc
void add_time_scope();
void add_memory_scope();
void add_context();

// allocation.cc
void measure_allocations();
void keep_operator_calls();

// jumps.cc
void mark_jumps();

// loop.cc. Marking is done on the front end's trees.
void prepare_for_loop_marks();
void mark_loops(tree function);
void replace_loop_marks(bool wanted);

// precompiled.cc
void check_precompiled_headers();

// builtins.cc
void hide_builtin_if_gated(tree function);
void restore_hidden_builtins();

#endif
