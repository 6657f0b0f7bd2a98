// The tree is file, function, pass. GCC has no event for the end of a pass, so each moment goes to
// whatever began last, and the ends of GCC's lists hand the clock back to the file.
#include "gcc/gcc.h"

#include "profile/profile.h"

#include "gcc/names.h"
#include "gcc/pipeline.h"
#include "profile/run.h"

#include <sys/mman.h>

static work file_work;
static work *running;
static uint64_t last_reading; // starts at 0, so the front end gets all from the process's start

// The latest pass on a function, until the next one shows what it left.
static struct {
  work *pass;
  const work *function;
  bool in_rtl;
  int64_t size;
} measured;

// GCC's statistics go to a file in memory. Their lines have no symbol, so their place tells it.
static int statistics_file = -1;
static std::vector<std::pair<off_t, work *>> statistics_owners;

static void switch_to(work &next) {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  uint64_t reading = uint64_t(now.tv_sec) * 1000000000 + now.tv_nsec;
  running->flat += reading - last_reading;
  last_reading = reading;
  running = &next;
}

static work &part_of(work &whole, const std::string &name) {
  work &part = whole.parts[name];
  if (part.name.empty())
    part.name = name;
  return part;
}

// The instances of a pass add up.
static work &part_of(work &whole, const opt_pass *pass) {
  const char *kind = pass->type == GIMPLE_PASS ? "tree-" : pass->type == RTL_PASS ? "rtl-" : "ipa-";
  return part_of(whole, kind + std::string(short_name_of(pass)));
}

static work &work_outside_functions(const char *name) {
  work &part = part_of(file_work, name);
  part.calls = 1;
  return part;
}

static void on_end_of_list(void *, void *) {
  static work &between = work_outside_functions("(between passes)");
  switch_to(between);
}

static work &work_on(tree function) {
  static std::map<unsigned, work *> known;
  work *&found = known[DECL_UID(function)];
  if (found)
    return *found;
  std::string symbol = symbol_before_cloning(function);
  // The space keeps it apart from a pass of that name.
  found = &file_work.parts[" " + symbol];
  if (found->name.empty()) {
    source_place place = place_of(DECL_SOURCE_LOCATION(function));
    *found = {name_in_source(function), symbol, place.file->path, place.line, 1};
  }
  return *found;
}

static void own_next_statistics(work &owner) {
  if (statistics_file < 0 ||
      (!statistics_owners.empty() && statistics_owners.back().second == &owner))
    return;
  fflush(nullptr); // GCC keeps the stream to itself
  statistics_owners.emplace_back(lseek(statistics_file, 0, SEEK_END), &owner);
}

static void measure_size(const work &function, work &pass) {
  if (!cfun->cfg || !(is_in_rtl() || cfun->curr_properties & PROP_cfg))
    return;
  int64_t size = 0;
  if (is_in_rtl())
    each_instruction([&](rtx_insn *) { size++; });
  else
    each_statement([&](gimple *) { size++; });
  if (measured.function == &function && measured.in_rtl == is_in_rtl())
    measured.pass->growth += size - measured.size;
  pass.size = std::max(pass.size, size);
  measured = {&pass, &function, is_in_rtl(), size};
}

static void begin(const opt_pass *pass, tree function) {
  work &owner = function ? work_on(function) : file_work;
  work &part = part_of(owner, pass);
  part.calls++;
  own_next_statistics(owner);
  if (function && cfun)
    measure_size(owner, part);
  else
    measured.function = nullptr;
  switch_to(part);
}

static void on_pass(void *pass, void *) {
  begin(static_cast<opt_pass *>(pass), current_function_decl);
}

// An IPA pass's summary and its changes to each function have no event.
static std::map<const opt_pass *, void (*)()> summarisers;
static std::map<const opt_pass *, unsigned (*)(cgraph_node *)> transformers;

static void summarise() {
  begin(current_pass, NULL_TREE);
  summarisers[current_pass]();
  on_end_of_list(nullptr, nullptr);
}

static unsigned transform(cgraph_node *node) {
  work &outer = *running;
  begin(current_pass, node->decl);
  unsigned to_do = transformers[current_pass](node);
  // Before expansion, it is another pass that has asked for this function's body.
  if (symtab->state < EXPANSION)
    switch_to(outer);
  return to_do;
}

// It ends the lowering list, whose last pass would otherwise pay for reading the next function.
class end_of_lowering : public gimple_opt_pass {
public:
  end_of_lowering()
      : gimple_opt_pass({GIMPLE_PASS, "*instr_end", OPTGROUP_NONE, TV_NONE, 0, 0, 0, 0, 0}, g) {}

