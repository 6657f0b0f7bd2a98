// Adds a way round the hooks of each timer, for when it sleeps. A short body is copied, so that a
// sleeping call makes one test. A longer one makes two:
//
//     if (awake(site)) {                     s = awake(site) ? enter(&site, frame) : 0;
//       s = enter(&site, frame);             BODY
//       BODY                                 if (s) leave(s);
//       leave(s);
//     } else BODY
//
// Either way, a call closes its scope just if it opened one. So another thread may put the scope to
// sleep, or wake it, at any moment. This comes last, when the counts of inlined functions have been
// joined across the hooks.
#include "transforms.h"

#include "emit/assembly.h"
#include "gcc/pipeline.h"
#include "measures/return_path.h"
#include "measures/scope.h"

// Beyond this, the second test is a small part of a call, and a copy is a large one of the code.
static const size_t most_statements_to_copy = 60;

// If GCC has joined the calls for two sites, the hook itself finds out whether the scope sleeps.
static bool is_opening(gimple *statement) {
  tree site = calls_hook(statement, hook::time_enter) ? gimple_call_arg(statement, 0) : NULL_TREE;
  return site && TREE_CODE(site) == SSA_NAME &&
         has_note(SSA_NAME_DEF_STMT(site), SCOPE_ADDRESS_NOTE);
}

static record_reference site_of(gcall *enter) {
  return site_found_by(SSA_NAME_DEF_STMT(gimple_call_arg(enter, 0)));
}

// Returns the edge into that block.
static edge give_own_block(gimple *statement) {
  edge in = split_before(statement);
  split_block(in->dest, statement);
  return in;
}

static tree add_test_of_site(basic_block block, const record_reference &site) {
  tree awake = make_ssa_name(unsigned_type_node);
  awake_asm test = awake_template(site.label);
  gasm *statement = build_asm(site.definition + test.text, {{test.constraint, awake}});
  block_writer(block, UNKNOWN_LOCATION).add(SSA_NAME_DEF_STMT(awake) = statement);
  return awake;
}

// Otherwise the operands would be worked out even when the scope sleeps.
static void find_operands_again(gcall *enter) {
  tree site = make_ssa_name(ptr_type_node);
  tree frame = make_ssa_name(ptr_type_node);
  insert_before(enter, SSA_NAME_DEF_STMT(site) = find_site(site_of(enter), site));
  insert_before(enter, find_frame(frame));
  gimple_call_set_arg(enter, 0, site);
  gimple_call_set_arg(enter, 1, frame);
  update_stmt(enter);
}

static void remove_unused_operands() {
  std::vector<gimple *> unused;
  each_statement([&](gimple *statement) {
    if (!gives_operand_of_enter(statement) || stmt_ends_bb_p(statement))
      return;
    tree result = SINGLE_SSA_TREE_OPERAND(statement, SSA_OP_DEF);
    if (result && has_zero_uses(result))
      unused.push_back(statement);
  });
  for (gimple *statement : unused)
    remove_statement(statement);
}

// A program may count on its own asm appearing once, as for a label. Ours are all `inline`.
static bool may_copy(basic_block block, size_t &statements) {
  for (gimple_stmt_iterator at = gsi_start_nondebug_bb(block); !gsi_end_p(at);
       gsi_next_nondebug(&at)) {
    gasm *assembly = dyn_cast<gasm *>(gsi_stmt(at));
    if ((assembly && !gimple_asm_inline_p(assembly)) || ++statements > most_statements_to_copy)
      return false;
  }
  for (unsigned i = 0; i < EDGE_COUNT(block->succs); i++)
    if (EDGE_SUCC(block, i)->flags & EDGE_ABNORMAL)
      return false;
  return !bb_has_abnormal_pred(block) && can_duplicate_block_p(block);
}

static std::vector<gimple *> users_of_serial(gcall *enter) {
  std::vector<gimple *> users;
  imm_use_iterator uses;
  gimple *user;
  if (gimple_call_lhs(enter))
    FOR_EACH_IMM_USE_STMT(user, uses, gimple_call_lhs(enter)) {
      if (!is_gimple_debug(user))
        users.push_back(user);
    }
  return users;
}

// The opening's block, and all the blocks that lead from there to a use of its serial. Empty if
// they may not be copied.
static std::vector<basic_block> body_to_copy(gcall *enter) {
  std::vector<gimple *> users = users_of_serial(enter);
  if (std::any_of(users.begin(), users.end(), [](gimple *user) { return is_a<gphi *>(user); }))
    return {};
  for (gimple *user : users)
    if (!stmt_ends_bb_p(user))
      split_block(gimple_bb(user), user);
  std::vector<basic_block> body = {give_own_block(enter)->dest};
  auto add = [&](basic_block block) {
    if (std::find(body.begin(), body.end(), block) == body.end())
      body.push_back(block);
  };
  for (gimple *user : users)
    add(gimple_bb(user));
  size_t statements = 0;
  for (size_t i = 1; i < body.size(); i++) {
    if (body.size() > most_statements_to_copy || !may_copy(body[i], statements))
      return {};
    for (unsigned j = 0; j < EDGE_COUNT(body[i]->preds); j++)
      add(EDGE_PRED(body[i], j)->src);
  }
  return body;
}

