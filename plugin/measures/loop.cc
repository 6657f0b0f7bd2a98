// Loop trip counts.
//
//     while (c) BODY      entries++; n = 0; while (c) { trip(++n); BODY }
//
// Each trip updates the total, the longest run and, at a power of two, the
// histogram. Nothing is left for the way out, so break, return, goto, exceptions
// and crashes need no care. A jump into the body first sets `n` beyond any run,
// which the next trip takes for a new entry.
#include "emit/assembly.h"
#include "gcc/builder.h"
#include "measures/loop_marks.h"
#include "measures/measure.h"
#include "gcc/names.h"
#include "emit/unit.h"

struct counted_loop {
  record_reference slot;
  tree trips;
  int outer; // the loop around it, or -1
};

// The function, or an OpenMP construct, whose threads each need their own `n`.
struct region {
  bool wanted;
  std::map<std::string, int> &ordinals;
  builder variables = builder(UNKNOWN_LOCATION);
  std::vector<counted_loop> loops = {};
  int current = -1;
  std::map<tree, int> loop_of_label = {};
  std::vector<tree> labels_with_address = {};
  std::map<gimple *, int> loop_of_jump = {};
};

static gimple *set_trips(tree trips, uint64_t value) {
  return gimple_build_assign(trips, build_int_cstu(uint64_type_node, value));
}

static void open_loop(region &here, location_t location) {
  source_place place = place_of(location);
  int ordinal = here.ordinals[place.file->path + ":" + std::to_string(place.line)]++;
  tree trips = here.variables.variable(uint64_type_node);
  here.variables.add(set_trips(trips, INT64_MAX));
  here.loops.push_back({add_loop_slot(location, ordinal), trips, here.current});
  here.current = int(here.loops.size()) - 1;
}

static gimple *count_at(const counted_loop &loop, const loop_mark &mark) {
  builder code(mark.location);
  std::string find =
      loop.slot.definition + load_slots_template(loop.slot.label) + find_loop_template();
  tree counts = code.variable(ptr_type_node);
  tree scratch = code.variable(ptr_type_node);
  if (mark.kind == LOOP_TRIP) {
    code.add(build_asm(find + trip_template(),
                       {{"=&r", counts}, {"=&r", scratch}, {"=r", loop.trips}, {"2", loop.trips}}));
  } else {
    code.add(set_trips(loop.trips, 0));
    code.add(build_asm(find + increment_template(ABI_LOOP_ENTRIES * ABI_SLOT_SIZE),
                       {{"=r", counts}, {"=r", scratch}}));
  }
  return code.finish();
}

// Marks nest as their loops do.
static gimple *code_for_mark(region &here, const loop_mark &mark) {
  if (mark.kind == LOOP_ENTRY)
    open_loop(here, mark.location);
  if (mark.is_guessed)
    inform(mark.location, "instr: GCC kept no exact places here, so the first "
                          "%<if (...) break%> of this loop, if it has one, may be taken for its "
                          "condition, and the trips that leave by it not counted");
  gcc_assert(here.current >= 0);
  const counted_loop &loop = here.loops[here.current];
  if (mark.kind != LOOP_END)
    return count_at(loop, mark);
  here.current = loop.outer;
  return nullptr;
}

// GCC walks a block again if its last statement was removed, so the first visit counts.
static void note_label_or_jump(region &here, gimple *statement) {
  if (glabel *definition = dyn_cast<glabel *>(statement)) {
    tree label = gimple_label_label(definition);
    if (here.loop_of_label.emplace(label, here.current).second && FORCED_LABEL(label))
      here.labels_with_address.push_back(label);
  } else if (!labels_of_jump(statement).empty() || computed_goto_p(statement)) {
    here.loop_of_jump.emplace(statement, here.current);
  }
}

static void replace_marks_in(gimple_seq *body, bool wanted, std::map<std::string, int> &ordinals);

static gbind *block_run_by_other_threads(gimple *statement) {
  enum gimple_code code = gimple_code(statement);
  bool outlined = code == GIMPLE_OMP_PARALLEL || code == GIMPLE_OMP_TASK ||
                  code == GIMPLE_OMP_TARGET || code == GIMPLE_OMP_TEAMS;
  return outlined ? safe_dyn_cast<gbind *>(gimple_seq_first_stmt(gimple_omp_body(statement)))
                  : nullptr;
}

