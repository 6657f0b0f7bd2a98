#include "measures/return_path.h"

#include "gcc/builder.h"
#include "measures/count.h"
#include "measures/gate.h"
#include "measures/scope.h"

// The hook that stands in for this statement if it leaves a scope, or else hook::count.
static hook hand_over_for(gimple *statement) {
  tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
  return is_hook(callee, hook::time_leave)      ? hook::time_hand_over
         : is_hook(callee, hook::memory_leave)  ? hook::memory_hand_over
         : is_hook(callee, hook::context_leave) ? hook::context_hand_over
                                                : hook::count;
}

bool is_leave(gimple *statement) { return hand_over_for(statement) != hook::count; }

static bool is_only_for_hooks(tree value) {
  imm_use_iterator uses;
  use_operand_p use;
  FOR_EACH_IMM_USE_FAST(use, uses, value) {
    tree callee = is_gimple_call(USE_STMT(use)) ? gimple_call_fndecl(USE_STMT(use)) : NULL_TREE;
    if (!is_gimple_debug(USE_STMT(use)) && !(callee && is_hook(callee)))
      return false;
  }
  return true;
}

bool gives_operand_of_enter(gimple *statement) {
  tree result = gimple_get_lhs(statement);
  return has_note(statement, SCOPE_ADDRESS_NOTE) ||
         (gimple_call_builtin_p(statement, BUILT_IN_DWARF_CFA) && result &&
          TREE_CODE(result) == SSA_NAME && is_only_for_hooks(result));
}

// Only one that can be made again elsewhere.
static bool is_enter(gimple *statement) {
  tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
  bool may_move = is_hook(callee, hook::time_enter) || is_hook(callee, hook::memory_enter) ||
                  is_hook(callee, hook::context_enter);
  for (unsigned i = 0; may_move && i < gimple_call_num_args(statement); i++) {
    tree operand = gimple_call_arg(statement, i);
    may_move = TREE_CODE(operand) != SSA_NAME || gives_operand_of_enter(SSA_NAME_DEF_STMT(operand));
  }
  return may_move;
}

static bool does_nothing(gimple *statement) {
  return is_gimple_debug(statement) || is_a<glabel *>(statement) || gimple_nop_p(statement) ||
         gimple_code(statement) == GIMPLE_PREDICT || gimple_clobber_p(statement);
}

edge edge_out(basic_block block, bool for_exceptions) {
  edge found = nullptr;
  for (unsigned i = 0; i < EDGE_COUNT(block->succs); i++) {
    if (bool(EDGE_SUCC(block, i)->flags & EDGE_EH) != for_exceptions)
      continue;
    if (found)
      return nullptr;
    found = EDGE_SUCC(block, i);
  }
  return found;
}

edge split_before(gimple *statement) {
  gimple_stmt_iterator previous = gsi_for_stmt(statement);
  gsi_prev(&previous);
  return gsi_end_p(previous) ? split_block_after_labels(gimple_bb(statement))
                             : split_block(gimple_bb(statement), gsi_stmt(previous));
}

edge add_usual_way_round(edge in, basic_block after, tree value) {
  block_writer(in->src, UNKNOWN_LOCATION)
      .add(gimple_build_cond(NE_EXPR, value, build_zero_cst(TREE_TYPE(value)), NULL_TREE,
                             NULL_TREE));
  in->flags = (in->flags & EDGE_IRREDUCIBLE_LOOP) | EDGE_TRUE_VALUE;
  in->probability = profile_probability::unlikely();
  in->dest->count = in->count();
  edge round = make_edge(in->src, after, (in->flags & EDGE_IRREDUCIBLE_LOOP) | EDGE_FALSE_VALUE);
  round->probability = in->probability.invert();
  return round;
}

// GCC makes a loop of `return f(n - 1) + n % 2` too.
static bool may_follow_tail_call(gimple *statement, bool is_recursion) {
  if (!is_gimple_assign(statement) || gimple_has_volatile_ops(statement) ||
      stmt_could_throw_p(cfun, statement))
    return false;
  if (gimple_assign_single_p(statement))
    return TREE_CODE(gimple_assign_lhs(statement)) == SSA_NAME
               ? !gimple_vuse(statement)
               : auto_var_in_fn_p(gimple_assign_lhs(statement), current_function_decl);
  return is_recursion || CONVERT_EXPR_CODE_P(gimple_assign_rhs_code(statement));
}

bool is_recursive(gcall *call) {
  tree callee = gimple_call_fndecl(call);
  cgraph_node *node = callee ? cgraph_node::get(callee) : nullptr;
  return node && node->semantically_equivalent_p(cgraph_node::get(current_function_decl));
}

