// Templates give each instruction as {AT&T|Intel}, for -masm=intel.
#include "assembly.h"

// A leaf function keeps data below the stack pointer, which a call would spoil.
// -128 fits in a byte, and 128 does not.
#define RED_ZONE ABI_QUOTE(ABI_RED_ZONE)
#define CALL_OVER_RED_ZONE(target)                                                                 \
  "add {$-" RED_ZONE ", %%rsp|rsp, -" RED_ZONE "}\n\t"                                             \
  "call " target "\n\t"                                                                            \
  "sub {$-" RED_ZONE ", %%rsp|rsp, -" RED_ZONE "}\n\t"

const char *why_target_is_unsupported() {
  return TARGET_64BIT && TARGET_LP64 ? nullptr : "it supports x86-64 only, not -m32 or -mx32";
}

std::vector<const char *> scratch_registers() { return {}; }

std::string trampoline_code(const std::string &target, bool for_stub) {
  return std::string(".att_syntax\n") + (for_stub ? "push %rdi\npush %rsi\n" : "endbr64\n") +
         "lea " MODULE_SYMBOL "(%rip), %rdi\n"
         "mov " MODULE_TLS_WORD "@gottpoff(%rip), %rsi\n"
         "jmp *" +
         target + "@GOTPCREL(%rip)\n" +
         (ix86_asm_dialect == ASM_INTEL ? ".intel_syntax noprefix\n" : "");
}

std::string load_slots_template(const std::string &address) {
  // clang-format off
  return LOAD_LABEL ":\n\t"
         "mov {" MODULE_TLS_WORD "@gottpoff(%%rip), %1|%1, " MODULE_TLS_WORD "@gottpoff[rip]}\n\t"
         "lea {" + address + "(%%rip), %0|%0, " + address + "[rip]}\n\t"
         "add {%%fs:(%1), %0|%0, fs:[%1]}\n\t"
         "jns .Linstr_loaded%=\n\t"
         CALL_OVER_RED_ZONE(MODULE_ATTACH)
         "jmp " LOAD_LABEL "\n"
         ".Linstr_loaded%=:\n\t";
  // clang-format on
}

std::string shortened_for_non_leaf(const char *original) {
  std::string text = original;
  const std::string careful_call = CALL_OVER_RED_ZONE(MODULE_ATTACH);
  size_t at = text.find(careful_call);
  return at == text.npos ? "" : text.replace(at, careful_call.size(), "call " MODULE_ATTACH "\n\t");
}

std::string increment_template(int offset) {
  std::string number = std::to_string(offset);
  return "{incq " + number + "(%0)|inc QWORD PTR [%0 + " + number + "]}";
}

std::string add_template(int offset, const std::string &amount) {
  std::string number = std::to_string(offset);
  return "add {" + amount + ", " + number + "(%0)|[%0 + " + number + "], " + amount + "}";
}

// Offsets from -128 to 127 have a shorter encoding.
int offset_of_base(size_t size) { return size > 128 ? 128 : 0; }

// Each trip leaves the longest run at least as long as its own. If this one finds it
// shorter, a reset or a fork has cleared it, and a new run starts here.
std::string trip_template() {
  std::string longest = std::to_string(ABI_LOOP_MAX * ABI_SLOT_SIZE);
  std::string reached = std::to_string(ABI_LOOP_REACHED * ABI_SLOT_SIZE);
  // clang-format off
  return "cmp {" + longest + "(%0), %2|%2, [%0 + " + longest + "]}\n\t"
         "jbe .Linstr_same_run%=\n\t"
         "xor %2, %2\n\t" +
         increment_template(ABI_LOOP_ENTRIES * ABI_SLOT_SIZE) + "\n"
         ".Linstr_same_run%=:\n\t"
         "inc %2\n\t" +
         increment_template(ABI_LOOP_ITERATIONS * ABI_SLOT_SIZE) + "\n\t"
         "cmp {" + longest + "(%0), %2|%2, [%0 + " + longest + "]}\n\t"
         "jbe .Linstr_shorter%=\n\t"
         "mov {%2, " + longest + "(%0)|[%0 + " + longest + "], %2}\n"
         ".Linstr_shorter%=:\n\t"
         "lea {-1(%2), %1|%1, [%2 - 1]}\n\t"
         "test {%2, %1|%1, %2}\n\t"
         "jnz .Linstr_counted%=\n\t"
         "bsf {%2, %1|%1, %2}\n\t"
         "{incq " + reached + "(%0,%1,8)|inc QWORD PTR [%0 + %1 * 8 + " + reached + "]}\n"
         ".Linstr_counted%=:";
  // clang-format on
}

std::string address_template(const std::string &label) {
  return "lea {" + label + "(%%rip), %0|%0, " + label + "[rip]}";
}

// It changes no register, so a dormant gate costs the code around it nothing. The
// breakpoint is here, not in the runtime, so a debugger stops in the user's frame.
std::string gate_template(const std::string &gate) {
  static_assert(ABI_GATE_DORMANT == 0, "the comparison is with zero");
  static_assert(ABI_VERDICT_SKIP == 1 && ABI_VERDICT_BREAK == 2, "the shift makes them flags");
  // clang-format off
  return "{cmpq $0, " + gate + "(%%rip)|cmp QWORD PTR " + gate + "[rip], 0}\n\t"
         "je .Linstr_execute%=\n\t"
         "add {$-" RED_ZONE ", %%rsp|rsp, -" RED_ZONE "}\n\t"
         "push {%%rax|rax}\n\t"
         "lea {" + gate + "(%%rip), %%rax|rax, " + gate + "[rip]}\n\t"
         "call " MODULE_GATE "\n\t"
         "shr {%%eax|eax, 1}\n\t"
         "pop {%%rax|rax}\n\t"
         "lea {" RED_ZONE "(%%rsp), %%rsp|rsp, [rsp + " RED_ZONE "]}\n\t"
         "jz .Linstr_go_on%=\n\t"
         "int3\n"
         ".Linstr_go_on%=:\n\t"
         "jc %l0\n"
         ".Linstr_execute%=:";
  // clang-format on
}

std::string gate_field_template(const std::string &gate, size_t offset) {
  std::string field = gate + "+" + std::to_string(offset);
  return "mov {" + field + "(%%rip), %0|%0, " + field + "[rip]}";
}
