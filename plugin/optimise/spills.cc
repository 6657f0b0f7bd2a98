// A value that lives across a call gets a register that the function must save in its prologue,
// however rare GCC thinks the call is. A sleeping timer would pay for that in every call. So just
// before registers are given out, such values go to the stack and back around the timer's hook:
//
//     enter(&site, frame);      slot = x; enter(&site, frame); x = slot;
//
// A value that also lives across some other call has such a register anyway, and is left alone.
#include "transforms.h"

#include "emit/hooks.h"
#include "gcc/pipeline.h"

// Where more are live, most of them are on the stack already.
static const size_t most_values_to_spill = 12;

struct timer_call {
  rtx_insn *call;
  std::vector<rtx> live;
};

static bool is_call_of_timer(rtx_insn *call) {
  tree callee = MEM_EXPR(XEXP(get_call_rtx_from(call), 0));
  callee = callee && TREE_CODE(callee) == FUNCTION_DECL ? callee : NULL_TREE;
  for (hook each :
       {hook::time_enter, hook::time_leave, hook::time_hand_over, hook::before_tail_call})
    if (is_hook(callee, each))
      return true;
  return false;
}

static bool may_spill(rtx value) {
  return value != pic_offset_table_rtx && GET_MODE_CLASS(GET_MODE(value)) != MODE_CC &&
         GET_MODE_SIZE(GET_MODE(value)).is_constant();
}

static timer_call with_live_values(rtx_insn *call, bitmap live) {
  timer_call found = {call, {}};
  unsigned number;
  bitmap_iterator each;
  EXECUTE_IF_SET_IN_BITMAP(live, FIRST_PSEUDO_REGISTER, number, each) {
    found.live.push_back(regno_reg_rtx[number]);
    if (found.live.size() > 4 * most_values_to_spill)
      return {call, {}};
  }
  return found;
}

// Adds to `kept` the values that live across other calls.
static std::vector<timer_call> find_timer_calls(bitmap kept) {
  std::vector<timer_call> calls;
  auto_bitmap live;
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    bitmap_copy(live, df_get_live_out(block));
    df_simulate_initialize_backwards(block, live);
    rtx_insn *instruction;
    FOR_BB_INSNS_REVERSE(block, instruction) {
      if (CALL_P(instruction) && is_call_of_timer(instruction))
        calls.push_back(with_live_values(instruction, live));
      else if (CALL_P(instruction))
        bitmap_ior_into(kept, live);
      df_simulate_one_insn_backwards(block, instruction, live);
    }
  }
  return calls;
}

// The calls share their slots, so that the frame grows no more than it must.
using slots_by_mode = std::map<machine_mode, std::vector<rtx>>;

static rtx_insn *moves(const std::vector<rtx> &to, const std::vector<rtx> &from) {
  start_sequence();
  for (size_t i = 0; i < to.size(); i++)
    emit_move_insn(copy_rtx(to[i]), copy_rtx(from[i]));
  rtx_insn *sequence = get_insns();
  end_sequence();
  return sequence;
}

static void spill_around(rtx_insn *call, const std::vector<rtx> &values, slots_by_mode &all_slots) {
  std::map<machine_mode, size_t> used;
  std::vector<rtx> slots;
  for (rtx value : values) {
    machine_mode mode = GET_MODE(value);
    if (used[mode] == all_slots[mode].size())
      all_slots[mode].push_back(assign_stack_local(mode, GET_MODE_SIZE(mode), 0));
    slots.push_back(all_slots[mode][used[mode]++]);
  }
  emit_insn_before(moves(slots, values), call);
  emit_insn_after(moves(values, slots), call);
}

void spill_around_timers() {
  bool has_timers = false;
  each_instruction([&](rtx_insn *each) { has_timers |= CALL_P(each) && is_call_of_timer(each); });
  if (!has_timers || !optimize)
    return;
  df_analyze();
  auto_bitmap kept;
  slots_by_mode slots;
  for (const timer_call &each : find_timer_calls(kept)) {
    std::vector<rtx> values;
    std::copy_if(each.live.begin(), each.live.end(), std::back_inserter(values),
                 [&](rtx value) { return !bitmap_bit_p(kept, REGNO(value)) && may_spill(value); });
    if (!values.empty() && values.size() <= most_values_to_spill && !control_flow_insn_p(each.call))
      spill_around(each.call, values, slots);
  }
}
