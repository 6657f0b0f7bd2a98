// Makes a function's counts cheaper, once inlining has gathered them:
//
//     ++*load(&f_slot);                 slots = load(new_slots);
//     ++*load(&g_slot);                 ++slots[0];   // counts both f and g
//     while (...) ++*load(&h_slot);     while (...) ++slots[1];
//
// The function gets slots of its own, side by side, so that each increment has a
// short encoding. In an executable the whole file has one run, which a load finds in one
// instruction. Without this file the counts are as right, only slower.
#include "transforms.h"

#include "emit/assembly.h"
#include "emit/module.h"
#include "gcc/builder.h"
#include "optimise/callers.h"
#include "measures/count.h"
#include "optimise/loads.h"
#include "optimise/stretches.h"

// Each function's run of slots. They are written last, when every placeholder is known.
struct slot_run {
  std::string section_group;
  int base; // the place in it that a load finds
  std::vector<slot_group> groups;
  std::map<slot_group, int> offsets; // from there
};
static std::vector<slot_run> runs;

static std::string label_of_run(size_t index) { return ".Linstr_run" + std::to_string(index); }

void emit_own_slots() {
  if (in_lto_p && !runs.empty())
    fputs(tls_word_definition().c_str(), asm_out_file);
  for (size_t i = 0; i < runs.size(); i++) {
    for (slot_group &group : runs[i].groups)
      group = resolved(group);
    emit_slots(label_of_run(i), runs[i].section_group, runs[i].groups);
  }
  if (options.executable && !runs.empty())
    fputs(file_definition(label_of_run(0), runs[0].groups.size() * ABI_SLOT_SIZE, runs[0].base)
              .c_str(),
          asm_out_file);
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

static slot_run &run_with(const std::vector<slot_group> &groups) {
  if (!options.executable)
    runs.push_back(
        {section_group_of_function(), offset_of_base(groups.size() * ABI_SLOT_SIZE), {}, {}});
  else if (runs.empty())
    runs.push_back({"", offset_of_base(SIZE_MAX), {}, {}});
  slot_run &run = runs.back();
  for (const slot_group &group : groups)
    if (run.offsets.emplace(group, int(run.groups.size()) * ABI_SLOT_SIZE - run.base).second)
      run.groups.push_back(group);
  return run;
}

// A load of the file's word is checked by the increment that follows it, if one does.
static bool join_load(const stretch &counts, tree slots, int offset) {
  gasm *load = as_a<gasm *>(SSA_NAME_DEF_STMT(slots));
  gimple_stmt_iterator before = gsi_for_stmt(counts.statements[0]);
  gsi_prev_nondebug(&before);
  if (!options.executable || counts.amount || gsi_stmt(before) != load)
    return false;
  load->string = ggc_strdup(counting_load_template(offset).c_str());
  place_statement(load, gimple_location(counts.statements[0]));
  return true;
}

static void add_shared_increment(const stretch &counts, tree slots, int offset) {
  gasm *increment =
      counts.amount ? build_asm(add_template(offset, "%1"), {{"r", slots}, {"r", counts.amount}})
                    : build_asm(increment_template(offset), {{"r", slots}});
  place_statement(increment, gimple_location(counts.statements[0]));
  gimple_stmt_iterator first = gsi_for_stmt(counts.statements[0]);
  gsi_insert_before(&first, increment, GSI_SAME_STMT);
}

static void remove_counts(const stretch &counts) {
  for (gimple *statement : counts.statements)
    remove_statement(statement);
}

static bool is_one_plain_count(const std::vector<stretch> &stretches) {
  return stretches.size() == 1 && stretches[0].statements.size() == 1 &&
         !is_placeholder(stretches[0].functions[0]) &&
         bb_loop_depth(gimple_bb(stretches[0].statements[0])) == 0;
}

static void give_own_slots(const std::vector<stretch> &stretches) {
  slot_run &run = run_with(order_groups(stretches));
  std::vector<gimple *> users;
  users.reserve(stretches.size());
  for (const stretch &counts : stretches)
    users.push_back(counts.statements[0]);
  std::vector<tree> slots =
      load_slots_for(users, label_of_run(runs.size() - 1) + "+" + std::to_string(run.base));
  for (size_t i = 0; i < stretches.size(); i++) {
    int offset = run.offsets[stretches[i].functions];
    if (!join_load(stretches[i], slots[i], offset))
      add_shared_increment(stretches[i], slots[i], offset);
  }
  for (const stretch &counts : stretches)
    remove_counts(counts);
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

// Inlining may have given them the location of a call.
static void check_locations_of_asms() {
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
      place_statement(gsi_stmt(at), gimple_location(gsi_stmt(at)));
  }
}

void share_counts() {
  check_locations_of_asms();
  // Without optimisation, no more is done than the callees need.
  if (!count_callees() && !optimize) {
    leave_to_callers({}, false);
    return;
  }
  std::vector<stretch> stretches = find_stretches();
  offer_entry_to_callers(stretches);
  if (!stretches.empty() && (options.executable || !is_one_plain_count(stretches)))
    give_own_slots(stretches);
}
