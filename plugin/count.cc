// Trip counts.
//
//     void f(void) { BODY }      void f(void) { slots = load(); slots[f]++; BODY }
//
// The count goes in before any inlining, so every copy of the body carries it.
// It is one volatile asm with no memory clobber: GCC may optimise all around it,
// but cannot drop it or hold the slot in a register, where a crash would lose it.
#include "transforms.h"

#include "assembly.h"
#include "builder.h"
#include "unit.h"

void add_count(bool exact) {
  record_reference slot = add_function_record(current_function_decl, exact);
  // With no line of its own, a debugger takes the count for part of the prologue.
  builder code(UNKNOWN_LOCATION);
  code.add(build_asm(slot.definition + load_slots_template() + increment_template(slot.label), "=r",
                     code.variable(ptr_type_node)));
  add_at_entry(code.finish());
}

// Under LTO another compiler run made the count, so only its text marks it.
static bool is_count(gimple *statement) {
  gasm *assembly = dyn_cast<gasm *>(statement);
  return assembly && strstr(gimple_asm_string(assembly), load_slots_template());
}

static void use_loaded_slots(gimple *count, tree slots) {
  std::string text = gimple_asm_string(as_a<gasm *>(count));
  text.erase(text.find(load_slots_template()), strlen(load_slots_template()));
  gasm *increment = build_asm(text, "r", slots);
  gimple_set_location(increment, gimple_location(count));
  gimple_stmt_iterator at = gsi_for_stmt(count);
  gsi_insert_before(&at, increment, GSI_SAME_STMT);
  gsi_remove(&at, true);
  release_defs(count);
}

// After inlining, a function with many counts loads its slots once:
//
//     load()[f]++; ... load()[g]++;      slots = load(); slots[f]++; ... slots[g]++;
//
// Without this step the counts are as right, only slower.
void share_slot_loads() {
  std::vector<gimple *> counts;
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
      if (is_count(gsi_stmt(at)))
        counts.push_back(gsi_stmt(at));
  }
  if (counts.empty() || (counts.size() == 1 && bb_loop_depth(gimple_bb(counts[0])) == 0))
    return;
  tree slots = make_ssa_name(ptr_type_node);
  gasm *load = build_asm(load_slots_template(), "=r", slots);
  SSA_NAME_DEF_STMT(slots) = load;
  gsi_insert_on_edge_immediate(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun)), load);
  for (gimple *count : counts)
    use_loaded_slots(count, slots);
}
