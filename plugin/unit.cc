// The assembler numbers the slots, since under LTO only it knows which functions
// end up in which file. For the same reason an LTO object repeats a record's
// definition at each use, where .ifndef keeps the first.
#include "unit.h"

#include "assembly.h"
#include "names.h"
#include "options.h"
#include "results.h"

#define RECORD_SECTION ".pushsection .rodata.instr,\"a\"\n"
#define GATE_SECTION ".pushsection .data.instr,\"aw\"\n"
#define NEXT_SLOT ".Linstr_next_slot"

static_assert(offsetof(abi_unit, bias) == 0 && offsetof(abi_unit, records) == 8 &&
                  offsetof(abi_unit, gates) == 12 && sizeof(abi_unit) == 16,
              "unit_start lays out an abi_unit");
static_assert(offsetof(abi_module, first_unit) == 0 && offsetof(abi_module, end_of_units) == 4 &&
                  sizeof(abi_module) == 16,
              "module_data lays out an abi_module");
static_assert(offsetof(abi_gate, state) == 0, "add_gate_record lays out an abi_gate");

// clang-format off
static const char unit_start[] =
    ".ifndef " UNIT_LABEL "\n"
    ".pushsection instr_units,\"aw\"\n"
    ".balign 8\n"
    UNIT_LABEL ": .quad " ABI_QUOTE(ABI_BIAS) "\n"
    ".long .Linstr_records - ., .Linstr_gates - .\n"
    ".popsection\n"
    RECORD_SECTION
    ".Linstr_records:\n"
    ".subsection 1\n"
    ".byte 0\n"
    ".popsection\n"
    GATE_SECTION
    ".balign 8\n"
    ".Linstr_gates:\n"
    ".popsection\n"
    ".set " NEXT_SLOT ", 0\n"
    ".endif\n";

// The last word keeps one unit alive under --gc-sections, so the bounds exist.
static const char module_data[] =
    ".pushsection .data." MODULE_SYMBOL ",\"awG\",@progbits," MODULE_GROUP "\n"
    ".balign 8\n"
    ".hidden __start_instr_units, __stop_instr_units\n"
    MODULE_SYMBOL ": .long __start_instr_units - ., __stop_instr_units - .\n"
    ".quad 0\n"
    ".long " UNIT_LABEL " - .\n"
    ".section .tbss." MODULE_SYMBOL ",\"awTG\",@nobits," MODULE_GROUP "\n"
    ".balign 8\n"
    ".globl " MODULE_TLS_WORD "\n"
    ".hidden " MODULE_TLS_WORD "\n"
    MODULE_TLS_WORD ": .zero 8\n"
    ".section .init_array.00002,\"awG\",@init_array," MODULE_GROUP "\n"
    ".balign 8\n"
    ".quad " MODULE_OPEN "\n"
    ".section .fini_array.00002,\"awG\",@fini_array," MODULE_GROUP "\n"
    ".balign 8\n"
    ".quad " MODULE_CLOSE "\n"
    ".popsection\n";
// clang-format on

static std::string definitions;
static std::set<std::string> defined_labels;

// Whatever GCC's asm templates or the assembler could misread goes in octal.
static std::string quoted(const std::string &text) {
  std::string out = "\"";
  for (unsigned char c : text) {
    char escape[sizeof "\\377"];
    snprintf(escape, sizeof escape, "\\%03o", c);
    bool plain = c >= ' ' && c <= '~' && !strchr("\"\\%{|};#", c);
    out += plain ? std::string(1, char(c)) : escape;
  }
  return out + "\"";
}

struct record_text {
  std::string fields[RECORD_FIELD_COUNT];

  explicit record_text(record_kind kind) { fields[RECORD_TAG] = char(kind); }

