// Under LTO, a count may be inlined into any output file. So an LTO object repeats
// a record's definition at each use, and .ifndef keeps the first in each file.
#include "emit/unit.h"

#include "emit/assembly.h"
#include "emit/module.h"
#include "gcc/exactness.h"
#include "gcc/names.h"
#include "gcc/sources.h"
#include "select.h"
#include "measures/results.h"
#include "measures/throws.h"

#define RECORD_SUFFIX "_record"
#define KEY_SUFFIX "_key"
#define SITE_SUFFIX "_site"
#define SIGNATURE_SUFFIX "_signature"

static_assert(offsetof(abi_slot, record) == 0 && sizeof(abi_slot) == ABI_SLOT_SIZE,
              "slot_entry lays out an abi_slot");
static_assert(offsetof(abi_gate, record) == 40 && sizeof(abi_gate) == 48,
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

static std::map<std::string, const source_file *> named_files;

struct record_text {
  std::string fields[RECORD_FIELD_COUNT];
  std::string signature; // a gate's, which is kept apart from the record

  explicit record_text(enum record_kind kind) { fields[RECORD_TAG] = char(kind); }

  record_text(enum record_kind kind, tree function, location_t location) : record_text(kind) {
    const function_names &names = names_of(function);
    source_place place = place_of(location);
    fields[RECORD_FILE] = place.file->path;
    // An edge's record of a function that is only declared loses its file again.
    if (kind != RECORD_UNCOUNTED || is_defined_here(function) || function == current_function_decl)
      named_files.emplace(place.file->given, place.file);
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
    return ".Linstr_" + std::to_string(hash_string(0, (strings() + signature).c_str()));
  }
};

// The assembler's time grows with the square of the number of groups.
static bool may_add_group() {
  static int room = 2000;
  return !flag_generate_lto && !in_lto_p && room-- > 0;
}

// At -Os a constructor's body is private to the group of its public variants.
static bool has_one_definition(tree function) {
  cgraph_node *node = cgraph_node::get(function);
  return lang_GNU_CXX() && (DECL_COMDAT(function) || (node && node->get_comdat_group()));
}

// What generated code uses for a record: a section, and the data that follows the label there.
struct record_user {
  std::string (*section)(const std::string &group);
  std::string data;
  const char *label_suffix = ""; // for all but one of a record's users
};

// The linker keeps one copy of what belongs to a function that other files may define too.
static record_reference define(const record_text &record, tree owner, const record_user &user,
                               const record_user &second_user = {}) {
  std::string label = record.label();
  bool is_new = defined_labels.insert(label).second;
  bool shared = is_new && owner &&
                (has_one_definition(owner) || !is_in_main_file(location_of(owner))) &&
                may_add_group();
  std::string group = shared ? label : "";
  auto start = [shared](const std::string &name) {
    return shared ? shared_label(name) : name + ": ";
  };
  std::string text = ".ifndef " + label + RECORD_SUFFIX "\n" + record_section(group) +
                     start(label + RECORD_SUFFIX) + record.strings() + ".popsection\n";
  for (const record_user *each : {&user, &second_user})
    if (each->section)
      text +=
          each->section(group) + start(label + each->label_suffix) + each->data + ".popsection\n";
  if (!record.signature.empty())
    text += push_section(".rodata.instr", "a", group) + label + SIGNATURE_SUFFIX ": .asciz " +
            quoted(record.signature) + "\n.popsection\n";
  text += ".endif\n";
  defined_kinds.insert(record.fields[RECORD_TAG][0]);
  if (is_new)
    definitions += text;
  return {label, flag_generate_lto ? text : ""};
}

static std::string slot_entry(const std::string &function, const std::string &next = "") {
  return ".long " + function + RECORD_SUFFIX " - ., " + (next.empty() ? "0" : next + " - .") + "\n";
}

static std::map<unsigned, record_text> fallback_records;

// Zero if the function ends in another file, or GCC has not noted where.
static int lines_of(tree function) {
  struct function *body = DECL_STRUCT_FUNCTION(function);
  if (!body || body->function_end_locus == UNKNOWN_LOCATION)
    return 0;
  source_place start = place_of(location_of(function));
  source_place end = place_of(body->function_end_locus);
  return start.file == end.file && end.line >= start.line ? end.line - start.line + 1 : 0;
}

static record_text function_record(tree function, bool exact,
                                   enum record_kind kind = RECORD_FUNCTION) {
  record_text record(kind, function, location_of(function));
  if (lang_GNU_CXX() && !record.fields[RECORD_SYMBOL].empty())
    record.fields[RECORD_ALIAS] = std::to_string(spot_on_line(location_of(function)));
  if (kind == RECORD_FUNCTION)
    record.fields[RECORD_CALLER] = std::to_string(lines_of(function));
  record.flag_if(!exact, RECORD_INEXACT);
  record.flag_if(has_one_definition(function), RECORD_ONE_DEFINITION);
  record.flag_if(names_of(function).is_public, RECORD_PUBLIC);
  record.flag_if(names_of(function).is_public && DECL_VISIBILITY(function) >= VISIBILITY_HIDDEN,
                 RECORD_HIDDEN);
  record.flag_if(choose(edge_measure, function).wanted(), RECORD_BY_CALLER);
  return record;
}

record_reference add_function_record(tree function, bool exact) {
  fallback_records.erase(DECL_UID(function));
  record_text record = function_record(function, exact);
  return define(record, function, {slot_section, slot_entry(record.label())});
}

void add_fallback_record(tree function) {
  fallback_records.emplace(DECL_UID(function), function_record(function, false));
}

void add_uncounted_record(tree function, bool is_defined, bool exact) {
  record_text record = function_record(function, exact, RECORD_UNCOUNTED);
  if (!is_defined)
    record.fields[RECORD_FILE] = record.fields[RECORD_LINE] = "";
  if (tree target = aliased_by(function))
    record.fields[RECORD_CALLER] = key_text(key_of(target, true)).text;
  define(record, NULL_TREE, {});
}

uint64_t key_of(tree function, bool with_place) {
  const char *symbol = names_of(function).symbol.c_str();
  source_place place = place_of(location_of(function));
  return with_place ? key_number(symbol, place.file->path.c_str(), place.line)
                    : key_number(symbol, "", 0);
}

record_reference add_edge_record(tree caller, tree callee) {
  record_text record(RECORD_EDGE);
  record.fields[RECORD_NAME] = key_text(key_of(callee, !names_of(callee).is_public)).text;
  record.fields[RECORD_CALLER] = key_text(key_of(caller, true)).text;
  return define(record, NULL_TREE, {slot_section, slot_entry(record.label())});
}

record_reference add_targets_slot(tree caller) {
  record_text record(RECORD_EDGE);
  uint64_t key = key_of(caller, true);
  record.fields[RECORD_CALLER] = key_text(key).text;
  return define(record, NULL_TREE,
                {slot_section, ".long 0, " + record.label() + KEY_SUFFIX " - .\n"},
                {caller_section, ".quad " + std::to_string(key) + "\n", KEY_SUFFIX});
}

record_reference reference_in(gimple *statement, const char *note,
                              std::string (*code_for)(const std::string &label)) {
  std::string text = gimple_asm_string(as_a<gasm *>(statement)) + strlen(note);
  std::string label = text.substr(0, text.find('\n'));
  text.resize(text.size() - code_for(label).size());
  return {label, text.substr(label.size() + 1)};
}

void emit_definition(const std::string &label, const std::string &definition) {
  if (!definition.empty() && defined_labels.insert(label).second)
    fputs(definition.c_str(), asm_out_file);
}

// The functions of a group after its first. Groups that end alike share their links.
static std::string chain_after_first(const slot_group &group, const std::string &section_group,
                                     std::string &new_links) {
  static std::map<std::string, std::string> link_with_entry;
  std::string next;
  for (size_t i = group.size() - 1; i > 0; i--) {
    std::string entry = slot_entry(group[i], next);
    std::string &link = link_with_entry[section_group + entry];
    if (link.empty()) {
      link = ".Linstr_link" + std::to_string(link_with_entry.size());
      new_links.append(link).append(": ").append(entry);
    }
    next = link;
  }
  return next;
}

// GCC puts all the functions of a section that the source names into the first one's group.
std::string section_group_of_function() {
  cgraph_node *node = cgraph_node::get(current_function_decl);
  tree group = node->get_comdat_group();
  bool usable = group && (!node->get_section() || node->implicit_section) &&
                *IDENTIFIER_POINTER(group) != '*' && may_add_group();
  return usable ? IDENTIFIER_POINTER(group) : "";
}

void emit_slots(const std::string &label, const std::string &section_group,
                const std::vector<slot_group> &groups) {
  std::string text = slot_section(section_group) + label + ":\n";
  std::string links;
  for (const slot_group &group : groups)
    text += group.empty() ? ".quad 0\n"
                          : slot_entry(group[0], chain_after_first(group, section_group, links));
  if (!links.empty())
    text += ".popsection\n" + link_section(section_group);
  fputs((text + links + ".popsection\n").c_str(), asm_out_file);
}

record_reference add_gate_record(tree function, location_t call, const std::string &signature) {
  bool at_call = call != UNKNOWN_LOCATION;
  result_kind result = result_kind_of(result_type_of(function));
  record_text record(RECORD_GATE, function, at_call ? call : location_of(function));
  record.fields[RECORD_ALIAS] = names_of(function).alias;
  if (at_call)
    record.fields[RECORD_CALLER] = names_of(current_function_decl).name;
  record.flag_if(at_call, RECORD_AT_CALL);
  record.flag_if(!at_call && TREE_PUBLIC(function), RECORD_PUBLIC);
  record.flag_if(!at_call && DECL_VISIBILITY(function) >= VISIBILITY_HIDDEN, RECORD_HIDDEN);
  record.flag_if(!TREE_PUBLIC(function) && DECL_DECLARED_INLINE_P(function) &&
                     TREE_CODE(TREE_TYPE(function)) == FUNCTION_TYPE,
                 RECORD_STATIC_INLINE);
  record.flag_if(gate_throws(function), RECORD_THROWS);
  record.flag_if(gate_throws(function) && why_no_result(function), RECORD_ONLY_THROWS);
  record.flag_if(result == result_kind::integer, RECORD_RETURNS_INTEGER);
  record.flag_if(result == result_kind::real, RECORD_RETURNS_REAL);
  if (!at_call)
    record.fields[RECORD_TAG] += std::to_string(count_statements());
  record.signature = signature;
  std::string label = record.label();
  return define(record, at_call ? current_function_decl : function,
                {gate_section, ".quad " ABI_QUOTE(ABI_GATE_UNBOUND) ", 0, 0, 0, 0\n.long " + label +
                                   RECORD_SUFFIX " - ., " + label + SIGNATURE_SUFFIX " - .\n"});
}

static std::string site_entry(const record_text &record) {
  static_assert(offsetof(abi_scope, record) == 8 && sizeof(abi_scope) == 12,
                "this lays out an abi_scope");
  return ".long " ABI_QUOTE(ABI_SCOPE_UNBOUND) ", 0, " + record.label() + RECORD_SUFFIX " - .\n";
}

record_reference add_scope_record(tree function) {
  record_text record(RECORD_SCOPE, function, location_of(function));
  return define(record, function, {scope_section, site_entry(record)});
}

record_reference add_timer_record(tree function) {
  record_text record(RECORD_TIMER, function, location_of(function));
  record.fields[RECORD_ALIAS] = names_of(function).alias;
  return define(record, function, {slot_section, slot_entry(record.label())},
                {scope_section, site_entry(record), SITE_SUFFIX});
}

std::string site_of_timer(const std::string &slot) { return slot + SITE_SUFFIX; }

static record_text measure_record(char kind, location_t location, int ordinal) {
  record_text record(static_cast<enum record_kind>(kind), current_function_decl, location);
  record.fields[RECORD_ALIAS] = std::to_string(ordinal);
  record.flag_if(why_inexact(current_function_decl), RECORD_INEXACT);
  return record;
}

record_reference add_slots(char kind, int count, location_t location, int ordinal) {
  record_text record = measure_record(kind, location, ordinal);
  return define(record, current_function_decl,
                {slot_section,
                 slot_entry(record.label()) + ".fill " + std::to_string(count - 1) + ", 8, 0\n"});
}

record_reference add_loop_slot(location_t location, int ordinal) {
  record_text record = measure_record(RECORD_LOOP, location, ordinal);
  std::string entry = record.label() + "_loop";
  return define(record, current_function_decl,
                {slot_section, ".long 0, " + entry + " - .\n" + loop_section() + entry + ": " +
                                   slot_entry(record.label()) + ".popsection\n"});
}

void add_increment(builder &code, const record_reference &slots, int index) {
  code.add(build_asm(slots.definition + load_slots_template(slots.label) +
                         increment_template(index * ABI_SLOT_SIZE),
                     {{"=r", code.variable(ptr_type_node)}, {"=r", code.variable(ptr_type_node)}}));
}

static void add_setting_record(enum record_kind kind, const char *text) {
  record_text record(kind);
  record.fields[RECORD_NAME] = text;
  define(record, NULL_TREE, {setting_section, ".long " + record.label() + RECORD_SUFFIX " - .\n"});
}

// No code refers to such a record, so `R` keeps it under --gc-sections. Many files have the same
// ones, of which the linker keeps one copy.
static void define_fact(const record_text &record) {
  std::string label = record.label();
  if (!defined_labels.insert(label).second)
    return;
  bool shared = may_add_group();
  definitions += ".ifndef " + label + RECORD_SUFFIX "\n" +
                 push_section("instr_records", "aR", shared ? label : "") +
                 (shared ? shared_label(label + RECORD_SUFFIX) : label + RECORD_SUFFIX ": ") +
                 record.strings() + ".popsection\n.endif\n";
}

void add_patterns_record(const char *key, const std::string &lines, bool have_matched) {
  record_text record(RECORD_PATTERNS);
  record.fields[RECORD_NAME] = lines;
  record.fields[RECORD_ALIAS] = key;
  record.flag_if(have_matched, RECORD_MATCHED);
  define_fact(record);
}

void add_near_name_record(const char *key, const std::string &pattern, const near_name &near) {
  record_text record(RECORD_NEAR_NAME);
  record.fields[RECORD_LINE] = std::to_string(near.distance);
  record.fields[RECORD_NAME] = pattern;
  record.fields[RECORD_SYMBOL] = near.name;
  record.fields[RECORD_ALIAS] = key;
  define_fact(record);
}

static void add_source_record(const source_file &file) {
  record_text record(RECORD_SOURCE);
  bool is_compiled = was_read_by_compiler(file.given);
  record.fields[RECORD_FILE] = file.path;
  if (is_compiled || has_source_suffix(file.given.c_str()))
    record.fields[RECORD_NAME] = digest_of(file.given);
  record.flag_if(is_compiled, RECORD_COMPILED);
  if (!record.fields[RECORD_NAME].empty())
    define_fact(record);
}

bool unit_may_have_gates() {
  return defined_kinds.count(RECORD_GATE) || gate_measure.acts_while_parsing() ||
         !options.returns.empty();
}

void emit_unit() {
  for (const auto &fallback : fallback_records)
    define(fallback.second, NULL_TREE, {});
  for (const counter_spec &counter : options.counters)
    add_setting_record(RECORD_COUNTER, counter.text);
  for (const return_option &option : options.returns)
    add_setting_record(RECORD_RETURN, option.spec.text);
  for (const auto &named : named_files)
    add_source_record(*named.second);
  // The assembler finds soonest the first section of a name, so those with no group come first.
  std::string text = module_definition() + definitions;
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
