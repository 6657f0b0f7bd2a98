// Our asm moves the stack pointer before it calls the runtime. Only at the very end is it known
// whether it need do so, and what the unwind table must then say.
#include "transforms.h"

#include "emit/assembly.h"

#include "debug.h"

// GCC installs dwarf2out.h, but not a header that it needs. These are DWARF's own numbers, and
// the start of the struct behind a note.
enum : unsigned {
  DW_CFA_remember_state = 0x0a,
  DW_CFA_restore_state = 0x0b,
  DW_CFA_def_cfa = 0x0c,
  DW_CFA_def_cfa_register = 0x0d,
  DW_CFA_def_cfa_expression = 0x0f,
  DW_CFA_def_cfa_sf = 0x12
};

struct unwind_change {
  unsigned operation;
  alignas(void *) unsigned register_number;
};

// Whether the frame's address is now given by the stack pointer, after any states that were saved.
static void follow_unwind_note(rtx_insn *note, std::vector<bool> &by_stack_pointer) {
  if (NOTE_KIND(note) == NOTE_INSN_SWITCH_TEXT_SECTIONS)
    by_stack_pointer = {true};
  if (NOTE_KIND(note) != NOTE_INSN_CFI)
    return;
  const auto *change = reinterpret_cast<const unwind_change *>(NOTE_CFI(note));
  switch (change->operation) {
  case DW_CFA_def_cfa:
  case DW_CFA_def_cfa_sf:
  case DW_CFA_def_cfa_register:
    by_stack_pointer.back() = change->register_number == STACK_POINTER_REGNUM;
    break;
  case DW_CFA_def_cfa_expression:
    by_stack_pointer.back() = false;
    break;
  case DW_CFA_remember_state:
    by_stack_pointer.push_back(by_stack_pointer.back());
    break;
  case DW_CFA_restore_state:
    by_stack_pointer.pop_back();
    break;
  default:
    break;
  }
}

void fit_asm_to_frame() {
  bool has_table = dwarf2out_do_frame() && dwarf2out_do_cfi_asm();
  std::vector<bool> by_stack_pointer = {true};
  for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
    if (NOTE_P(insn))
      follow_unwind_note(insn, by_stack_pointer);
    rtx operands = NONDEBUG_INSN_P(insn) ? extract_asm_operands(PATTERN(insn)) : NULL_RTX;
    if (!operands)
      continue;
    std::string text = fitted_to_frame(ASM_OPERANDS_TEMPLATE(operands),
                                       {bool(crtl->is_leaf), has_table && by_stack_pointer.back()});
    if (!text.empty())
      ASM_OPERANDS_TEMPLATE(operands) = ggc_strdup(text.c_str());
  }
}
