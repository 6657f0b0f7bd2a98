// Keeps the tail calls that a scope or a context would otherwise turn into ordinary calls. Without
// them, a program that loops by tail calls runs out of stack.
//
//     r = g();          if (m = before(return_address)) {
//     leave(s);           r = g(); MARK; after(m, frame); leave(s); return r;   // a kept call
//     return r;         }
//                       hand_over(s, frame); return g();                        // a tail call
//
// Something has to close the scope when g returns, so the first function of a chain of tail calls
// keeps its frame. The MARK at its return address shows each later function that the caller will
// close whatever it leaves open. All functions of the chain return at one moment, so the figures
// are those of ordinary calls.
//
// This runs after inlining, just before GCC looks for tail calls, since only then is it known which
// calls come last in a frame.
#include "measures/hand_over.h"

#include "emit/assembly.h"
#include "gcc/builder.h"
#include "gcc/pipeline.h"
#include "measures/timer.h"
#include "transforms.h"

// An asm that stands for the MARK, which has to be the very next instruction after the call.
#define KEPT_CALL_NOTE "# instr kept call"

static void add_after_kept_call(gcall *call, tree mark) {
  if (!stmt_ends_bb_p(call))
    split_block(gimple_bb(call), call);
  for (bool for_exceptions : {false, true})
    if (edge way = edge_out(gimple_bb(call), for_exceptions)) {
      block_writer code(split_edge(way), gimple_location(call));
      if (!for_exceptions)
        code.add(build_asm(KEPT_CALL_NOTE, {}));
      code.call(gimple_build_call(hook_declaration(hook::after_tail_call), 2, mark, code.frame()));
    }
}

// GCC lays out the code, and gives out registers, by how often it expects each block to run.
static void move_count_to_tail(gcall *call, const tail_fork &fork, profile_count calls) {
  fork.tail->count = calls;
  size_t blocks = 0;
  for (edge way = find_edge(gimple_bb(fork.branch), gimple_bb(call));
       way && way->dest != EXIT_BLOCK_PTR_FOR_FN(cfun) && blocks++ < most_steps;
       way = edge_out(way->dest, false))
    way->dest->count = single_pred_p(way->dest) ? way->count() : way->dest->count - calls;
}

// If all the scopes are asleep there is nothing to close, so the function just jumps.
static void jump_if_asleep(gcall *call, const tail_fork &fork, tree must_keep) {
  edge in = split_before(fork.branch);
  block_writer code(in->src, gimple_location(call));
  tree awake = fork.timers[0];
  for (size_t i = 1; i < fork.timers.size(); i++)
    awake = code.compute(BIT_IOR_EXPR, awake, fork.timers[i]);
  if (must_keep) {
    tree wide = make_ssa_name(uint64_type_node);
    code.add(gimple_build_assign(wide, NOP_EXPR, must_keep));
    awake = code.compute(BIT_IOR_EXPR, awake, wide);
  }
  basic_block hand_overs = single_pred(fork.tail);
  profile_count asleep = add_usual_way_round(in, fork.tail, awake)->count();
  hand_overs->count = single_pred_edge(hand_overs)->count();
  move_count_to_tail(call, fork, asleep);
}

void keep_first_call(gcall *call, const tail_fork &fork, tree must_keep) {
  if (!fork.timers.empty())
    jump_if_asleep(call, fork, must_keep);
  block_writer code(gimple_bb(fork.branch), gimple_location(call));
  tree return_address = code.call(
      gimple_build_call(builtin_decl_explicit(BUILT_IN_RETURN_ADDRESS), 1, integer_zero_node));
  if (must_keep) {
    tree chosen = make_ssa_name(ptr_type_node);
    code.add(gimple_build_assign(chosen, COND_EXPR, must_keep, null_pointer_node, return_address));
    return_address = chosen;
  }
  tree mark =
      code.call(gimple_build_call(hook_declaration(hook::before_tail_call), 1, return_address));
  gimple_cond_set_lhs(fork.branch, mark);
  update_stmt(fork.branch);
  add_after_kept_call(call, mark);
}

// A `leaf` function never calls back, so no loop goes through it.
static bool may_continue_loop(gcall *call) {
  return !gimple_call_internal_p(call) && !(gimple_call_flags(call) & ECF_LEAF) &&
         !(gimple_call_fndecl(call) && is_hook(gimple_call_fndecl(call)));
}

void restore_tail_calls() {
  lower_timers();
  std::vector<gcall *> calls;
  bool has_scopes = false;
  each_statement([&](gimple *statement) {
    has_scopes |= is_leave(statement);
    if (is_a<gcall *>(statement) && may_continue_loop(as_a<gcall *>(statement)))
      calls.push_back(as_a<gcall *>(statement));
  });
  bool has_changed = false;
  for (size_t i = 0; has_scopes && i < calls.size(); i++) {
    return_path path = path_to_return(calls[i]);
    if (!path.has(step::leave) || path.has(step::measuring) || path.has(step::gate))
      continue;
    keep_first_call(calls[i], add_tail_path(path));
    has_changed = true;
  }
  if (has_changed)
    rename_memory();
}

static bool is_kept_call_note(rtx_insn *instruction) {
  rtx operands = extract_asm_operands(PATTERN(instruction));
  return operands && strcmp(ASM_OPERANDS_TEMPLATE(operands), KEPT_CALL_NOTE) == 0;
}

// GCC may have put moves between the two, or joined the ends of several kept calls by jumps.
static bool leads_to_kept_call_note(rtx_insn *call) {
  rtx_insn *next = NEXT_INSN(call);
  for (size_t steps = 0; next && steps < most_steps; next = NEXT_INSN(next)) {
    if (BARRIER_P(next) || CALL_P(next) || (JUMP_P(next) && !simplejump_p(next)))
      return false;
    if (NONJUMP_INSN_P(next) && is_kept_call_note(next))
      return true;
    steps += NONDEBUG_INSN_P(next);
    next = JUMP_P(next) ? JUMP_LABEL_AS_INSN(next) : next;
  }
  return false;
}

// This comes when no instruction moves any more, and before GCC measures the branches.
void mark_kept_calls() {
  each_instruction([](rtx_insn *instruction) {
    if (!CALL_P(instruction) || !leads_to_kept_call_note(instruction))
      return;
    const char *code = ggc_strdup(kept_call_code().c_str());
    // GCC crashes on such an asm if its location has no file.
    emit_insn_after_noloc(gen_rtx_ASM_INPUT_loc(VOIDmode, code, BUILTINS_LOCATION), instruction,
                          nullptr);
  });
}