static tree replace_if_mark(gimple_stmt_iterator *at, bool *handled, walk_stmt_info *walk) {
  region &here = *static_cast<region *>(walk->info);
  gimple *statement = gsi_stmt(*at);
  loop_mark mark;
  if (read_mark(statement, mark)) {
    gimple *code = here.wanted ? code_for_mark(here, mark) : nullptr;
    if (code)
      gsi_set_stmt(at, code);
    else
      gsi_remove(at, true);
    walk->removed_stmt = !code;
    *handled = true;
  } else if (gbind *block = block_run_by_other_threads(statement)) {
    replace_marks_in(gimple_bind_body_ptr(block), here.wanted, here.ordinals);
    *handled = true;
  } else if (here.wanted) {
    note_label_or_jump(here, statement);
  }
  return NULL_TREE;
}

static bool is_within(const region &here, int loop, int outer) {
  while (loop > outer)
    loop = here.loops[loop].outer;
  return loop == outer;
}

// Outside a loop its `n` means nothing, so it may be set for a jump that is then not taken.
static tree prepare_if_jump_into_loop(gimple_stmt_iterator *at, bool *, walk_stmt_info *walk) {
  region &here = *static_cast<region *>(walk->info);
  gimple *jump = gsi_stmt(*at);
  auto from = here.loop_of_jump.find(jump);
  if (from == here.loop_of_jump.end())
    return NULL_TREE;
  std::set<int> entered;
  for (tree label : computed_goto_p(jump) ? here.labels_with_address : labels_of_jump(jump)) {
    auto to = here.loop_of_label.find(label);
    for (int loop = to == here.loop_of_label.end() ? -1 : to->second;
         !is_within(here, from->second, loop); loop = here.loops[loop].outer)
      entered.insert(loop);
  }
  for (int loop : entered)
    gsi_insert_before_without_update(at, set_trips(here.loops[loop].trips, INT64_MAX),
                                     GSI_SAME_STMT);
  return NULL_TREE;
}

static void replace_marks_in(gimple_seq *body, bool wanted, std::map<std::string, int> &ordinals) {
  region here = {wanted, ordinals};
  walk_statements(body, replace_if_mark, &here);
  if (here.loops.empty())
    return;
  walk_statements(body, prepare_if_jump_into_loop, &here);
  here.variables.add_sequence(*body);
  *body = gimple_seq_alloc_with_stmt(here.variables.finish());
}

// A coroutine's body has moved to another function, which keeps no local variable.
static void on_function_parsed(void *declaration, void *) {
  tree function = static_cast<tree>(declaration);
  if (!is_coroutine(function))
    mark_loops(function);
}

// GCC drops the debug statements of what it imports, marks and all, unless it wants its own.
static void keep_marks_of_modules(void *, void *) {
  if (flag_modules)
    debug_nonbind_markers_p = true;
}

static struct : measure {
  using measure::measure;
  bool acts_while_parsing() const override { return !patterns.empty(); }

  void start_parsing(const char *plugin_name) const override {
    register_callback(plugin_name, PLUGIN_PRE_GENERICIZE, on_function_parsed, nullptr);
    register_callback(plugin_name, PLUGIN_START_UNIT, keep_marks_of_modules, nullptr);
    if (!is_c_family())
      inform(UNKNOWN_LOCATION, "instr: %<loops=%> does nothing in %s, only in C and C++",
             lang_hooks.name);
  }

  const char *why_not(tree function) const override {
    return !is_c_family()           ? "only those of C and C++ can be"
           : is_coroutine(function) ? "it is a coroutine"
                                    : nullptr;
  }

  // The marks must go from every function, so all is done here.
  void prepare(bool wanted) const override {
    std::map<std::string, int> ordinals;
    if (acts_while_parsing())
      replace_marks_in(body_sequence(), wanted, ordinals);
  }
  void add() const override {}
} loops_counted("loops counted", "loops not counted");
measure &loop_measure = loops_counted;