  bool gate(function *) override {
    on_end_of_list(nullptr, nullptr);
    return false;
  }
};

static void catch_what_has_no_event(const char *plugin_name) {
  register_pass_info position = {new end_of_lowering, "*build_cgraph_edges", 1,
                                 PASS_POS_INSERT_AFTER};
  register_callback(plugin_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &position);
  for (opt_pass *each = g->get_passes()->all_regular_ipa_passes; each; each = each->next) {
    if (each->type != IPA_PASS)
      continue;
    auto *pass = static_cast<ipa_opt_pass_d *>(each);
    if ((summarisers[pass] = pass->generate_summary))
      pass->generate_summary = summarise;
    if ((transformers[pass] = pass->function_transform))
      pass->function_transform = transform;
  }
}

static void catch_statistics() {
  dump_file_info *dump = g->get_dumps()->get_dump_file_info_by_switch("statistics");
  if (!dump->pstate && access("/proc/self/fd", F_OK) == 0)
    statistics_file = memfd_create("statistics", MFD_CLOEXEC);
  if (statistics_file < 0) {
    inform(UNKNOWN_LOCATION, "instr: the statistics of GCC are not recorded %s",
           dump->pstate ? "while it dumps them itself" : "without /proc");
    return;
  }
  dump->pfilename = xasprintf("/proc/self/fd/%d", statistics_file);
  dump->pstate = -1;
}

// A line is: NUMBER PASS "WHAT" "FUNCTION" COUNT
static void add_statistic(work &owner, const char *line) {
  const opt_pass *pass = g->get_passes()->get_pass_for_id(int(strtol(line, nullptr, 10)));
  const char *start = strchr(line, '"');
  const char *end = start ? strstr(start, "\" \"") : nullptr;
  if (!pass || !end)
    return;
  std::string what(start + 1, end);
  int64_t count = strtoll(strrchr(line, ' '), nullptr, 10);
  // A histogram has a line for each value, as `WHAT == 3`.
  size_t equals = what.find(" == ");
  if (equals != std::string::npos) {
    count *= strtoll(what.c_str() + equals + strlen(" == "), nullptr, 10);
    what.resize(equals);
  }
  part_of(owner, pass).statistics[what] += count;
}

static void read_statistics() {
  FILE *file = statistics_file < 0 ? nullptr : fdopen(statistics_file, "r");
  if (!file || fseek(file, 0, SEEK_SET) != 0)
    return;
  char *line = nullptr;
  size_t capacity = 0;
  size_t owners_begun = 0;
  off_t offset = 0;
  for (ssize_t length; (length = getline(&line, &capacity, file)) > 0; offset += length) {
    while (owners_begun < statistics_owners.size() &&
           statistics_owners[owners_begun].first <= offset)
      owners_begun++;
    add_statistic(owners_begun ? *statistics_owners[owners_begun - 1].second : file_work, line);
  }
  free(line);
  fclose(file);
}

static void on_start_of_unit(void *, void *) {
  file_work.name = file_work.file = main_input_filename;
  file_work.calls = 1;
  if (flag_generate_lto)
    inform(UNKNOWN_LOCATION,
           "instr: the passes that %<-flto%> leaves to the link are not measured");
}

static void on_exit_of_compiler(void *, void *) {
  // Nothing was compiled, as with -E.
  if (!file_work.calls)
    return;
  switch_to(file_work);
  read_statistics();
  std::string problem = write_run(file_work);
  if (!problem.empty())
    fprintf(stderr, "instr: the measurements of GCC's passes are lost: %s\n", problem.c_str());
}

void measure_passes(const char *plugin_name) {
  running = &work_outside_functions("(front end)");
  catch_what_has_no_event(plugin_name);
  catch_statistics();
  register_callback(plugin_name, PLUGIN_START_UNIT, on_start_of_unit, nullptr);
  register_callback(plugin_name, PLUGIN_PASS_EXECUTION, on_pass, nullptr);
  for (plugin_event end :
       {PLUGIN_EARLY_GIMPLE_PASSES_END, PLUGIN_ALL_IPA_PASSES_END, PLUGIN_ALL_PASSES_END})
    register_callback(plugin_name, end, on_end_of_list, nullptr);
  register_callback(plugin_name, PLUGIN_FINISH, on_exit_of_compiler, nullptr);
}
