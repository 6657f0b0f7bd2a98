// Templates give each instruction as {AT&T|Intel}, for -masm=intel.
#include "emit/assembly.h"

// A leaf function keeps data below the stack pointer, which a call would spoil.
// -128 fits in a byte, and 128 does not.
#define RED_ZONE ABI_QUOTE(ABI_RED_ZONE)
#define STEP_DOWN "add {$-" RED_ZONE ", %%rsp|rsp, -" RED_ZONE "}\n\t"
#define STEP_UP "lea {" RED_ZONE "(%%rsp), %%rsp|rsp, [rsp + " RED_ZONE "]}\n\t"
#define PUSH "push {%%rax|rax}\n\t"
#define POP "pop {%%rax|rax}\n\t"

const char *why_target_is_unsupported() {
  return TARGET_64BIT && TARGET_LP64 ? nullptr : "it supports x86-64 only, not -m32 or -mx32";
}

std::vector<const char *> scratch_registers() { return {}; }

int first_table_word() { return ABI_X86_64_ZERO_WORD; }

static std::string in_att_syntax(const std::string &code) {
  return ".att_syntax\n" + code + (ix86_asm_dialect == ASM_INTEL ? ".intel_syntax noprefix\n" : "");
}

#define PUSH_ARGUMENTS "push %rdi\n.cfi_adjust_cfa_offset 8\npush %rsi\n.cfi_adjust_cfa_offset 8\n"

static std::string jump_to_runtime(const std::string &start, const std::string &target,
                                   const std::string &argument, bool with_tls) {
  return in_att_syntax(
      ".cfi_startproc\n" + start + "lea " + argument + "(%rip), %rdi\n" +
      (with_tls ? "mov " MODULE_TLS_WORD "@gottpoff(%rip), %rsi\n" : "mov $0, %esi\n") + "jmp *" +
      target + "@GOTPCREL(%rip)\n.cfi_endproc\n");
}

std::string trampoline_code(const std::string &target, bool for_stub, bool with_tls) {
  return jump_to_runtime(for_stub ? PUSH_ARGUMENTS : "endbr64\n", target, MODULE_SYMBOL, with_tls);
}

std::string file_trampoline_code() {
  return jump_to_runtime(PUSH_ARGUMENTS "mov $" FILE_TLS_WORD "@tpoff, %rdi\n"
                                        "mov %edi, " FILE_SYMBOL "(%rip)\n",
                         ABI_QUOTE(ABI_ATTACH_FILE), FILE_SYMBOL, true);
}

std::string local_exec_code(const std::string &symbol) {
  return in_att_syntax("mov %fs:" + symbol + "@tpoff, %rax\n");
}

std::string kept_call_code() { return ".quad " ABI_QUOTE(ABI_X86_64_KEPT_CALL); }

// Follows an instruction that sets the sign flag if the thread has no block.
static std::string attach_if_negative(const std::string &trampoline) {
  return "jns .Linstr_loaded%=\n\t" STEP_DOWN "call " + trampoline +
         "\n\t" STEP_UP "jmp " LOAD_LABEL "\n.Linstr_loaded%=:\n\t";
}

std::string load_slots_template(const std::string &address) {
  // clang-format off
  std::string start = uses_table()
      ? "mov {" MODULE_TABLE_WORD "(%%rip), %1|%1, " MODULE_TABLE_WORD "[rip]}\n\t"
        "mov {%%fs:(%1), %1|%1, fs:[%1]}\n\t"
        "add {" MODULE_ENTRY "(%%rip), %1|%1, " MODULE_ENTRY "[rip]}\n\t"
      : "mov {" MODULE_TLS_WORD "@gottpoff(%%rip), %1|%1, " MODULE_TLS_WORD "@gottpoff[rip]}\n\t";
  return LOAD_LABEL ":\n\t" + start +
         "lea {" + address + "(%%rip), %0|%0, " + address + "[rip]}\n\t" +
         (uses_table() ? "add {(%1), %0|%0, [%1]}\n\t" : "add {%%fs:(%1), %0|%0, fs:[%1]}\n\t") +
         attach_if_negative(uses_table() ? MODULE_ATTACH_BY_TABLE : MODULE_ATTACH);
  // clang-format on
}

static std::string load_file_word_checked_by(const std::string &instruction) {
  return LOAD_LABEL ":\n\tmov {%%fs:" FILE_TLS_WORD "@tpoff, %0|%0, fs:" FILE_TLS_WORD
                    "@tpoff}\n\t" +
         instruction + "\n\t" + attach_if_negative(FILE_ATTACH);
}

std::string load_file_word_template() {
  std::string first = std::to_string(-offset_of_base(SIZE_MAX));
  return load_file_word_checked_by("{cmpq $0, " + first + "(%0)|cmp QWORD PTR [%0 + " + first +
                                   "], 0}");
}

std::string counting_load_template(int offset) {
  return load_file_word_checked_by(increment_template(offset));
}