static std::vector<step> steps_to_return(gcall *call) {
  bool is_recursion = is_recursive(call);
  std::vector<step> steps;
  std::set<tree> opened_since; // the serials of the scopes
  gimple_stmt_iterator at = gsi_for_stmt(call);
  for (gsi_next(&at); steps.size() < most_steps;) {
    if (gsi_end_p(at)) {
      edge way = !steps.empty() && steps.back().kind == step::gate
                     ? find_fallthru_edge(gsi_bb(at)->succs)
                     : edge_out(gsi_bb(at), false);
      if (!way || way->flags & EDGE_ABNORMAL || way->dest == EXIT_BLOCK_PTR_FOR_FN(cfun))
        return {};
      steps.push_back({step::way, nullptr, way});
      at = gsi_start_bb(way->dest);
      continue;
    }
    gimple *statement = gsi_stmt(at);
    gsi_next(&at);
    count counted;
    if (does_nothing(statement))
      continue;
    if (is_a<greturn *>(statement)) {
      steps.push_back({step::own_work, statement, nullptr});
      return opened_since.empty() ? steps : std::vector<step>();
    }
    if (is_leave(statement)) {
      bool is_later = opened_since.erase(gimple_call_arg(statement, 0));
      steps.push_back({is_later ? step::measuring : step::leave, statement, nullptr});
    } else if (may_follow_tail_call(statement, is_recursion)) {
      steps.push_back({step::own_work, statement, nullptr});
    } else if (is_recursion && is_enter(statement)) {
      opened_since.insert(gimple_call_lhs(statement));
      steps.push_back({step::measuring, statement, nullptr});
    } else if (is_recursion && (gives_operand_of_enter(statement) ||
                                (read_count(statement, counted) && !counted.amount))) {
      steps.push_back({step::measuring, statement, nullptr});
    } else if (is_recursion && is_gate_test(statement)) {
      steps.push_back({step::gate, statement, nullptr});
    } else {
      return {};
    }
  }
  return {};
}

// Whether an exception from the call only closes scopes on its way out of the function.
static bool lets_exceptions_out(gcall *call) {
  if (lookup_stmt_eh_lp(call) <= 0)
    return lookup_stmt_eh_lp(call) == 0;
  edge way = edge_out(gimple_bb(call), true);
  for (size_t blocks = 0; way && blocks < most_steps; blocks++) {
    gimple *resume = nullptr;
    for (gimple_stmt_iterator at = gsi_start_bb(way->dest); !gsi_end_p(at); gsi_next(&at)) {
      gimple *statement = gsi_stmt(at);
      if (is_a<gresx *>(statement))
        resume = statement;
      else if (!does_nothing(statement) && !is_leave(statement) &&
               !gimple_call_builtin_p(statement, BUILT_IN_EH_COPY_VALUES))
        return false;
    }
    if (resume && lookup_stmt_eh_lp(resume) <= 0)
      return lookup_stmt_eh_lp(resume) == 0;
    way = edge_out(way->dest, resume);
  }
  return false;
}

return_path path_to_return(gcall *call) {
  // GCC makes no tail call in these cases either.
  if (!optimize || !flag_optimize_sibling_calls || cfun->calls_setjmp || cfun->calls_alloca ||
      cfun->has_nonlocal_label || !lets_exceptions_out(call))
    return {call, {}};
  return {call, steps_to_return(call)};
}

bool return_path::has(decltype(step::kind) kind) const {
  return std::any_of(steps.begin(), steps.end(),
                     [kind](const step &each) { return each.kind == kind; });
}

void block_writer::add(gimple *statement) {
  gimple_stmt_iterator end = gsi_last_bb(block);
  // What ends a block stays last.
  if (!gsi_end_p(end) && is_ctrl_stmt(gsi_stmt(end)))
    gsi_insert_before(&end, statement, GSI_SAME_STMT);
  else
    gsi_insert_after(&end, statement, GSI_NEW_STMT);
}

tree block_writer::call(gcall *statement) {
  tree type = gimple_call_return_type(statement);
  tree result = VOID_TYPE_P(type) ? NULL_TREE : make_ssa_name(type);
  gimple_call_set_lhs(statement, result);
  gimple_call_set_nothrow(statement, true);
  gimple_set_location(statement, location);
  add(statement);
  return result;
}

tree block_writer::frame() { return call(find_frame(NULL_TREE)); }

