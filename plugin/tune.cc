// Makes a function's counts cheaper, once inlining has gathered them:
//
//     ++*load(&f_slot);                 slots = load(new_slots);
//     ++*load(&g_slot);                 ++slots[0];   // counts both f and g
//     while (...) ++*load(&h_slot);     while (...) ++slots[1];
//
// The function gets slots of its own, side by side, so that each increment has a
// short encoding. Without this file the counts are as right, only slower.
#include "transforms.h"

#include "assembly.h"
#include "builder.h"
#include "unit.h"

// Counts that run together or not at all.
struct stretch {
  std::vector<gimple *> statements;
  slot_group functions;
};

// A crash here must find the earlier count made and the later one not.
static bool separates_counts(gimple *statement) {
  return !is_gimple_debug(statement) && !gimple_clobber_p(statement) &&
         (!is_gimple_assign(statement) || gimple_could_trap_p(statement) ||
          gimple_has_volatile_ops(statement));
}

// A function is in a stretch only once, so a kill is never off by more than one.
static void find_stretches(basic_block block, std::vector<stretch> &stretches,
                           std::map<std::string, std::string> &definitions) {
  std::set<std::string> open;
  for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
    count_statement count;
    // With -fnon-call-exceptions, GCC thinks that any volatile asm can throw.
    bool is_count = read_count(gsi_stmt(at), count) && !stmt_can_throw_internal(cfun, gsi_stmt(at));
    if (is_count ? open.count(count.slot) : separates_counts(gsi_stmt(at)))
      open.clear();
    if (!is_count)
      continue;
    if (open.empty())
      stretches.emplace_back();
    open.insert(count.slot);
    stretches.back().statements.push_back(gsi_stmt(at));
    stretches.back().functions.push_back(count.slot);
    definitions[count.slot] = count.definition;
  }
}

// The groups with most increments come first, where the short encoding reaches.
static std::vector<slot_group> order_groups(const std::vector<stretch> &stretches) {
  std::map<slot_group, int> uses;
  std::vector<slot_group> groups;
  for (const stretch &counts : stretches)
    if (uses[counts.functions]++ == 0)
      groups.push_back(counts.functions);
  std::stable_sort(groups.begin(), groups.end(),
                   [&](const slot_group &a, const slot_group &b) { return uses[a] > uses[b]; });
  return groups;
}

static tree load_at_entry(const std::string &address) {
  tree slots = make_ssa_name(ptr_type_node);
  tree scratch = make_ssa_name(ptr_type_node);
  gasm *load = build_asm(load_slots_template(address), {{"=r", slots}, {"=r", scratch}});
  SSA_NAME_DEF_STMT(slots) = SSA_NAME_DEF_STMT(scratch) = load;
  gsi_insert_on_edge_immediate(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun)), load);
  return slots;
}

static void replace_with_increment(const stretch &counts, tree slots, int offset) {
  gasm *increment = build_asm(increment_template(offset), {{"r", slots}});
  gimple_set_location(increment, gimple_location(counts.statements[0]));
  gimple_stmt_iterator first = gsi_for_stmt(counts.statements[0]);
  gsi_insert_before(&first, increment, GSI_SAME_STMT);
  for (gimple *statement : counts.statements) {
    gimple_stmt_iterator at = gsi_for_stmt(statement);
    gsi_remove(&at, true);
    release_defs(statement);
  }
}

static bool is_one_plain_count(const std::vector<stretch> &stretches) {
  return stretches.size() == 1 && stretches[0].statements.size() == 1 &&
         bb_loop_depth(gimple_bb(stretches[0].statements[0])) == 0;
}

void share_counts() {
  std::vector<stretch> stretches;
  std::map<std::string, std::string> definitions;
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) { find_stretches(block, stretches, definitions); }
  if (stretches.empty() || is_one_plain_count(stretches))
    return;

  std::string all_definitions;
  for (const auto &definition : definitions)
    all_definitions += definition.second;
  std::vector<slot_group> groups = order_groups(stretches);
  std::string first_slot = emit_slots(groups, all_definitions);
  int middle = groups.size() * ABI_SLOT_SIZE > short_reach ? short_reach : 0;
  std::map<slot_group, int> offsets;
  for (size_t i = 0; i < groups.size(); i++)
    offsets[groups[i]] = int(i) * ABI_SLOT_SIZE - middle;

  tree slots = load_at_entry(first_slot + "+" + std::to_string(middle));
  for (const stretch &counts : stretches)
    replace_with_increment(counts, slots, offsets[counts.functions]);
}

// Only once registers are allocated is it known whether the function is a leaf.
void shorten_slot_loads() {
  if (crtl->is_leaf)
    return;
  for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
    rtx operands = NONJUMP_INSN_P(insn) ? extract_asm_operands(PATTERN(insn)) : NULL_RTX;
    if (!operands)
      continue;
    std::string text = shortened_for_non_leaf(ASM_OPERANDS_TEMPLATE(operands));
    if (!text.empty())
      ASM_OPERANDS_TEMPLATE(operands) = ggc_strdup(text.c_str());
  }
}
