// Keeps the tail calls that a scope or a context would otherwise turn into ordinary calls. Without
// them, a program that loops by tail calls runs out of stack.
//
//     r = g();          if (m = before(return_address)) {
//     leave(s);           r = g(); MARK; after(m, frame); leave(s); return r;   // a kept call
//     return r;         }
//                       hand_over(s, frame); return g();                        // a tail call
//
// Something has to close the scope when g returns, so the first function of a chain of tail calls
// keeps its frame. The MARK at its return address shows each later function that the caller will
// close whatever it leaves open. All functions of the chain return at one moment, so the figures
// are those of ordinary calls.
//
// This runs after inlining, just before GCC looks for tail calls, since only then is it known which
// calls come last in a frame.
#include "transforms.h"

#include "emit/assembly.h"
#include "emit/hooks.h"
#include "gcc/builder.h"
#include "gcc/pipeline.h"

// An asm that stands for the MARK, which has to be the very next instruction after the call.
#define KEPT_CALL_NOTE "# instr kept call"

// The hook that stands in for this statement if it leaves a scope, or else hook::count.
static hook hand_over_for(gimple *statement) {
  tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
  return is_hook(callee, hook::time_leave)      ? hook::time_hand_over
         : is_hook(callee, hook::memory_leave)  ? hook::memory_hand_over
         : is_hook(callee, hook::context_leave) ? hook::context_hand_over
                                                : hook::count;
}

static bool is_leave(gimple *statement) { return hand_over_for(statement) != hook::count; }

static bool does_nothing(gimple *statement) {
  return is_gimple_debug(statement) || is_a<glabel *>(statement) || gimple_nop_p(statement) ||
         gimple_code(statement) == GIMPLE_PREDICT || gimple_clobber_p(statement);
}

