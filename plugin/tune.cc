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
#include "callers.h"
#include "count.h"
#include "loads.h"
#include "stretches.h"

// Each function's run of slots. They are written last, when every placeholder is known.
static std::vector<std::vector<slot_group>> runs;

static std::string label_of_run(size_t index) { return ".Linstr_run" + std::to_string(index); }

void emit_own_slots() {
  for (size_t i = 0; i < runs.size(); i++) {
    for (slot_group &group : runs[i])
      group = resolved(group);
    emit_slots(label_of_run(i), runs[i]);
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

static void add_increment(const stretch &counts, tree slots, int offset) {
  gasm *increment =
      counts.amount ? build_asm(add_template(offset, "%1"), {{"r", slots}, {"r", counts.amount}})
                    : build_asm(increment_template(offset), {{"r", slots}});
  gimple_set_location(increment, gimple_location(counts.statements[0]));
  gimple_stmt_iterator first = gsi_for_stmt(counts.statements[0]);
  gsi_insert_before(&first, increment, GSI_SAME_STMT);
}

static void remove_counts(const stretch &counts) {
  for (gimple *statement : counts.statements)
    remove_count(statement);
}

static bool is_one_plain_count(const std::vector<stretch> &stretches) {
  return stretches.size() == 1 && stretches[0].statements.size() == 1 &&
         !is_placeholder(stretches[0].functions[0]) &&
         bb_loop_depth(gimple_bb(stretches[0].statements[0])) == 0;
}

static void give_own_slots(const std::vector<stretch> &stretches) {
  std::vector<slot_group> groups = order_groups(stretches);
  int middle = offset_of_base(groups.size() * ABI_SLOT_SIZE);
  std::map<slot_group, int> offsets;
  for (size_t i = 0; i < groups.size(); i++)
    offsets[groups[i]] = int(i) * ABI_SLOT_SIZE - middle;

  std::vector<gimple *> users;
  users.reserve(stretches.size());
  for (const stretch &counts : stretches)
    users.push_back(counts.statements[0]);
  std::vector<tree> slots =
      load_slots_for(users, label_of_run(runs.size()) + "+" + std::to_string(middle));
  runs.push_back(groups);
  for (size_t i = 0; i < stretches.size(); i++) {
    add_increment(stretches[i], slots[i], offsets[stretches[i].functions]);
    remove_counts(stretches[i]);
  }
}

static bool runs_in_most_calls(const stretch &counts) {
  profile_count calls = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
  return gimple_bb(counts.statements[0])->count.to_sreal_scale(calls).to_double() > 0.9;
}

// That pays only if the function can then often do without its load.
static void offer_entry_to_callers(std::vector<stretch> &stretches) {
  if (stretches.empty() || !stretches[0].at_entry) {
    leave_to_callers({}, false);
    return;
  }
  bool pays = std::none_of(stretches.begin() + 1, stretches.end(), runs_in_most_calls);
  if (leave_to_callers(stretches[0].functions, pays)) {
    remove_counts(stretches[0]);
    stretches.erase(stretches.begin());
  }
}

void share_counts() {
  // Without optimisation, no more is done than the callees need.
  if (!count_callees() && !optimize) {
    leave_to_callers({}, false);
    return;
  }
  std::vector<stretch> stretches = find_stretches();
  offer_entry_to_callers(stretches);
  if (!stretches.empty() && !is_one_plain_count(stretches))
    give_own_slots(stretches);
}