// The copy becomes the way for a scope that is awake. Returns its opening.
static gimple *copy_body(gcall *enter, std::vector<basic_block> &body) {
  edge asleep = single_pred_edge(body[0]);
  basic_block test = asleep->src;
  std::vector<basic_block> copies(body.size());
  copy_bbs(body.data(), body.size(), copies.data(), nullptr, 0, nullptr, nullptr,
           EXIT_BLOCK_PTR_FOR_FN(cfun)->prev_bb, false);
  add_phi_args_after_copy(copies.data(), copies.size(), nullptr);
  redirect_edge_succ(asleep, copies[0]);
  edge usual = add_usual_way_round(asleep, body[0], add_test_of_site(test, site_of(enter)));
  for (size_t i = 0; i < body.size(); i++) {
    copies[i]->count = body[i]->count.apply_probability(usual->probability.invert());
    body[i]->count = body[i]->count.apply_probability(usual->probability);
  }
  return gsi_stmt(gsi_last_nondebug_bb(copies[0]));
}

static void remove_opening(gcall *enter) {
  if (tree serial = gimple_call_lhs(enter))
    replace_uses_by(serial, build_zero_cst(TREE_TYPE(serial)));
  remove_statement(enter);
}

// Mending the SSA form takes time for the whole function, so one round copies all the bodies that
// do not overlap. The outermost come first. Returns the openings that must wait for the next round.
static std::vector<gcall *> copy_bodies(const std::vector<gcall *> &openings,
                                        std::set<gimple *> &tested) {
  std::vector<gcall *> waiting;
  std::vector<gcall *> copied;
  std::set<basic_block> taken;
  initialize_original_copy_tables();
  for (gcall *enter : openings) {
    bool is_within = taken.count(gimple_bb(enter));
    std::vector<basic_block> body = is_within ? std::vector<basic_block>() : body_to_copy(enter);
    if (is_within) {
      waiting.push_back(enter);
    } else if (!body.empty()) {
      tested.insert(copy_body(enter, body));
      taken.insert(body.begin(), body.end());
      copied.push_back(enter);
    }
  }
  free_original_copy_tables();
  update_ssa(TODO_update_ssa);
  free_dominance_info(CDI_DOMINATORS);
  for (gcall *enter : copied)
    remove_opening(enter);
  return waiting;
}

static void guard_opening(gcall *enter) {
  edge in = give_own_block(enter);
  edge asleep =
      add_usual_way_round(in, single_succ(in->dest), add_test_of_site(in->src, site_of(enter)));
  tree serial = gimple_call_lhs(enter);
  if (!serial)
    return;
  gimple_call_set_lhs(enter, make_ssa_name(uint64_type_node));
  update_stmt(enter);
  gphi *either = create_phi_node(serial, asleep->dest);
  add_phi_arg(either, build_zero_cst(uint64_type_node), asleep, UNKNOWN_LOCATION);
  add_phi_arg(either, gimple_call_lhs(enter), single_succ_edge(gimple_bb(enter)), UNKNOWN_LOCATION);
}

// In a copied body, the serial comes straight from the opening, which never returns zero.
static void guard_closing(gcall *leave) {
  tree serial = gimple_call_arg(leave, 0);
  if (integer_zerop(serial)) {
    remove_statement(leave);
  } else if (TREE_CODE(serial) != SSA_NAME ||
             !calls_hook(SSA_NAME_DEF_STMT(serial), hook::time_enter)) {
    edge in = give_own_block(leave);
    add_usual_way_round(in, single_succ(in->dest), serial);
  }
}

// Each comes after those whose bodies hold it.
static std::vector<gcall *> calls_in_order(const std::function<bool(gimple *)> &is_wanted) {
  std::vector<int> order(n_basic_blocks_for_fn(cfun));
  order.resize(pre_and_rev_post_order_compute(nullptr, order.data(), false));
  std::vector<gcall *> calls;
  for (int index : order)
    for (auto at = gsi_start_bb(BASIC_BLOCK_FOR_FN(cfun, index)); !gsi_end_p(at); gsi_next(&at))
      if (is_wanted(gsi_stmt(at)))
        calls.push_back(as_a<gcall *>(gsi_stmt(at)));
  return calls;
}

void let_timers_sleep() {
  std::vector<gcall *> openings = calls_in_order(is_opening);
  auto is_closing = [](gimple *statement) { return calls_hook(statement, hook::time_leave); };
  if (openings.empty() && calls_in_order(is_closing).empty())
    return;
  free_dominance_info(CDI_DOMINATORS);
  // A split moves all that follows it in the block, so the last statement goes first.
  for (auto enter = openings.rbegin(); enter != openings.rend(); ++enter)
    split_before(*enter);
  std::set<gimple *> tested;
  while (optimize && !optimize_debug && optimize_function_for_speed_p(cfun) && !openings.empty())
    openings = copy_bodies(openings, tested);
  for (gcall *enter : calls_in_order(is_opening)) {
    if (!tested.count(enter))
      guard_opening(enter);
    find_operands_again(enter);
  }
  for (gcall *leave : calls_in_order(is_closing))
    guard_closing(leave);
  remove_unused_operands();
  loops_state_set(LOOPS_NEED_FIXUP);
  rename_memory();
  cleanup_tree_cfg();
}
