// Builds statements for a function that has not been lowered yet.
#ifndef INSTR_PLUGIN_GCC_BUILDER_H
#define INSTR_PLUGIN_GCC_BUILDER_H

#include "gcc/gcc.h"

// A constraint that starts with `=` makes an output.
struct asm_operand {
  const char *constraint;
  tree value;
};

// A volatile asm, which the inliner takes for one instruction. Given a label, it may jump there.
gasm *build_asm(const std::string &text, std::initializer_list<asm_operand> operands,
                bool clobbers_memory = false, tree label = NULL_TREE);

gasm *build_asm_goto(const std::string &text, tree label);
// Whether it is an asm that starts with this comment. Under LTO, only its text can mark one.
bool has_note(gimple *statement, const char *note);

// Use this to give one of our statements a location.
void place_statement(gimple *statement, location_t location);

// For a function with a flow graph. The statement gets the location of the next.
void insert_before(gimple *next, gimple *statement);
void remove_statement(gimple *statement);
// Mends the SSA form after statements that touch memory have come or gone.
void rename_memory();

// A copy that takes over as the definition of the result, if that is an SSA name.
gcall *copy_call(gcall *call);

class builder {
public:
  explicit builder(location_t location) : location(location) {}

  void add(gimple *statement);
  void add_sequence(gimple_seq sequence);
  // Compares the value with the number, as EQ_EXPR does.
  void jump_if(tree value, tree_code test, unsigned HOST_WIDE_INT number, tree target);
  tree variable(tree type);
  tree label() const;
  // A block that owns the variables, which keeps them private in an OpenMP region.
  gbind *finish() const;

private:
  location_t location;
  gimple_seq statements = nullptr;
  tree variables = NULL_TREE;
};

// Visits each statement, nested ones too. The walk's `info` is `data`.
void walk_statements(gimple_seq *body, walk_stmt_fn visit, void *data);
// The current function's assignments, calls and tests. The number is the same with -g.
unsigned count_statements();
// Where the statement may jump, a computed goto aside.
std::vector<tree> labels_of_jump(gimple *statement);

// The rest change the current function.

gimple_seq *body_sequence();
// Removes the statements, and returns them.
gimple_seq take_body();
// Puts `statement` before all that the function does.
void add_at_entry(gimple *statement);
// `replace` gives what should stand for a call, or nullptr. That may hold a copy of it.
void replace_calls(const std::function<gimple *(gcall *)> &replace);
void replace_direct_calls(const std::function<gimple *(gcall *)> &replace);

#endif
