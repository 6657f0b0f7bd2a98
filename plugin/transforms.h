// The steps that are no measure of their own, one file each.
#ifndef INSTR_PLUGIN_TRANSFORMS_H
#define INSTR_PLUGIN_TRANSFORMS_H

#include "gcc/gcc.h"

// measures/allocation.cc
void measure_allocations();
void mark_memory_measured();
// measures/edge.cc
void list_aliases();
// measures/scope.cc
void choose_personality();
// measures/shown_addresses.cc
void forget_shown_addresses();
// measures/tail_recursion.cc
void restore_tail_recursion();
// measures/hand_over.cc
void restore_tail_calls();
void mark_kept_calls();
// measures/jumps.cc
void mark_jumps();
// measures/process_calls.cc
void follow_process_functions(const char *plugin_name);
void mark_process_calls();

// optimise/fast_loops.cc
void defer_counts_in_loops();
// optimise/sleep.cc
void let_timers_sleep();
// optimise/spills.cc
void spill_around_timers();
// optimise/tune.cc
void share_counts();
void emit_own_slots();
// emit/frames.cc
void fit_asm_to_frame();

// cache/precompiled.cc
void check_precompiled_headers();

#endif