static edge edge_out(basic_block block, bool for_exceptions) {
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

// GCC makes a loop of `return n + f(n - 1)` too.
static bool may_follow_tail_call(gimple *statement, bool is_recursion) {
  if (!is_gimple_assign(statement) || gimple_has_volatile_ops(statement) ||
      stmt_could_throw_p(cfun, statement))
    return false;
  tree_code operation = gimple_assign_rhs_code(statement);
  if (gimple_assign_single_p(statement))
    return TREE_CODE(gimple_assign_lhs(statement)) == SSA_NAME
               ? !gimple_vuse(statement)
               : auto_var_in_fn_p(gimple_assign_lhs(statement), current_function_decl);
  return CONVERT_EXPR_CODE_P(operation) ||
         (is_recursion &&
          (operation == PLUS_EXPR || operation == MINUS_EXPR || operation == MULT_EXPR ||
           operation == NEGATE_EXPR || operation == POINTER_PLUS_EXPR));
}

static bool is_recursive(gcall *call) {
  tree callee = gimple_call_fndecl(call);
  cgraph_node *node = callee ? cgraph_node::get(callee) : nullptr;
  return node && node->semantically_equivalent_p(cgraph_node::get(current_function_decl));
}

// All that runs between a call and the function's return, in order. An edge stands for the PHIs
// that it leads to.
struct step {
  gimple *statement;
  edge way;
};

// A bound that also ends the walk round an endless loop. GCC may inline recursion eight deep, with
// a few scopes each time.
static const size_t most_steps = 256;

// Empty unless the call would be last but for the scopes.
static std::vector<step> steps_to_return(gcall *call) {
  std::vector<step> steps;
  bool leaves = false;
  gimple_stmt_iterator at = gsi_for_stmt(call);
  for (gsi_next(&at); steps.size() < most_steps;) {
    if (gsi_end_p(at)) {
      edge way = edge_out(gsi_bb(at), false);
      if (!way || way->flags & EDGE_ABNORMAL || way->dest == EXIT_BLOCK_PTR_FOR_FN(cfun))
        return {};
      steps.push_back({nullptr, way});
      at = gsi_start_bb(way->dest);
      continue;
    }
    gimple *statement = gsi_stmt(at);
    gsi_next(&at);
    if (does_nothing(statement))
      continue;
    steps.push_back({statement, nullptr});
    if (is_a<greturn *>(statement))
      return leaves ? steps : std::vector<step>();
    leaves |= is_leave(statement);
    if (!is_leave(statement) && !may_follow_tail_call(statement, is_recursive(call)))
      return {};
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

// Adds statements to the end of a block, with SSA names of their own.
class block_writer {
public:
  block_writer(basic_block block, location_t location) : block(block), location(location) {}

  tree call(gcall *statement) {
    tree type = gimple_call_return_type(statement);
    tree result = VOID_TYPE_P(type) ? NULL_TREE : make_ssa_name(type);
    gimple_call_set_lhs(statement, result);
    gimple_call_set_nothrow(statement, true);
    gimple_set_location(statement, location);
    add(statement);
    return result;
  }

  void add(gimple *statement) {
    gimple_stmt_iterator end = gsi_last_bb(block);
    gsi_insert_after(&end, statement, GSI_NEW_STMT);
  }

  tree value_of(tree name) const {
    auto found = copies.find(name);
    return found == copies.end() ? name : found->second;
  }

  void pass_through(edge way) {
    for (gphi_iterator at = gsi_start_phis(way->dest); !gsi_end_p(at); gsi_next(&at))
      if (!virtual_operand_p(gimple_phi_result(at.phi())))
        copies[gimple_phi_result(at.phi())] = value_of(PHI_ARG_DEF_FROM_EDGE(at.phi(), way));
  }

  void add_copy(gimple *original) {
    gimple *copy = gimple_copy(original);
    gimple_set_vuse(copy, NULL_TREE);
    gimple_set_vdef(copy, NULL_TREE);
    if (tree result = gimple_get_lhs(copy); result && TREE_CODE(result) == SSA_NAME)
      gimple_set_lhs(copy, copies[result] = copy_ssa_name(result, copy));
    add(copy);
    use_operand_p use;
    ssa_op_iter uses;
    FOR_EACH_SSA_USE_OPERAND(use, copy, uses, SSA_OP_USE) {
      SET_USE(use, unshare_expr(value_of(USE_FROM_PTR(use))));
    }
    update_stmt(copy);
  }

private:
  basic_block block;
  location_t location;
  std::map<tree, tree> copies;
};

static void write_tail_call(basic_block block, gcall *call, const std::vector<step> &steps,
                            tree frame) {
  block_writer serials(block, gimple_location(call));
  std::vector<gcall *> hand_overs;
  for (const step &each : steps)
    if (each.way)
      serials.pass_through(each.way);
    else if (is_leave(each.statement))
      hand_overs.push_back(gimple_build_call(hook_declaration(hand_over_for(each.statement)), 2,
                                             serials.value_of(gimple_call_arg(each.statement, 0)),
                                             frame));
  // The runtime takes the outermost first.
  block_writer code(block, gimple_location(call));
  for (auto each = hand_overs.rbegin(); each != hand_overs.rend(); ++each)
    code.call(*each);
  code.add_copy(call);
  for (const step &each : steps)
    if (each.way)
      code.pass_through(each.way);
    else if (!is_leave(each.statement))
      code.add_copy(each.statement);
  make_single_succ_edge(block, EXIT_BLOCK_PTR_FOR_FN(cfun), 0);
}

static void add_after_kept_call(gcall *call, tree mark, tree frame) {
  if (!stmt_ends_bb_p(call))
    split_block(gimple_bb(call), call);
  for (bool for_exceptions : {false, true})
    if (edge way = edge_out(gimple_bb(call), for_exceptions)) {
      block_writer code(split_edge(way), gimple_location(call));
      if (!for_exceptions)
        code.add(build_asm(KEPT_CALL_NOTE, {}));
      code.call(gimple_build_call(hook_declaration(hook::after_tail_call), 2, mark, frame));
    }
}

static void restore_tail_call(gcall *call, const std::vector<step> &steps) {
  basic_block test = gimple_bb(call);
  basic_block tail = create_empty_bb(test);
  add_bb_to_loop(tail, current_loops->tree_root);
  tree frame = make_ssa_name(ptr_type_node);
  // First, since splitting blocks would leave the steps' edges behind.
  write_tail_call(tail, call, steps, frame);

  gimple_stmt_iterator previous = gsi_for_stmt(call);
  gsi_prev(&previous);
  edge to_kept =
      gsi_end_p(previous) ? split_block_after_labels(test) : split_block(test, gsi_stmt(previous));
  block_writer code(test, gimple_location(call));
  code.add(gimple_build_assign(frame, code.call(gimple_build_call(frame_address_builtin(), 0))));
  tree return_address = code.call(
      gimple_build_call(builtin_decl_explicit(BUILT_IN_RETURN_ADDRESS), 1, integer_zero_node));
  tree mark =
      code.call(gimple_build_call(hook_declaration(hook::before_tail_call), 1, return_address));
  code.add(gimple_build_cond(NE_EXPR, mark, build_zero_cst(TREE_TYPE(mark)), NULL_TREE, NULL_TREE));
  to_kept->flags = EDGE_TRUE_VALUE;
  to_kept->probability = profile_probability::likely();
  edge to_tail = make_edge(test, tail, EDGE_FALSE_VALUE);
  to_tail->probability = to_kept->probability.invert();
  tail->count = to_tail->count();
  add_after_kept_call(call, mark, frame);
}

// A `leaf` function never calls back, so no loop goes through it.
static bool may_continue_loop(gcall *call) {
  return !gimple_call_internal_p(call) && !(gimple_call_flags(call) & ECF_LEAF) &&
         !(gimple_call_fndecl(call) && is_hook(gimple_call_fndecl(call)));
}

static void restore_all(bool only_recursion) {
  // GCC makes no tail call in these cases either.
  if (!optimize || !flag_optimize_sibling_calls || cfun->calls_setjmp || cfun->calls_alloca ||
      cfun->has_nonlocal_label)
    return;
  std::vector<gcall *> calls;
  bool has_scopes = false;
  each_statement([&](gimple *statement) {
    gcall *call = dyn_cast<gcall *>(statement);
    has_scopes |= is_leave(statement);
    if (call && may_continue_loop(call) && (!only_recursion || is_recursive(call)))
      calls.push_back(call);
  });
  bool has_changed = false;
  for (size_t i = 0; has_scopes && i < calls.size(); i++) {
    std::vector<step> steps = steps_to_return(calls[i]);
    if (steps.empty() || !lets_exceptions_out(calls[i]))
      continue;
    free_dominance_info(CDI_DOMINATORS);
    free_dominance_info(CDI_POST_DOMINATORS);
    restore_tail_call(calls[i], steps);
    has_changed = true;
  }
  if (has_changed) {
    mark_virtual_operands_for_renaming(cfun);
    update_ssa(TODO_update_ssa_only_virtuals);
  }
}

void restore_tail_recursion() {
  if (cfun->after_inlining)
    restore_all(true);
}

void restore_tail_calls() { restore_all(false); }

static bool is_kept_call_note(rtx_insn *instruction) {
  rtx operands = extract_asm_operands(PATTERN(instruction));
  return operands && strcmp(ASM_OPERANDS_TEMPLATE(operands), KEPT_CALL_NOTE) == 0;
}

// GCC may have put moves between the two, or joined the ends of several kept calls by jumps.
static bool leads_to_kept_call_note(rtx_insn *call) {
  rtx_insn *next = NEXT_INSN(call);
  for (size_t steps = 0; next && steps < most_steps; next = NEXT_INSN(next)) {
    if (BARRIER_P(next) || CALL_P(next) || (JUMP_P(next) && !simplejump_p(next)))
      return false;
    if (NONJUMP_INSN_P(next) && is_kept_call_note(next))
      return true;
    steps += NONDEBUG_INSN_P(next);
    next = JUMP_P(next) ? JUMP_LABEL_AS_INSN(next) : next;
  }
  return false;
}

// This comes when no instruction moves any more, and before GCC measures the branches.
void mark_kept_calls() {
  each_instruction([](rtx_insn *instruction) {
    if (!CALL_P(instruction) || !leads_to_kept_call_note(instruction))
      return;
    const char *code = ggc_strdup(kept_call_code().c_str());
    // GCC crashes on such an asm if its location has no file.
    emit_insn_after_noloc(gen_rtx_ASM_INPUT_loc(VOIDmode, code, BUILTINS_LOCATION), instruction,
                          nullptr);
  });
}
