// A load serves the blocks that its own dominates. One at the entry would do for all,
// but then a path with no count pays too. So loads move down the dominator tree, while
// GCC's estimate of how often the blocks run says that this is cheaper.
#include "optimise/loads.h"

#include "emit/assembly.h"
#include "gcc/builder.h"

// Costs are in loads for each call of the function.
static const double cost_of_more_code = 0.25;
static const double too_costly = 1e9;

struct block_plan {
  gimple *first_user = nullptr;
  double cost_below = 0; // of serving the blocks that it dominates, if it has no load
  bool loads = false;    // unless a block above it does
  tree slots = NULL_TREE;
};

// A second return from setjmp finds only the registers that were set before the first.
static double cost_of_load_in(basic_block block) {
  basic_block entry = ENTRY_BLOCK_PTR_FOR_FN(cfun);
  if (block == entry)
    return 1 + cost_of_more_code;
  if (bb_loop_depth(block) > 0 || (block->flags & BB_IRREDUCIBLE_LOOP) || cfun->calls_setjmp ||
      cfun->has_nonlocal_label)
    return too_costly;
  return block->count.to_sreal_scale(entry->count).to_double() + cost_of_more_code;
}

static gasm *build_load(tree slots, const std::string &address) {
  if (options.executable)
    return build_asm(load_file_word_template(), {{"=r", slots}});
  tree scratch = make_ssa_name(ptr_type_node);
  gasm *load = build_asm(load_slots_template(address), {{"=r", slots}, {"=r", scratch}});
  SSA_NAME_DEF_STMT(scratch) = load;
  return load;
}

static tree add_load(basic_block block, gimple *first_user, const std::string &address) {
  tree slots = make_ssa_name(ptr_type_node);
  gasm *load = build_load(slots, address);
  SSA_NAME_DEF_STMT(slots) = load;
  if (block->index == ENTRY_BLOCK) {
    gsi_insert_on_edge_immediate(single_succ_edge(block), load);
  } else {
    gimple_stmt_iterator at = first_user ? gsi_for_stmt(first_user) : gsi_after_labels(block);
    gsi_insert_before(&at, load, GSI_SAME_STMT);
  }
  return slots;
}

std::vector<tree> load_slots_for(const std::vector<gimple *> &users, const std::string &address) {
  std::vector<block_plan> plans(last_basic_block_for_fn(cfun));
  for (auto user = users.rbegin(); user != users.rend(); ++user)
    plans[gimple_bb(*user)->index].first_user = *user;

  // Each block comes after the one that dominates it.
  std::vector<int> order(n_basic_blocks_for_fn(cfun));
  order.resize(pre_and_rev_post_order_compute(nullptr, order.data(), true) - 1);
  std::vector<int> above(plans.size(), ENTRY_BLOCK);
  calculate_dominance_info(CDI_DOMINATORS);
  for (auto index = order.rbegin(); index != order.rend(); ++index) {
    basic_block block = BASIC_BLOCK_FOR_FN(cfun, *index);
    block_plan &plan = plans[*index];
    double cost = cost_of_load_in(block);
    plan.loads = plan.first_user || cost < plan.cost_below;
    if (*index != ENTRY_BLOCK) {
      above[*index] = get_immediate_dominator(CDI_DOMINATORS, block)->index;
      plans[above[*index]].cost_below += plan.loads ? cost : plan.cost_below;
    }
  }
  free_dominance_info(CDI_DOMINATORS);

  for (int index : order) {
    block_plan &plan = plans[index];
    plan.slots = plans[above[index]].slots;
    if (!plan.slots && plan.loads)
      plan.slots = add_load(BASIC_BLOCK_FOR_FN(cfun, index), plan.first_user, address);
  }
  std::vector<tree> slots;
  slots.reserve(users.size());
  for (gimple *user : users)
    slots.push_back(plans[gimple_bb(user)->index].slots);
  return slots;
}
