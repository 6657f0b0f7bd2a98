// A gate shows its function's arguments. Once that function is inlined, a pointer to one of the
// caller's variables would keep the variable in memory, where it stops every tail call. So if only
// gates use its address, they show that it has none.
#include "transforms.h"

#include "gcc/pipeline.h"
#include "measures/gate.h"
#include "shared.h"

static bool is_only_shown(gimple *statement) {
  if (!gimple_assign_cast_p(statement) || TREE_CODE(gimple_assign_lhs(statement)) != SSA_NAME)
    return false;
  imm_use_iterator uses;
  use_operand_p use;
  bool is_shown = false;
  FOR_EACH_IMM_USE_FAST(use, uses, gimple_assign_lhs(statement)) {
    if (!is_gimple_debug(USE_STMT(use)) && !shows_bits_of_argument(USE_STMT(use)))
      return false;
    is_shown |= !is_gimple_debug(USE_STMT(use));
  }
  return is_shown;
}

static bool note_variable(gimple *, tree address_of, tree, void *needed) {
  static_cast<std::set<tree> *>(needed)->insert(get_base_address(address_of));
  return false;
}

void forget_shown_addresses() {
  std::vector<gimple *> shown;
  each_statement([&](gimple *statement) {
    if (is_only_shown(statement) && TREE_CODE(gimple_assign_rhs1(statement)) == ADDR_EXPR)
      shown.push_back(statement);
  });
  if (shown.empty())
    return;
  std::set<tree> needed;
  each_statement([&](gimple *statement) {
    if (!is_only_shown(statement))
      walk_stmt_load_store_addr_ops(statement, &needed, nullptr, nullptr, note_variable);
  });
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    for (gphi_iterator at = gsi_start_phis(block); !gsi_end_p(at); gsi_next(&at))
      walk_stmt_load_store_addr_ops(at.phi(), &needed, nullptr, nullptr, note_variable);
  }
  for (gimple *statement : shown) {
    tree variable = get_base_address(TREE_OPERAND(gimple_assign_rhs1(statement), 0));
    if (!auto_var_in_fn_p(variable, current_function_decl) || needed.count(variable))
      continue;
    tree bits = gimple_assign_lhs(statement);
    gimple_stmt_iterator at = gsi_for_stmt(statement);
    gimple_assign_set_rhs_from_tree(&at, build_int_cstu(TREE_TYPE(bits), ABI_NO_ADDRESS));
    update_stmt(gsi_stmt(at));
    reset_flow_sensitive_info(bits);
  }
  execute_update_addresses_taken();
}
