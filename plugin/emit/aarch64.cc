// No template changes the flags. Each may use x14 to x17, which also carry what a stub
// needs: x14 keeps the link register, x15 has the gate and then the verdict, and the
// linker's veneers and the trampolines use the other two.
#include "emit/assembly.h"

#define CALL_KEEPING_LINK(target) "mov x14, x30\n\tbl " target "\n\tmov x30, x14\n\t"
#define TLS_OFFSET_INTO(r)                                                                         \
  "adrp " r ", :gottprel:" MODULE_TLS_WORD "\n\t"                                                  \
  "ldr " r ", [" r ", #:gottprel_lo12:" MODULE_TLS_WORD "]\n\t"

const char *why_target_is_unsupported() {
  return TARGET_ILP32 || TARGET_BIG_END ? "on AArch64 it needs little-endian LP64" : nullptr;
}

std::vector<const char *> scratch_registers() { return {"x14", "x15", "x16", "x17"}; }

static std::string address_into(const std::string &target, const std::string &label) {
  return "adrp " + target + ", " + label + "\n\tadd " + target + ", " + target +
         ", :lo12:" + label + "\n\t";
}

#define PUSH_ARGUMENTS "stp x0, x1, [sp, #-16]!\n"

// `hint 34` is `bti c`, in a spelling that every assembler takes.
static std::string jump_to_runtime(const std::string &start, const std::string &target,
                                   const std::string &argument, bool with_tls) {
  return "hint 34\n" + start + address_into("x0", argument) +
         (with_tls ? TLS_OFFSET_INTO("x1") : "mov x1, #0\n") + "adrp x16, :got:" + target +
         "\nldr x16, [x16, #:got_lo12:" + target + "]\nbr x16\n";
}

std::string trampoline_code(const std::string &target, bool for_stub, bool with_tls) {
  return jump_to_runtime(for_stub ? PUSH_ARGUMENTS : "", target, MODULE_SYMBOL, with_tls);
}

// Adds the symbol's offset from the thread pointer to x16.
std::string local_exec_code(const std::string &symbol) {
  return "add x16, x16, #:tprel_hi12:" + symbol +
         ", lsl #12\n\tadd x16, x16, #:tprel_lo12_nc:" + symbol + "\n\t";
}

std::string file_trampoline_code() {
  return jump_to_runtime(PUSH_ARGUMENTS "mov x16, #0\n" + local_exec_code(FILE_TLS_WORD) +
                             address_into("x0", FILE_SYMBOL) + "str w16, [x0]\n",
                         ABI_QUOTE(ABI_ATTACH_FILE), FILE_SYMBOL, true);
}

std::string kept_call_code() {
  return ".inst " + std::to_string(uint32_t(ABI_AARCH64_KEPT_CALL)) + "\n\t.inst " +
         std::to_string(ABI_AARCH64_KEPT_CALL >> 32);
}

int first_table_word() { return 0; }

static std::string load_by_table_template(const std::string &address) {
  // clang-format off
  return LOAD_LABEL ":\n\t" +
         address_into("x16", MODULE_TABLE_WORD) +
         "ldar %1, [x16]\n\t"
         "cbz %1, .Linstr_no_table%=\n\t"
         "mrs %0, tpidr_el0\n\t"
         "ldr %1, [%0, %1]\n"
         ".Linstr_no_table%=:\n\t"
         "ldr x16, [x16, #8]\n\t"
         "ldr %1, [x16, %1]\n\t" +
         address_into("%0", address) +
         "add %0, %0, %1\n\t"
         "tbz %0, #63, .Linstr_loaded%=\n\t"
         CALL_KEEPING_LINK(MODULE_ATTACH_BY_TABLE)
         "b " LOAD_LABEL "\n"
         ".Linstr_loaded%=:\n\t";
  // clang-format on
}