std::string fitted_to_frame(const char *original, frame_facts frame) {
  static const std::pair<std::string, int> moves[] = {
      {STEP_DOWN, ABI_RED_ZONE}, {STEP_UP, -ABI_RED_ZONE}, {PUSH, 8}, {POP, -8}};
  if (!strstr(original, "call " MODULE_SYMBOL))
    return "";
  std::string text = original;
  for (const auto &[instruction, bytes] : moves) {
    std::string fitted = instruction;
    if (abs(bytes) == ABI_RED_ZONE && !frame.has_red_zone)
      fitted.clear();
    else if (frame.unwinds_by_stack_pointer)
      fitted += ".cfi_adjust_cfa_offset " + std::to_string(bytes) + "\n\t";
    for (size_t at = 0; (at = text.find(instruction, at)) != text.npos; at += fitted.size())
      text.replace(at, instruction.size(), fitted);
  }
  return text;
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

std::string find_loop_template() {
  // clang-format off
  return "mov {(%0), %1|%1, [%0]}\n\t"
         "test %1, %1\n\t"
         "jnz .Linstr_found%=\n\t"
         STEP_DOWN
         PUSH
         "mov {%0, %%rax|rax, %0}\n\t"
         "call " MODULE_ATTACH_LOOP "\n\t"
         POP
         STEP_UP
         "jmp " LOAD_LABEL "\n"
         ".Linstr_found%=:\n\t"
         "add {%1, %0|%0, %1}\n\t";
  // clang-format on
}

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

target_asm count_target_template() {
  static_assert(ABI_CELL_SIZE == 32, "the offsets are for that");
  // clang-format off
  return {"mov {(%0), %1|%1, [%0]}\n\t"
          "test %1, %1\n\t"
          "jz .Linstr_new%=\n\t"
          "imul {$" ABI_QUOTE(ABI_TARGET_FACTOR) ", %3, %2|%2, %3, " ABI_QUOTE(ABI_TARGET_FACTOR) "}\n\t"
          "shr {$" ABI_QUOTE(ABI_TARGET_SHIFT) ", %2|%2, " ABI_QUOTE(ABI_TARGET_SHIFT) "}\n\t"
          "and {(%1), %2|%2, [%1]}\n"
          ".Linstr_probe%=:\n\t"
          "cmp {%3, 32(%1,%2)|[%1 + %2 + 32], %3}\n\t"
          "je .Linstr_found%=\n\t"
          "add {$32, %2|%2, 32}\n\t"
          "{cmpq $0, (%1,%2)|cmp QWORD PTR [%1 + %2], 0}\n\t"
          "jne .Linstr_probe%=\n"
          ".Linstr_new%=:\n\t"
          "mov {%3, %1|%1, %3}\n\t"
          STEP_DOWN
          "call " MODULE_NEW_TARGET "\n\t"
          STEP_UP
          "jmp .Linstr_counted%=\n"
          ".Linstr_found%=:\n\t"
          "{incq 40(%1,%2)|inc QWORD PTR [%1 + %2 + 40]}\n"
          ".Linstr_counted%=:", "=&a", "=&c"};
  // clang-format on
}

std::string address_template(const std::string &label) {
  return "lea {" + label + "(%%rip), %0|%0, " + label + "[rip]}";
}

awake_asm awake_template(const std::string &site) {
  static_assert(ABI_SCOPE_ASLEEP == 0, "the comparison is with zero");
  return {"{cmpl $0, " + site + "(%%rip)|cmp DWORD PTR " + site + "[rip], 0}", "=@ccne"};
}

// It changes no register, so a dormant gate costs the code around it nothing. The
// breakpoint is here, not in the runtime, so a debugger stops in the user's frame.
std::string gate_template(const std::string &gate) {
  static_assert(ABI_GATE_DORMANT == 0, "the comparison is with zero");
  static_assert(ABI_VERDICT_SKIP == 1 && ABI_VERDICT_BREAK == 2, "the shift makes them flags");
  // clang-format off
  return "{cmpq $0, " + gate + "(%%rip)|cmp QWORD PTR " + gate + "[rip], 0}\n\t"
         "je .Linstr_execute%=\n\t"
         STEP_DOWN
         PUSH
         "lea {" + gate + "(%%rip), %%rax|rax, " + gate + "[rip]}\n\t"
         "call " MODULE_GATE "\n\t"
         "shr {%%eax|eax, 1}\n\t"
         POP
         STEP_UP
         "jz .Linstr_go_on%=\n\t"
         "int3\n"
         ".Linstr_go_on%=:\n\t"
         "jc %l0\n"
         ".Linstr_execute%=:";
  // clang-format on
}

// The stub takes the argument in %rcx. Both that and %rax wait on the stack meanwhile.
argument_asm argument_template(const std::string &gate, bool is_last) {
  std::string tagged = gate + "+" ABI_QUOTE(ABI_ARGUMENT_TAG);
  std::string watchers = gate + "+" + std::to_string(offsetof(abi_gate, watchers));
  // clang-format off
  return {"{cmpq $0, " + watchers + "(%%rip)|cmp QWORD PTR " + watchers + "[rip], 0}\n\t"
          "je .Linstr_shown%=\n\t"
          STEP_DOWN
          PUSH
          "mov {%0, %%rax|rax, %0}\n\t"
          "xchg {%%rax, %%rcx|rcx, rax}\n\t"
          PUSH
          "lea {" + tagged + "(%%rip), %%rax|rax, " + tagged + "[rip]}\n\t"
          "call " MODULE_GATE "\n\t"
          "test {%%eax, %%eax|eax, eax}\n\t"
          POP
          "xchg {%%rax, %%rcx|rcx, rax}\n\t"
          POP
          STEP_UP +
          (is_last ? "jz %l1\n" : "\n") +
          ".Linstr_shown%=:", "rn"};
  // clang-format on
}

std::string gate_field_template(const std::string &gate, size_t offset) {
  std::string field = gate + "+" + std::to_string(offset);
  return "mov {" + field + "(%%rip), %0|%0, " + field + "[rip]}";
}
