// A scope of time= may be asleep, and must then cost next to nothing. So it starts as two marks:
//
//     s = OPENING_MARK(f);      COUNT(f's timer); s = enter(&site, frame);
//     BODY                      BODY
//     CLOSING_MARK(s);          leave(s);
//
// The marks are empty asms. Most touch no memory, and they count as one instruction each, so GCC
// inlines and optimises much as it would without them. They become calls only at the end, and
// optimise/sleep.cc then adds a way round those. The count gives the calls that were slept through.
#include "measures/timer.h"

#include "emit/assembly.h"
#include "emit/unit.h"
#include "gcc/names.h"
#include "gcc/pipeline.h"
#include "measures/count.h"
#include "measures/return_path.h"
#include "measures/scope.h"
#include "select.h"

// Assembler comments. The first is followed by the label of the timer's slot.
#define OPENING_MARK "# instr timer opens "
#define CLOSING_MARK "# instr timer closes"

static tree note_if_untimed_call(gimple_stmt_iterator *at, bool *, walk_stmt_info *walk) {
  gimple *call = gsi_stmt(*at);
  tree callee = is_gimple_call(call) ? gimple_call_fndecl(call) : NULL_TREE;
  bool stays = callee && (is_inexpensive_builtin(callee) ||
                          (is_defined_here(callee) && choose(time_measure, callee).wanted()));
  if (is_gimple_call(call) && !stays && !gimple_call_internal_p(call) &&
      !gimple_call_noreturn_p(call))
    *static_cast<bool *>(walk->info) = true;
  return NULL_TREE;
}

// GCC may move a call that only reads memory, such as strlen, to where its result is used. That
// would take its time out of the scope, unless the marks claim to change memory.
static bool has_calls_that_may_move() {
  bool found = false;
  walk_statements(body_sequence(), note_if_untimed_call, &found);
  return found;
}

void add_timer() {
  record_reference slot = add_timer_record(current_function_decl);
  builder code(location_of(current_function_decl));
  // An LTO link may run without the plugin, so such an object needs calls that work as they are.
  if (flag_generate_lto) {
    code.add(new_count(slot, UNKNOWN_LOCATION));
    wrap_in_scope(code, {site_of_timer(slot.label), slot.definition}, hook::time_enter,
                  hook::time_leave);
    return;
  }
  tree serial = code.variable(uint64_type_node);
  bool holds_calls = has_calls_that_may_move();
  code.add(build_asm(OPENING_MARK + slot.label, {{"=r", serial}}, holds_calls));
  wrap_body(code, [=] { return build_asm(CLOSING_MARK, {{"r", serial}}, holds_calls); });
}

static bool is_mark(gimple *statement) {
  return has_note(statement, OPENING_MARK) || has_note(statement, CLOSING_MARK);
}

bool is_part_of_timer(gimple *statement) {
  return is_mark(statement) || calls_hook(statement, hook::time_enter) ||
         calls_hook(statement, hook::time_leave) || gives_operand_of_enter(statement);
}

static gcall *lower_opening(gasm *mark) {
  std::string slot = gimple_asm_string(mark) + strlen(OPENING_MARK);
  insert_before(mark, build_count({slot, ""}));
  tree site = make_ssa_name(ptr_type_node);
  insert_before(mark, SSA_NAME_DEF_STMT(site) = find_site({site_of_timer(slot), ""}, site));
  tree frame = make_ssa_name(ptr_type_node);
  insert_before(mark, find_frame(frame));
  gcall *enter = gimple_build_call(hook_declaration(hook::time_enter), 2, site, frame);
  gimple_call_set_lhs(enter, TREE_VALUE(gimple_asm_output_op(mark, 0)));
  return enter;
}

void lower_timers() {
  std::vector<gasm *> marks;
  each_statement([&](gimple *statement) {
    if (is_mark(statement))
      marks.push_back(as_a<gasm *>(statement));
  });
  bool has_lost_edges = false;
  for (gasm *mark : marks) {
    gcall *call = gimple_asm_noutputs(mark)
                      ? lower_opening(mark)
                      : gimple_build_call(hook_declaration(hook::time_leave), 1,
                                          TREE_VALUE(gimple_asm_input_op(mark, 0)));
    // With -fnon-call-exceptions, GCC thinks that any volatile asm can throw.
    bool could_throw = remove_stmt_from_eh_lp(mark);
    gimple_stmt_iterator at = gsi_for_stmt(mark);
    gimple_move_vops(call, mark);
    gsi_replace(&at, call, false);
    has_lost_edges |= could_throw && gimple_purge_dead_eh_edges(gimple_bb(call));
  }
  if (has_lost_edges)
    cleanup_tree_cfg();
  if (!marks.empty())
    rename_memory();
}
