#include "gcc/builder.h"

#include "emit/assembly.h"

static tree string_constant(const char *text) { return build_string(strlen(text) + 1, text); }

static gasm *volatile_inline(gasm *statement) {
  gimple_asm_set_volatile(statement, true);
  gimple_asm_set_inline(statement, true);
  return statement;
}

static vec<tree, va_gc> *clobbers_of(bool memory) {
  std::vector<const char *> names = scratch_registers();
  if (memory)
    names.push_back("memory");
  vec<tree, va_gc> *clobbers = nullptr;
  for (const char *name : names)
    vec_safe_push(clobbers, build_tree_list(NULL_TREE, string_constant(name)));
  return clobbers;
}

gasm *build_asm(const std::string &text, std::initializer_list<asm_operand> operands,
                bool clobbers_memory, tree label) {
  vec<tree, va_gc> *inputs = nullptr;
  vec<tree, va_gc> *outputs = nullptr;
  vec<tree, va_gc> *labels = nullptr;
  for (const asm_operand &operand : operands) {
    tree constraint = build_tree_list(NULL_TREE, string_constant(operand.constraint));
    vec_safe_push(operand.constraint[0] == '=' ? outputs : inputs,
                  build_tree_list(constraint, operand.value));
  }
  if (label)
    vec_safe_push(labels, build_tree_list(NULL_TREE, label));
  return volatile_inline(
      gimple_build_asm_vec(text.c_str(), inputs, outputs, clobbers_of(clobbers_memory), labels));
}

gasm *build_asm_goto(const std::string &text, tree label) {
  return build_asm(text, {}, false, label);
}

bool has_note(gimple *statement, const char *note) {
  gasm *assembly = dyn_cast<gasm *>(statement);
  return assembly && strncmp(gimple_asm_string(assembly), note, strlen(note)) == 0;
}

gcall *copy_call(gcall *call) {
  gcall *copy = as_a<gcall *>(gimple_copy(call));
  gimple_call_set_lhs(copy, gimple_call_lhs(copy));
  return copy;
}

// GCC writes an asm's file name into the assembly as it is, between quotes.
void place_statement(gimple *statement, location_t location) {
  const char *file = is_a<gasm *>(statement) ? LOCATION_FILE(location) : nullptr;
  gimple_set_location(statement, file && strpbrk(file, "\"\\\n") ? UNKNOWN_LOCATION : location);
}

void insert_before(gimple *next, gimple *statement) {
  gimple_stmt_iterator at = gsi_for_stmt(next);
  place_statement(statement, gimple_location(next));
  gsi_insert_before(&at, statement, GSI_SAME_STMT);
}

void remove_statement(gimple *statement) {
  gimple_stmt_iterator at = gsi_for_stmt(statement);
  unlink_stmt_vdef(statement);
  gsi_remove(&at, true);
  release_defs(statement);
}

void rename_memory() {
  mark_virtual_operands_for_renaming(cfun);
  update_ssa(TODO_update_ssa_only_virtuals);
}

void builder::add(gimple *statement) {
  if (!gimple_has_location(statement))
    place_statement(statement, location);
  gimple_seq_add_stmt_without_update(&statements, statement);
}

void builder::add_sequence(gimple_seq sequence) {
  gimple_seq_add_seq_without_update(&statements, sequence);
}

void builder::jump_if(tree value, tree_code test, unsigned HOST_WIDE_INT number, tree target) {
  tree otherwise = label();
  add(gimple_build_cond(test, value, build_int_cstu(TREE_TYPE(value), number), target, otherwise));
  add(gimple_build_label(otherwise));
}

tree builder::variable(tree type) {
  // A name would be numbered, and the number may differ under -g.
  tree variable = create_tmp_var_raw(TYPE_MAIN_VARIANT(type));
  DECL_CONTEXT(variable) = current_function_decl;
  DECL_SEEN_IN_BIND_EXPR_P(variable) = true;
  DECL_CHAIN(variable) = variables;
  return variables = variable;
}

tree builder::label() const { return create_artificial_label(location); }

gbind *builder::finish() const { return gimple_build_bind(variables, statements, NULL_TREE); }

void walk_statements(gimple_seq *body, walk_stmt_fn visit, void *data) {
  walk_stmt_info walk = {};
  walk.info = data;
  walk_gimple_seq_mod(body, visit, nullptr, &walk);
}

static tree count_if_work(gimple_stmt_iterator *at, bool *, walk_stmt_info *walk) {
  gimple *statement = gsi_stmt(*at);
  *static_cast<unsigned *>(walk->info) +=
      (is_gimple_assign(statement) && !gimple_clobber_p(statement)) || is_gimple_call(statement) ||
      is_a<gcond *>(statement) || is_a<gswitch *>(statement);
  return NULL_TREE;
}

unsigned count_statements() {
  unsigned count = 0;
  walk_statements(body_sequence(), count_if_work, &count);
  return count;
}

std::vector<tree> labels_of_jump(gimple *statement) {
  std::vector<tree> labels;
  bool jumps = is_a<ggoto *>(statement) || is_a<gcond *>(statement) || is_a<gswitch *>(statement) ||
               is_a<gasm *>(statement);
  for (unsigned i = 0; jumps && i < gimple_num_ops(statement); i++) {
    tree operand = gimple_op(statement, i);
    if (operand && TREE_CODE(operand) == CASE_LABEL_EXPR)
      operand = CASE_LABEL(operand);
    else if (operand && TREE_CODE(operand) == TREE_LIST)
      operand = TREE_VALUE(operand);
    if (operand && TREE_CODE(operand) == LABEL_DECL)
      labels.push_back(operand);
  }
  return labels;
}

// ThreadSanitizer wraps the body in its exit hook, which an early return needs too.
gimple_seq *body_sequence() {
  gbind *body = as_a<gbind *>(gimple_seq_first_stmt(gimple_body(current_function_decl)));
  gimple *first = gimple_seq_first_stmt(gimple_bind_body(body));
  gimple *cleanup = first && is_a<gtry *>(first) ? gimple_try_cleanup(first) : nullptr;
  if (cleanup && gimple_call_internal_p(cleanup, IFN_TSAN_FUNC_EXIT))
    return gimple_try_eval_ptr(first);
  return gimple_bind_body_ptr(body);
}

void add_at_entry(gimple *statement) {
  gimple_stmt_iterator start = gsi_start(*body_sequence());
  gsi_insert_before_without_update(&start, statement, GSI_SAME_STMT);
}

gimple_seq take_body() {
  gimple_seq *place = body_sequence();
  gimple_seq body = *place;
  *place = nullptr;
  return body;
}

static tree replace_if_call(gimple_stmt_iterator *at, bool *handled, walk_stmt_info *walk) {
  const auto &replace = *static_cast<const std::function<gimple *(gcall *)> *>(walk->info);
  gcall *call = dyn_cast<gcall *>(gsi_stmt(*at));
  gimple *replacement = call ? replace(call) : nullptr;
  if (replacement) {
    gsi_set_stmt(at, replacement);
    *handled = true;
  }
  return NULL_TREE;
}

void replace_calls(const std::function<gimple *(gcall *)> &replace) {
  walk_statements(body_sequence(), replace_if_call,
                  const_cast<void *>(static_cast<const void *>(&replace)));
}

void replace_direct_calls(const std::function<gimple *(gcall *)> &replace) {
  replace_calls([&](gcall *call) { return gimple_call_fndecl(call) ? replace(call) : nullptr; });
}
