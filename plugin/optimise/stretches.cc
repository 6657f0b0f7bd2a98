// A stretch ends at a call, and at whatever may fault. It goes on past
// an `if` whose branches hold no such thing, and meet again.
#include "optimise/stretches.h"

#include "optimise/callers.h"
#include "measures/count.h"
#include "measures/timer.h"

static const size_t most_blocks_between = 24;

// A crash here must find the earlier count made and the later one not.
static bool ends_stretch(gimple *statement) {
  switch (gimple_code(statement)) {
  case GIMPLE_DEBUG:
  case GIMPLE_LABEL:
  case GIMPLE_COND:
  case GIMPLE_SWITCH:
  case GIMPLE_PREDICT:
  case GIMPLE_NOP:
    return false;
  case GIMPLE_ASSIGN:
    return !gimple_clobber_p(statement) &&
           (gimple_has_volatile_ops(statement) || gimple_could_trap_p(statement));
  default:
    return !is_part_of_timer(statement);
  }
}

// The stretch that a count may still join.
struct open_stretch {
  int index = -1;        // none has begun
  bool at_entry = false; // nothing has ended one since the function began
  // A function is counted ahead of time only once, so a crash is never off by more.
  std::set<std::string> passed;
};

static bool can_pass(basic_block block, open_stretch &open) {
  for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
    count found;
    if (read_count(gsi_stmt(at), found))
      open.passed.insert(found.slot);
    else if (ends_stretch(gsi_stmt(at)))
      return false;
  }
  return EDGE_COUNT(block->succs) > 0;
}

// The block that runs exactly as often as `block`, with no loop or end of a stretch on
// any way between them. A block is passed only when all the edges into it have been.
static basic_block meeting_place_after(basic_block block, open_stretch &open) {
  std::map<int, unsigned> edges_into;
  for (size_t passed = 0; passed < most_blocks_between; passed++) {
    for (unsigned i = 0; i < EDGE_COUNT(block->succs); i++)
      edges_into[EDGE_SUCC(block, i)->dest->index]++;
    auto ready = std::find_if(edges_into.begin(), edges_into.end(), [](const auto &into) {
      return into.second == EDGE_COUNT(BASIC_BLOCK_FOR_FN(cfun, into.first)->preds);
    });
    if (ready == edges_into.end() || ready->first == EXIT_BLOCK)
      return nullptr;
    block = BASIC_BLOCK_FOR_FN(cfun, ready->first);
    edges_into.erase(ready);
    if (edges_into.empty())
      return block;
    if (!can_pass(block, open))
      return nullptr;
  }
  return nullptr;
}

static void add_counts_of(basic_block block, open_stretch &open, std::vector<stretch> &stretches) {
  for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
    count found;
    if (!read_count(gsi_stmt(at), found)) {
      if (ends_stretch(gsi_stmt(at)))
        open = {};
      continue;
    }
    emit_definition(found.slot, found.definition);
    if (open.passed.count(found.slot) || is_placeholder(found.slot) ||
        (open.index >= 0 && stretches[open.index].amount != found.amount))
      open = {};
    if (open.index < 0) {
      open.index = int(stretches.size());
      stretches.push_back({{}, {}, found.amount, open.at_entry && !found.amount});
    }
    open.passed.insert(found.slot);
    stretches[open.index].statements.push_back(gsi_stmt(at));
    stretches[open.index].functions.push_back(found.slot);
  }
}

std::vector<stretch> find_stretches() {
  std::vector<stretch> stretches;
  std::vector<int> order(n_basic_blocks_for_fn(cfun));
  order.resize(pre_and_rev_post_order_compute(nullptr, order.data(), true));
  std::vector<open_stretch> carried_into(last_basic_block_for_fn(cfun));
  carried_into[ENTRY_BLOCK].at_entry = true;
  for (int index : order) {
    basic_block block = BASIC_BLOCK_FOR_FN(cfun, index);
    open_stretch open = std::move(carried_into[index]);
    if (index >= NUM_FIXED_BLOCKS)
      add_counts_of(block, open, stretches);
    if (open.index < 0 && !open.at_entry)
      continue;
    if (basic_block next = meeting_place_after(block, open))
      carried_into[next->index] = std::move(open);
  }
  return stretches;
}
