// Under LTO, a count may be inlined into any output file. So an LTO object repeats
// a record's definition at each use, and .ifndef keeps the first in each file.
#include "unit.h"

#include "module.h"
#include "names.h"
#include "options.h"
#include "results.h"

#define RECORD_SUFFIX "_record"

static_assert(offsetof(abi_slot, record) == 0 && sizeof(abi_slot) == ABI_SLOT_SIZE,
              "slot_entry lays out an abi_slot");
static_assert(offsetof(abi_gate, record) == 24 && sizeof(abi_gate) == 32,
              "add_gate_record lays out an abi_gate");

static std::string definitions;
static std::set<std::string> defined_labels;
static std::set<char> defined_kinds;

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

  std::string strings() const {
    std::string text;
    for (const std::string &field : fields)
      text += (text.empty() ? ".asciz " : ",") + quoted(field);
    return text + "\n";
  }

  // The same in every file, so that LTO can tell equal records.
  std::string label() const {
    return ".Linstr_" + std::to_string(hash_string(0, strings().c_str()));
  }
};

static record_reference define(const record_text &record, const std::string &label,
                               const std::string &user) {
  std::string text = ".ifndef " + label + RECORD_SUFFIX "\n" RECORD_SECTION + label +
                     RECORD_SUFFIX ": " + record.strings() + ".popsection\n" + user + ".endif\n";
  defined_kinds.insert(record.fields[RECORD_TAG][0]);
  if (defined_labels.insert(label).second)
    definitions += text;
  return {label, flag_generate_lto ? text : ""};
}

static std::string slot_entry(const std::string &function, const std::string &next = "") {
  return ".long " + function + RECORD_SUFFIX " - ., " + (next.empty() ? "0" : next + " - .") + "\n";
}

// At -Os a constructor's body is private to the group of its public variants.
static bool has_one_definition(tree function) {
  cgraph_node *node = cgraph_node::get(function);
  return lang_GNU_CXX() && (DECL_COMDAT(function) || (node && node->get_comdat_group()));
}

static std::map<unsigned, record_text> fallback_records;

static record_text function_record(tree function, bool exact) {
  record_text record(RECORD_FUNCTION, function, DECL_SOURCE_LOCATION(function));
  record.flag_if(!exact, RECORD_INEXACT);
  record.flag_if(has_one_definition(function), RECORD_ONE_DEFINITION);
  return record;
}

record_reference add_function_record(tree function, bool exact) {
  fallback_records.erase(DECL_UID(function));
  record_text record = function_record(function, exact);
  std::string label = record.label();
  return define(record, label, SLOT_SECTION + label + ": " + slot_entry(label) + ".popsection\n");
}

void add_fallback_record(tree function) {
  fallback_records.emplace(DECL_UID(function), function_record(function, false));
}

void emit_definition(const std::string &label, const std::string &definition) {
  if (!definition.empty() && defined_labels.insert(label).second)
    fputs(definition.c_str(), asm_out_file);
}

// The functions of a group after its first. Groups that end alike share their links.
static std::string chain_after_first(const slot_group &group, std::string &new_links) {
  static std::map<std::string, std::string> link_with_entry;
  std::string next;
  for (size_t i = group.size() - 1; i > 0; i--) {
    std::string entry = slot_entry(group[i], next);
    std::string &link = link_with_entry[entry];
    if (link.empty()) {
      link = ".Linstr_link" + std::to_string(link_with_entry.size());
      new_links.append(link).append(": ").append(entry);
    }
    next = link;
  }
  return next;
}

void emit_slots(const std::string &label, const std::vector<slot_group> &groups) {
  std::string slots = SLOT_SECTION + label + ":\n";
  std::string links = ".section .rodata.instr,\"a\"\n.balign 4\n";
  for (const slot_group &group : groups)
    slots += group.empty() ? ".quad 0\n" : slot_entry(group[0], chain_after_first(group, links));
  fputs((slots + links + ".popsection\n").c_str(), asm_out_file);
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
  record.flag_if(!at_call && DECL_VISIBILITY(function) >= VISIBILITY_HIDDEN, RECORD_HIDDEN);
  record.flag_if(result == result_kind::integer, RECORD_RETURNS_INTEGER);
  record.flag_if(result == result_kind::real, RECORD_RETURNS_REAL);
  std::string label = record.label();
  return define(record, label,
                GATE_SECTION + label + ": .quad " ABI_QUOTE(ABI_GATE_UNBOUND) ", 0, 0\n.long " +
                    label + RECORD_SUFFIX " - ., 0\n.popsection\n");
}

record_reference add_scope_record(tree function) {
  static_assert(offsetof(abi_scope, record) == 4, "this lays out an abi_scope");
  record_text record(RECORD_SCOPE, function, DECL_SOURCE_LOCATION(function));
  std::string label = record.label();
  return define(record, label,
                ".pushsection .data.instr,\"aw\"\n.balign 4\n" + label + ": .long 0, " + label +
                    RECORD_SUFFIX " - .\n.popsection\n");
}

record_reference add_loop_record(tree function, location_t loop, int ordinal) {
  record_text record(RECORD_LOOP, function, loop);
  record.fields[RECORD_ALIAS] = std::to_string(ordinal);
  std::string label = record.label();
  return define(record, label,
                SLOT_SECTION + label + ": " + slot_entry(label) + ".zero " +
                    std::to_string((ABI_LOOP_SLOTS - 1) * ABI_SLOT_SIZE) + "\n.popsection\n");
}

static void add_setting_record(record_kind kind, const char *text) {
  record_text record(kind);
  record.fields[RECORD_NAME] = text;
  define(record, record.label(), "");
}

void emit_unit() {
  for (const auto &fallback : fallback_records)
    define(fallback.second, fallback.second.label(), "");
  for (const counter_spec &counter : options.counters)
    add_setting_record(RECORD_COUNTER, counter.text);
  for (const return_option &option : options.returns)
    add_setting_record(RECORD_RETURN, option.spec.text);
  std::string text = definitions + module_definition();
  if (defined_kinds.count(RECORD_GATE) || !options.gate.empty() || !options.gate_calls.empty() ||
      !options.returns.empty())
    text += gate_trampoline_definition();
  if (defined_kinds.count(RECORD_LOOP))
    text += ".globl " ABI_QUOTE(ABI_LOOPS) "\n";
  // Or gold would look for a split-stack prologue in the module's own code.
  if (flag_split_stack)
    text += ".pushsection .note.GNU-no-split-stack,\"\"\n.popsection\n";
  // GCC streams top-level asm only once, and code for offloading comes first. So such a file
  // becomes an ordinary object, which an LTO link takes as well.
  if (g->have_offload) {
    flag_lto = nullptr;
    flag_generate_lto = false;
  }
  symtab->finalize_toplevel_asm(build_string(text.size() + 1, text.c_str()));
}
