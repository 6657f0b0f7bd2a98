#include "blame/changes.h"

#include "blame/plan.h"
#include "gcc/pipeline.h"

using source_line = std::pair<std::string, int>;
using code_by_line = std::map<source_line, std::multiset<std::string>>;

static code_by_line before;
static std::multiset<source_line> tests_before;
static bool is_showing;

static std::string printed(const std::function<void(FILE *)> &print) {
  char *bytes = nullptr;
  size_t size = 0;
  FILE *stream = open_memstream(&bytes, &size);
  print(stream);
  fclose(stream);
  std::string text(bytes, size);
  free(bytes);
  return text;
}

static source_line line_of(location_t location) {
  expanded_location place = expand_location(location);
  return {place.file ? place.file : "", place.line};
}

// A pass that puts such a value where it is used has removed nothing that the user wrote.
static bool only_names_a_value(gimple *statement) {
  return gimple_assign_single_p(statement) && TREE_CODE(gimple_assign_lhs(statement)) == SSA_NAME &&
         is_gimple_val(gimple_assign_rhs1(statement));
}

static std::multiset<source_line> current_tests() {
  std::multiset<source_line> tests;
  if (!is_in_rtl())
    each_statement([&](gimple *statement) {
      const gcond *branch = dyn_cast<gcond *>(statement);
      if (branch ? !is_gimple_min_invariant(gimple_cond_lhs(branch))
                 : is_gimple_assign(statement) &&
                       TREE_CODE_CLASS(gimple_assign_rhs_code(statement)) == tcc_comparison)
        tests.insert(line_of(gimple_location(statement)));
    });
  return tests;
}

static code_by_line current_code() {
  code_by_line code;
  if (is_in_rtl())
    each_instruction([&](rtx_insn *instruction) {
      code[line_of(INSN_LOCATION(instruction))].insert(
          printed([&](FILE *out) { dump_value_slim(out, PATTERN(instruction), 0); }));
    });
  else
    each_statement([&](gimple *statement) {
      if (!gimple_clobber_p(statement) && gimple_code(statement) != GIMPLE_PREDICT &&
          gimple_code(statement) != GIMPLE_LABEL && !only_names_a_value(statement))
        code[line_of(gimple_location(statement))].insert(
            printed([&](FILE *out) { print_gimple_stmt(out, statement, 0, TDF_SLIM); }));
    });
  return code;
}

static void log_ir(const char *when) {
  std::string ir = printed([](FILE *out) {
    if (is_in_rtl())
      dump_rtl_slim(out, get_insns(), nullptr, -1, 0);
    else
      dump_function_to_file(current_function_decl, out, TDF_NONE);
  });
  for (size_t at = 0, end; (end = ir.find('\n', at)) != std::string::npos; at = end + 1)
    log_fields({when, ir.substr(at, end - at)});
}

static void log_line(const char *change, const source_line &line) {
  if (line.second > 0)
    log_fields({"line", change, line.first, std::to_string(line.second)});
}

void log_line(const char *change, location_t location) { log_line(change, line_of(location)); }

void before_shown_pass() {
  is_showing = true;
  before = current_code();
  tests_before = current_tests();
  log_ir("before");
}

void after_shown_pass() {
  if (!is_showing)
    return;
  is_showing = false;
  code_by_line after = current_code();
  // A test that is gone says most, and then a line that has lost all its code.
  std::multiset<source_line> tests = current_tests();
  for (int rank = 0; rank < 3; rank++)
    for (const auto &[line, code] : before)
      if (code != after[line] && rank == (tests.count(line) < tests_before.count(line) ? 0
                                          : after[line].empty()                        ? 1
                                                                                       : 2))
        log_line(after[line].empty() ? "removed" : "changed", line);
  for (const auto &[line, code] : after)
    if (!before.count(line))
      log_line("changed", line);
  log_ir("after");
}

void log_assembly() {
  each_statement([](gimple *statement) {
    const gasm *assembly = dyn_cast<gasm *>(statement);
    if (!assembly || !*gimple_asm_string(assembly) ||
        in_system_header_at(gimple_location(assembly)))
      return;
    source_line line = line_of(gimple_location(assembly));
    log_fields({"asm", symbol_before_cloning(current_function_decl), line.first,
                std::to_string(line.second)});
  });
}