std::string load_slots_template(const std::string &address) {
  if (uses_table())
    return load_by_table_template(address);
  // clang-format off
  return LOAD_LABEL ":\n\t"
         TLS_OFFSET_INTO("%1")
         "mrs %0, tpidr_el0\n\t"
         "ldr %1, [%0, %1]\n\t" +
         address_into("%0", address) +
         "add %0, %0, %1\n\t"
         "tbz %0, #63, .Linstr_loaded%=\n\t"
         CALL_KEEPING_LINK(MODULE_ATTACH)
         "b " LOAD_LABEL "\n"
         ".Linstr_loaded%=:\n\t";
  // clang-format on
}

std::string load_file_word_template() {
  // clang-format off
  return LOAD_LABEL ":\n\t"
         "mrs x16, tpidr_el0\n\t" +
         local_exec_code(FILE_TLS_WORD) +
         "ldr %0, [x16]\n\t"
         "ldr x16, [%0]\n\t"
         "tbz x16, #63, .Linstr_loaded%=\n\t"
         CALL_KEEPING_LINK(FILE_ATTACH)
         "b " LOAD_LABEL "\n"
         ".Linstr_loaded%=:\n\t";
  // clang-format on
}

std::string counting_load_template(int offset) {
  return load_file_word_template() + increment_template(offset);
}

std::string fitted_to_frame(const char *, frame_facts) { return ""; }

// A signal between an exclusive load and its store makes the store fail. So this is as
// good as one instruction, and no other core takes part.
static std::string add_at(const std::string &address, const std::string &amount) {
  if (TARGET_LSE)
    return "mov x17, " + amount + "\n\tstadd x17, [" + address + "]";
  return "ldxr x17, [" + address + "]\n\tadd x17, x17, " + amount + "\n\tstxr w15, x17, [" +
         address + "]\n\tcbnz w15, . - 12";
}

// An immediate has 12 bits, which may be shifted up by 12.
std::string add_template(int offset, const std::string &amount) {
  const int low_bits = 0xfff;
  std::string text;
  std::string address = "%0";
  for (int part : {offset & ~low_bits, offset & low_bits})
    if (part) {
      text += "add x16, " + address + ", #" + std::to_string(part) + "\n\t";
      address = "x16";
    }
  return text + add_at(address, amount);
}

std::string increment_template(int offset) { return add_template(offset, "#1"); }

int offset_of_base(size_t) { return 0; }

std::string find_loop_template() {
  // clang-format off
  return "ldr %1, [%0]\n\t"
         "cbnz %1, .Linstr_found%=\n\t"
         "mov x15, %0\n\t"
         CALL_KEEPING_LINK(MODULE_ATTACH_LOOP)
         "b " LOAD_LABEL "\n"
         ".Linstr_found%=:\n\t"
         "add %0, %0, %1\n\t";
  // clang-format on
}

std::string trip_template() {
  std::string longest = "[%0, #" + std::to_string(ABI_LOOP_MAX * ABI_SLOT_SIZE) + "]";
  std::string reached = std::to_string(ABI_LOOP_REACHED * ABI_SLOT_SIZE);
  // clang-format off
  return "ldr %1, " + longest + "\n\t"
         "sub %1, %1, %2\n\t"
         "tbz %1, #63, .Linstr_same_run%=\n\t"
         "mov %2, #0\n\t" +
         increment_template(ABI_LOOP_ENTRIES * ABI_SLOT_SIZE) + "\n"
         ".Linstr_same_run%=:\n\t"
         "add %2, %2, #1\n\t" +
         increment_template(ABI_LOOP_ITERATIONS * ABI_SLOT_SIZE) + "\n\t"
         "ldr %1, " + longest + "\n\t"
         "sub %1, %1, %2\n\t"
         "tbz %1, #63, .Linstr_shorter%=\n\t"
         "str %2, " + longest + "\n"
         ".Linstr_shorter%=:\n\t"
         "sub %1, %2, #1\n\t"
         "and %1, %1, %2\n\t"
         "cbnz %1, .Linstr_counted%=\n\t"
         "rbit %1, %2\n\t"
         "clz %1, %1\n\t"
         "add x16, %0, %1, lsl #3\n\t"
         "add x16, x16, #" + reached + "\n\t" +
         add_at("x16", "#1") + "\n"
         ".Linstr_counted%=:";
  // clang-format on
}