  record_text(record_kind kind, tree function, location_t location) : record_text(kind) {
    const function_names &names = names_of(function);
    source_place place = place_of(location);
    fields[RECORD_FILE] = place.file->path;
    fields[RECORD_LINE] = std::to_string(place.line);
    fields[RECORD_NAME] = names.name;
    fields[RECORD_SYMBOL] = names.symbol == names.name ? "" : names.symbol;
  }

  void flag_if(bool condition, record_flag flag) {
    if (condition)
      fields[RECORD_TAG] += char(flag);
  }

  std::string directives() const {
    std::string text = RECORD_SECTION;
    for (const std::string &field : fields)
      text += (&field == fields ? ".asciz " : ",") + quoted(field);
    return text + "\n.popsection\n";
  }
};

static std::string label_for(const char *prefix, const std::string &record) {
  return prefix + std::to_string(hash_string(0, record.c_str()));
}

static record_reference define(const std::string &label, const std::string &directives) {
  std::string guarded = ".ifndef " + label + "\n" + directives + ".endif\n";
  if (defined_labels.insert(label).second)
    definitions += guarded;
  return {label, flag_generate_lto ? unit_start + guarded : ""};
}

// At -Os a constructor's body is private to the group of its public variants.
static bool has_one_definition(tree function) {
  cgraph_node *node = cgraph_node::get(function);
  return lang_GNU_CXX() && (DECL_COMDAT(function) || (node && node->get_comdat_group()));
}

record_reference add_function_record(tree function, bool exact) {
  record_text record(RECORD_FUNCTION, function, DECL_SOURCE_LOCATION(function));
  record.flag_if(!exact, RECORD_INEXACT);
  record.flag_if(has_one_definition(function), RECORD_ONE_DEFINITION);
  std::string directives = record.directives();
  std::string label = label_for(SLOT_LABEL_PREFIX, directives);
  return define(label, directives + ".set " + label + ", " NEXT_SLOT "\n" +
                           ".set " NEXT_SLOT ", " NEXT_SLOT " + " ABI_QUOTE(ABI_SLOT_SIZE) "\n");
}

record_reference add_gate_record(tree function, location_t call) {
  bool at_call = call != UNKNOWN_LOCATION;
  result_kind result = result_kind_of(result_type_of(function));
  record_text record(RECORD_GATE, function, at_call ? call : DECL_SOURCE_LOCATION(function));
  record.fields[RECORD_ALIAS] = names_of(function).alias;
  if (at_call)
    record.fields[RECORD_CALLER] = names_of(current_function_decl).name;
  record.flag_if(at_call, RECORD_AT_CALL);
  record.flag_if(!at_call && TREE_PUBLIC(function), RECORD_PUBLIC);
  record.flag_if(result == result_kind::integer, RECORD_RETURNS_INTEGER);
  record.flag_if(result == result_kind::real, RECORD_RETURNS_REAL);
  std::string directives = record.directives();
  std::string label = label_for(".Linstr_gate_", directives);
  std::string rest_of_gate = std::to_string(sizeof(abi_gate) - sizeof(abi_gate::state));
  return define(label, directives + GATE_SECTION + label +
                           ": .quad " ABI_QUOTE(ABI_GATE_UNBOUND) "\n.zero " + rest_of_gate +
                           "\n.popsection\n");
}

static void add_setting_record(record_kind kind, const char *text) {
  record_text record(kind);
  record.fields[RECORD_NAME] = text;
  std::string directives = record.directives();
  std::string label = label_for(".Linstr_setting_", directives);
  define(label, directives + ".set " + label + ", 0\n");
}

void emit_unit() {
  for (const counter_spec &counter : options.counters)
    add_setting_record(RECORD_COUNTER, counter.text);
  for (const return_option &option : options.returns)
    add_setting_record(RECORD_RETURN, option.spec.text);
  std::string text = unit_start + definitions + ".ifndef " MODULE_SYMBOL "\n" + module_data +
                     module_code() + ".endif\n";
  symtab->finalize_toplevel_asm(build_string(text.size() + 1, text.c_str()));
}