tree block_writer::compute(tree_code operation, tree left, tree right) {
  bool compares = TREE_CODE_CLASS(operation) == tcc_comparison;
  tree result = make_ssa_name(compares ? boolean_type_node : TREE_TYPE(left));
  add(gimple_build_assign(result, operation, left, right));
  return result;
}

tree block_writer::value_of(tree name) const {
  auto found = copies.find(name);
  return found == copies.end() ? name : found->second;
}

void block_writer::pass_through(edge way) {
  for (gphi_iterator at = gsi_start_phis(way->dest); !gsi_end_p(at); gsi_next(&at))
    if (!virtual_operand_p(gimple_phi_result(at.phi())))
      copies[gimple_phi_result(at.phi())] = value_of(PHI_ARG_DEF_FROM_EDGE(at.phi(), way));
}

gimple *block_writer::add_copy(gimple *original) {
  gimple *copy = gimple_copy(original);
  gimple_set_vuse(copy, NULL_TREE);
  gimple_set_vdef(copy, NULL_TREE);
  add(copy);
  ssa_op_iter operands;
  def_operand_p result;
  FOR_EACH_SSA_DEF_OPERAND(result, copy, operands, SSA_OP_DEF) {
    tree old = DEF_FROM_PTR(result);
    SET_DEF(result, copies[old] = copy_ssa_name(old, copy));
  }
  use_operand_p use;
  FOR_EACH_SSA_USE_OPERAND(use, copy, operands, SSA_OP_USE) {
    SET_USE(use, unshare_expr(value_of(USE_FROM_PTR(use))));
  }
  update_stmt(copy);
  return copy;
}

void block_writer::add_copy_with_operands(gimple *original) {
  ssa_op_iter operands;
  tree operand;
  FOR_EACH_SSA_TREE_OPERAND(operand, original, operands, SSA_OP_USE) {
    if (!copies.count(operand))
      add_copy(SSA_NAME_DEF_STMT(operand));
  }
  add_copy(original);
}

// Returns the serials of the scopes, if they are all timers.
static std::vector<tree> add_hand_overs(block_writer code, const return_path &path) {
  std::vector<std::pair<hook, tree>> scopes;
  block_writer serials(nullptr, UNKNOWN_LOCATION);
  for (const step &each : path.steps)
    if (each.kind == step::way)
      serials.pass_through(each.through);
    else if (each.kind == step::leave)
      scopes.emplace_back(hand_over_for(each.statement),
                          serials.value_of(gimple_call_arg(each.statement, 0)));
  tree frame = scopes.empty() ? NULL_TREE : code.frame();
  std::vector<tree> timers;
  // The runtime takes the outermost first.
  for (auto each = scopes.rbegin(); each != scopes.rend(); ++each) {
    code.call(gimple_build_call(hook_declaration(each->first), 2, each->second, frame));
    if (each->first == hook::time_hand_over)
      timers.push_back(each->second);
  }
  return timers.size() == scopes.size() ? timers : std::vector<tree>();
}

tail_fork add_tail_path(const return_path &path) {
  free_dominance_info(CDI_DOMINATORS);
  free_dominance_info(CDI_POST_DOMINATORS);
  basic_block test = gimple_bb(path.call);
  basic_block hand_overs = create_empty_bb(test);
  basic_block tail = create_empty_bb(hand_overs);
  add_bb_to_loop(hand_overs, current_loops->tree_root);
  add_bb_to_loop(tail, current_loops->tree_root);
  make_single_succ_edge(hand_overs, tail, EDGE_FALLTHRU);
  // First, since splitting blocks would leave the steps' edges behind.
  std::vector<tree> timers = add_hand_overs({hand_overs, gimple_location(path.call)}, path);
  block_writer code(tail, gimple_location(path.call));
  gimple *tail_call = code.add_copy(path.call);
  for (const step &each : path.steps)
    if (each.kind == step::way)
      code.pass_through(each.through);
    else if (each.kind == step::own_work)
      code.add_copy(each.statement);
  make_single_succ_edge(tail, EXIT_BLOCK_PTR_FOR_FN(cfun), 0);

  edge to_kept = split_before(path.call);
  tree zero = build_zero_cst(uint64_type_node);
  gcond *branch = gimple_build_cond(NE_EXPR, zero, zero, NULL_TREE, NULL_TREE);
  block_writer(test, UNKNOWN_LOCATION).add(branch);
  to_kept->flags = EDGE_TRUE_VALUE;
  to_kept->probability = profile_probability::even();
  edge to_tail = make_edge(test, hand_overs, EDGE_FALSE_VALUE);
  to_tail->probability = to_kept->probability.invert();
  tail->count = hand_overs->count = to_tail->count();
  return {branch, tail_call, tail, timers};
}
