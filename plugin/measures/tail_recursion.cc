// Keeps the loops that GCC makes of recursion. What follows the recursive call may be the count or
// the scope of a function that has been inlined there, or the call may be behind a gate.
//
//     r = f(n - 1);          loop:  ...; owed++; sum += 2 * n; n--; goto loop;
//     COUNT(twice);
//     return r + 2 * n;      and before each return:  while (owed--) COUNT(twice);
//
// So those counts are made when they would have been, and are exact even if the recursion never
// returns. Only GCC's own pass knows whether it can make a loop, so this tries that pass on a copy
// of the call, and drops the copy if it cannot.
#include "transforms.h"

#include "gcc/builder.h"
#include "gcc/pipeline.h"
#include "measures/gate.h"
#include "measures/hand_over.h"
#include "measures/timer.h"

struct attempt {
  return_path path;
  tail_fork fork;
};

static bool is_recursive_call(gimple *statement) {
  return is_a<gcall *>(statement) && is_recursive(as_a<gcall *>(statement));
}

static std::vector<attempt> add_tail_paths() {
  bool recurses = false;
  each_statement([&](gimple *statement) { recurses |= is_recursive_call(statement); });
  if (!recurses)
    return {};
  lower_timers();
  std::vector<gcall *> calls;
  bool has_gates = false;
  each_statement([&](gimple *statement) {
    has_gates |= is_gate_test(statement);
    if (is_recursive_call(statement))
      calls.push_back(as_a<gcall *>(statement));
  });
  std::vector<attempt> attempts;
  for (gcall *call : calls) {
    return_path path = path_to_return(call);
    if (path.has(step::leave) || path.has(step::measuring) || (has_gates && !path.steps.empty())) {
      attempts.push_back({path, add_tail_path(path)});
    }
  }
  return attempts;
}

// A gate that may skip its function has a say in the result, so the call has to come first.
static tree add_test_of_gates(const attempt &made) {
  block_writer code(gimple_bb(made.fork.branch), gimple_location(made.path.call));
  tree states = build_int_cst(uint64_type_node, ABI_GATE_DORMANT);
  for (const step &each : made.path.steps)
    if (each.kind == step::gate) {
      tree state = make_ssa_name(uint64_type_node);
      code.add(SSA_NAME_DEF_STMT(state) = load_state_of_gate(each.statement, state));
      states = code.compute(BIT_IOR_EXPR, states, state);
    }
  return states;
}

static void choose_path(const attempt &made) {
  tree states = add_test_of_gates(made);
  if (made.path.has(step::leave)) {
    block_writer code(gimple_bb(made.fork.branch), UNKNOWN_LOCATION);
    keep_first_call(made.path.call, made.fork,
                    code.compute(NE_EXPR, states, build_zero_cst(uint64_type_node)));
  } else {
    gimple_cond_set_lhs(made.fork.branch, states);
    update_stmt(made.fork.branch);
  }
}

static void pay_before(greturn *end, tree owed, const return_path &path) {
  basic_block test = split_edge(split_before(end));
  edge done = single_succ_edge(test);
  basic_block body = create_empty_bb(test);
  add_bb_to_loop(body, test->loop_father);
  block_writer(test, UNKNOWN_LOCATION)
      .add(gimple_build_cond(NE_EXPR, owed, build_zero_cst(TREE_TYPE(owed)), NULL_TREE, NULL_TREE));
  done->flags = EDGE_FALSE_VALUE;
  edge again = make_edge(test, body, EDGE_TRUE_VALUE);
  done->probability = again->probability = profile_probability::even();
  body->count = again->count();
  block_writer code(body, gimple_location(path.call));
  for (const step &each : path.steps)
    if (each.kind == step::measuring)
      code.add_copy_with_operands(each.statement);
  code.add(gimple_build_assign(owed, MINUS_EXPR, owed, build_one_cst(TREE_TYPE(owed))));
  make_single_succ_edge(body, test, EDGE_FALLTHRU);
}

static void defer_measuring(const attempt &made) {
  tree owed = create_tmp_reg(uint64_type_node);
  block_writer(split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun))), UNKNOWN_LOCATION)
      .add(gimple_build_assign(owed, build_zero_cst(uint64_type_node)));
  block_writer(made.fork.tail, UNKNOWN_LOCATION)
      .add(gimple_build_assign(owed, PLUS_EXPR, owed, build_one_cst(uint64_type_node)));
  std::vector<greturn *> returns;
  each_statement([&](gimple *statement) {
    if (is_a<greturn *>(statement))
      returns.push_back(as_a<greturn *>(statement));
  });
  for (greturn *end : returns)
    pay_before(end, owed, made.path);
}

void restore_tail_recursion() {
  std::vector<attempt> attempts = cfun->after_inlining ? add_tail_paths() : std::vector<attempt>();
  if (attempts.empty())
    return;
  rename_memory();
  static opt_pass *const make_loops = make_pass_tail_recursion(g);
  make_loops->execute(cfun);
  free_dominance_info(CDI_DOMINATORS);
  for (const attempt &made : attempts) {
    if (gimple_bb(made.fork.tail_call)) {
      gimple_cond_make_true(made.fork.branch);
      continue;
    }
    choose_path(made);
    if (made.path.has(step::measuring))
      defer_measuring(made);
  }
  loops_state_set(LOOPS_NEED_FIXUP);
  mark_virtual_operands_for_renaming(cfun);
  cleanup_tree_cfg(TODO_update_ssa);
  update_ssa(TODO_update_ssa);
}