target_asm count_target_template() {
  static_assert(ABI_CELL_SIZE == 32, "the offsets are for that");
  // clang-format off
  return {"ldr %1, [%0]\n\t"
          "cbz %1, .Linstr_new%=\n\t"
          "mov %2, #" + std::to_string(ABI_TARGET_FACTOR & 0xffff) + "\n\t"
          "movk %2, #" + std::to_string(ABI_TARGET_FACTOR >> 16) + ", lsl #16\n\t"
          "mul %2, %2, %3\n\t"
          "ldr x16, [%1]\n\t"
          "and %2, x16, %2, lsr #" ABI_QUOTE(ABI_TARGET_SHIFT) "\n\t"
          "add %1, %1, %2\n"
          ".Linstr_probe%=:\n\t"
          "ldr x16, [%1, #32]!\n\t"
          "cbz x16, .Linstr_new%=\n\t"
          "eor x16, x16, %3\n\t"
          "cbnz x16, .Linstr_probe%=\n\t"
          "add x16, %1, #8\n\t" +
          add_at("x16", "#1") + "\n\t"
          "b .Linstr_counted%=\n"
          ".Linstr_new%=:\n\t"
          "mov x15, %0\n\t"
          "str x3, [sp, #-16]!\n\t"
          "mov x3, %3\n\t"
          CALL_KEEPING_LINK(MODULE_NEW_TARGET)
          "ldr x3, [sp], #16\n"
          ".Linstr_counted%=:", "=&r", "=&r"};
  // clang-format on
}

std::string address_template(const std::string &label) { return address_into("%0", label); }

awake_asm awake_template(const std::string &site) {
  return {"adrp x16, " + site + "\n\tldr %w0, [x16, #:lo12:" + site + "]", "=r"};
}

// A test of a bit reaches only 32 KB, so a plain branch goes to the label.
std::string gate_template(const std::string &gate) {
  static_assert(ABI_GATE_DORMANT == 0 && ABI_VERDICT_SKIP == 1, "the tests are for these");
  // clang-format off
  return "adrp x15, " + gate + "\n\t"
         "ldr x16, [x15, #:lo12:" + gate + "]\n\t"
         "cbz x16, .Linstr_execute%=\n\t"
         "add x15, x15, :lo12:" + gate + "\n\t"
         CALL_KEEPING_LINK(MODULE_GATE)
         "tbz x15, #0, .Linstr_execute%=\n\t"
         "b %l0\n"
         ".Linstr_execute%=:";
  // clang-format on
}

argument_asm argument_template(const std::string &gate, bool is_last) {
  std::string watchers = gate + "+" + std::to_string(offsetof(abi_gate, watchers));
  // clang-format off
  return {"adrp x16, " + watchers + "\n\t"
          "ldr x16, [x16, #:lo12:" + watchers + "]\n\t"
          "cbz x16, .Linstr_shown%=\n\t"
          "str x3, [sp, #-16]!\n\t"
          "mov x3, %0\n\t" +
          address_into("x15", gate + "+" ABI_QUOTE(ABI_ARGUMENT_TAG)) +
          CALL_KEEPING_LINK(MODULE_GATE)
          "ldr x3, [sp], #16\n" +
          (is_last ? "\tcbnz x15, .Linstr_shown%=\n\tb %l1\n" : "") +
          ".Linstr_shown%=:", "r"};
  // clang-format on
}

std::string gate_field_template(const std::string &gate, size_t offset) {
  std::string field = gate + "+" + std::to_string(offset);
  return "adrp x16, " + field + "\n\tldr %x0, [x16, #:lo12:" + field + "]";
}
