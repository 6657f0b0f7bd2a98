// GCC's own passes, and the functions as they see them.
#ifndef INSTR_PLUGIN_GCC_PIPELINE_H
#define INSTR_PLUGIN_GCC_PIPELINE_H

#include "gcc/gcc.h"

// `dse`, for every instance of that pass.
const char *short_name_of(const opt_pass *pass);
// `tree-dse1`, as -fdisable- takes it.
std::string instance_name_of(const opt_pass *pass);

// Without `.constprop.0` and the like, so it is the same whichever clones GCC makes.
std::string symbol_before_cloning(tree function);

// Of the current function, without those that only serve a debugger. There must be a flow graph.
template <typename visitor> void each_statement(visitor visit) {
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    for (gimple_stmt_iterator at = gsi_start_nondebug_bb(block); !gsi_end_p(at);
         gsi_next_nondebug(&at))
      visit(gsi_stmt(at));
  }
}

template <typename visitor> void each_instruction(visitor visit) {
  for (rtx_insn *instruction = get_insns(); instruction; instruction = NEXT_INSN(instruction))
    if (NONDEBUG_INSN_P(instruction))
      visit(instruction);
}

inline bool is_in_rtl() { return cfun->curr_properties & PROP_rtl; }

#endif
