// fast-loops: a loop that makes no call counts in a register.
//
//     while (c) { ++*load(&f_slot); BODY }      n = 0; while (c) { n++; BODY } *load(&f_slot) += n;
//
// This comes just before the loop optimisers. They work out `n` from the trip count, or
// vectorise it as any other sum.
#include "transforms.h"

#include "measures/count.h"

// Whatever could leave the loop by another way than its exits, or wait in it for another
// thread, also keeps it from being vectorised. So such a loop stays crash-proof.
static bool keeps_counts_in_loop(gimple *statement) {
  return is_a<gasm *>(statement) || stmt_could_throw_p(cfun, statement) ||
         (gimple_has_side_effects(statement) && !gimple_clobber_p(statement));
}

// The loop's counts, a list for each block that has any. Empty if they must stay.
static std::vector<std::vector<gimple *>> counts_that_may_wait(loop_p nest) {
  std::vector<std::vector<gimple *>> by_block;
  std::unique_ptr<basic_block[], void (*)(void *)> blocks(get_loop_body(nest), free);
  for (unsigned i = 0; i < nest->num_nodes; i++) {
    std::vector<gimple *> counts;
    for (gimple_stmt_iterator at = gsi_start_bb(blocks[i]); !gsi_end_p(at); gsi_next(&at)) {
      count found;
      if (read_count(gsi_stmt(at), found) && found.may_wait)
        counts.push_back(gsi_stmt(at));
      else if (keeps_counts_in_loop(gsi_stmt(at)))
        return {};
    }
    if (!counts.empty())
      by_block.push_back(counts);
  }
  return by_block;
}

static void count_after_loop(loop_p nest, const vec<edge> &exits,
                             const std::vector<gimple *> &counts) {
  tree runs = create_tmp_reg(uint64_type_node, "instr_runs");
  gsi_insert_on_edge(loop_preheader_edge(nest),
                     gimple_build_assign(runs, build_zero_cst(uint64_type_node)));
  gimple_stmt_iterator first = gsi_for_stmt(counts[0]);
  gsi_insert_before(&first,
                    gimple_build_assign(runs, PLUS_EXPR, runs, build_one_cst(uint64_type_node)),
                    GSI_SAME_STMT);
  for (gimple *statement : counts) {
    count found;
    read_count(statement, found);
    found.amount = runs;
    for (edge exit : exits)
      gsi_insert_on_edge(exit, build_count(found));
    remove_statement(statement);
  }
}

static bool defer_counts_in(loop_p nest) {
  auto_vec<edge> exits = get_loop_exit_edges(nest);
  bool plain_exits = !exits.is_empty() && !(loop_preheader_edge(nest)->flags & EDGE_COMPLEX);
  for (edge exit : exits)
    plain_exits = plain_exits && !(exit->flags & EDGE_COMPLEX);
  std::vector<std::vector<gimple *>> by_block;
  if (plain_exits)
    by_block = counts_that_may_wait(nest);
  for (const std::vector<gimple *> &counts : by_block)
    count_after_loop(nest, exits, counts);
  bool changed = !by_block.empty();
  for (loop_p inner = changed ? nullptr : nest->inner; inner; inner = inner->next)
    changed |= defer_counts_in(inner);
  return changed;
}

static bool has_count_that_may_wait() {
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    count found;
    for (gimple_stmt_iterator at = gsi_start_bb(block); bb_loop_depth(block) && !gsi_end_p(at);
         gsi_next(&at))
      if (read_count(gsi_stmt(at), found) && found.may_wait)
        return true;
  }
  return false;
}

void defer_counts_in_loops() {
  if (!has_count_that_may_wait())
    return;
  loop_optimizer_init(LOOPS_NORMAL | LOOPS_HAVE_RECORDED_EXITS);
  bool changed = false;
  for (loop_p nest = current_loops->tree_root->inner; nest; nest = nest->next)
    changed |= defer_counts_in(nest);
  gsi_commit_edge_inserts();
  loop_optimizer_finalize();
  if (changed) {
    cfun->gimple_df->ssa_renaming_needed = true;
    update_ssa(TODO_update_ssa);
  }
}
