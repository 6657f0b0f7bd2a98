// A key that starts with a local variable. Its context opens when the variable is assigned, changes
// with each later assignment, and closes with the variable's block.
//
//     job = take();       job = take(); is_set = 1; leave(first); first = enter("job->seq", ...);
//
// Contexts are a stack, so a change to one such key closes all of them and opens them again.
#include "emit/hooks.h"
#include "gcc/names.h"
#include "measures/key.h"
#include "measures/scope.h"

struct local_key {
  const key_path *path;
  tree is_set;
  std::set<tree> exits; // labels outside its block that a statement inside may jump to
  gbind *block;
  bool is_assigned;
};

struct local_keys {
  std::vector<local_key> locals;
  tree first_serial; // of the open contexts, or zero
  std::vector<local_key *> in_scope;
};

static bool is_in_scope(const local_key &each, const local_keys &all) {
  return std::count(all.in_scope.begin(), all.in_scope.end(), &each);
}

static bool declares(gbind *block, tree variable) {
  tree each = gimple_bind_vars(block);
  while (each && each != variable)
    each = DECL_CHAIN(each);
  return each;
}

static tree find_exits(gimple_stmt_iterator *at, bool *, walk_stmt_info *walk) {
  auto &labels = *static_cast<std::map<tree, bool> *>(walk->info);
  for (tree label : labels_of_jump(gsi_stmt(*at)))
    labels.emplace(label, true);
  if (glabel *statement = dyn_cast<glabel *>(gsi_stmt(*at)))
    labels[gimple_label_label(statement)] = false;
  return NULL_TREE;
}

static tree find_blocks(gimple_stmt_iterator *at, bool *, walk_stmt_info *walk) {
  gbind *block = dyn_cast<gbind *>(gsi_stmt(*at));
  for (local_key &each : static_cast<local_keys *>(walk->info)->locals) {
    if (!block || !declares(block, each.path->parts[0]))
      continue;
    each.block = block;
    std::map<tree, bool> is_outside;
    walk_statements(gimple_bind_body_ptr(block), find_exits, &is_outside);
    for (const auto &[label, outside] : is_outside)
      if (outside)
        each.exits.insert(label);
  }
  return NULL_TREE;
}

static void add_assignment(builder &code, tree variable, int value) {
  code.add(gimple_build_assign(variable, build_int_cst(TREE_TYPE(variable), value)));
}

static void add_reopening(builder &code, const local_keys &all) {
  code.add(gimple_build_call(hook_declaration(hook::context_leave), 1, all.first_serial));
  add_assignment(code, all.first_serial, 0);
  for (const local_key *each : all.in_scope) {
    tree next = code.label();
    tree serial = code.variable(uint64_type_node);
    code.jump_if(each->is_set, EQ_EXPR, 0, next);
    gcall *enter = read_key(code, *each->path);
    gimple_call_set_lhs(enter, serial);
    code.add(enter);
    code.jump_if(all.first_serial, NE_EXPR, 0, next);
    code.add(gimple_build_assign(all.first_serial, serial));
    code.add(gimple_build_label(next));
  }
}

// Whether control may come from within the key's block to just after this statement.
static bool ends_block_of(gimple *statement, const local_key &each, const local_keys &all) {
  glabel *label = dyn_cast<glabel *>(statement);
  if (!label)
    return statement == each.block && gimple_stmt_may_fallthru(statement);
  tree name = gimple_label_label(label);
  return each.exits.count(name) || (FORCED_LABEL(name) && !is_in_scope(each, all));
}

static void add_closing(builder &code, const local_key &each, const local_keys &all) {
  tree next = code.label();
  code.jump_if(each.is_set, EQ_EXPR, 0, next);
  add_assignment(code, each.is_set, 0);
  add_reopening(code, all);
  code.add(gimple_build_label(next));
}

static location_t location_near(gimple *statement) {
  return gimple_has_location(statement) ? gimple_location(statement) : cfun->function_end_locus;
}

// Returns the code that must follow the statement, or nullptr. A longjmp closes contexts, so they
// open again after a setjmp.
static gimple *code_after(gimple *statement, local_keys &all) {
  builder code(location_near(statement));
  bool is_needed = is_gimple_call(statement) &&
                   gimple_call_fndecl(statement) == hook_declaration(hook::after_setjmp);
  for (local_key *each : all.in_scope) {
    key_write write = write_of(statement, *each->path);
    is_needed |= write != key_write::none;
    each->is_assigned |= write == key_write::sets;
    if (write == key_write::sets)
      add_assignment(code, each->is_set, 1);
  }
  if (is_needed)
    add_reopening(code, all);
  for (const local_key &each : all.locals)
    if (ends_block_of(statement, each, all)) {
      add_closing(code, each, all);
      is_needed = true;
    }
  return is_needed ? code.finish() : nullptr;
}

// Whether nothing could see a context before the function returns. Code in such a place would only
// spoil a tail call.
static bool only_returns_after(gimple_stmt_iterator at, bool returns_at_end) {
  tree awaited = NULL_TREE;
  for (gsi_next(&at); !gsi_end_p(at); gsi_next(&at)) {
    gimple *statement = gsi_stmt(at);
    if (glabel *label = dyn_cast<glabel *>(statement))
      awaited = gimple_label_label(label) == awaited ? NULL_TREE : awaited;
    else if (awaited || is_gimple_debug(statement) || is_gimple_assign(statement) ||
             gimple_code(statement) == GIMPLE_PREDICT)
      continue;
    else if (is_a<ggoto *>(statement))
      awaited = gimple_goto_dest(statement);
    else
      return is_a<greturn *>(statement);
  }
  return returns_at_end && !awaited;
}

static void follow_in(gimple_seq *body, local_keys &all, bool returns_at_end);

// The exception may have come from within a key's block.
static void follow_in_handler(gcatch *handler, local_keys &all) {
  gimple_seq *body = gimple_catch_handler_ptr(handler);
  follow_in(body, all, false);
  builder code(location_near(handler));
  for (const local_key &each : all.locals)
    if (!is_in_scope(each, all))
      add_closing(code, each, all);
  gimple_stmt_iterator start = gsi_start(*body);
  gsi_insert_before_without_update(&start, code.finish(), GSI_NEW_STMT);
}

static bool only_clobbers(gimple_seq cleanup) {
  while (cleanup && gimple_clobber_p(cleanup))
    cleanup = cleanup->next;
  return !cleanup;
}

// The bodies of OpenMP's constructs are left alone, since those become other functions.
static void follow_within(gimple *statement, local_keys &all, bool returns_after) {
  size_t outer_count = all.in_scope.size();
  for (local_key &each : all.locals)
    if (statement == each.block)
      all.in_scope.push_back(&each);
  gimple *cleanup = is_a<gtry *>(statement) ? gimple_try_cleanup(statement) : nullptr;
  if (gbind *block = dyn_cast<gbind *>(statement))
    follow_in(gimple_bind_body_ptr(block), all, returns_after);
  else if (gcatch *handler = dyn_cast<gcatch *>(statement))
    follow_in_handler(handler, all);
  else if (is_a<gtry *>(statement))
    follow_in(gimple_try_eval_ptr(statement), all, returns_after && only_clobbers(cleanup));
  if (cleanup && is_a<gcatch *>(cleanup))
    follow_in(gimple_try_cleanup_ptr(statement), all, false);
  all.in_scope.resize(outer_count);
}

static void follow_in(gimple_seq *body, local_keys &all, bool returns_at_end) {
  for (gimple_stmt_iterator at = gsi_start(*body); !gsi_end_p(at); gsi_next(&at)) {
    gimple *statement = gsi_stmt(at);
    bool returns_after = !is_gimple_assign(statement) && !is_gimple_debug(statement) &&
                         only_returns_after(at, returns_at_end);
    follow_within(statement, all, returns_after);
    if (gimple *code = code_after(statement, all); code && !returns_after)
      gsi_insert_after_without_update(&at, code, GSI_NEW_STMT);
  }
}

void follow_local_keys(const std::vector<key_path> &paths) {
  builder code(location_of(current_function_decl));
  local_keys all = {{}, code.variable(uint64_type_node), {}};
  add_assignment(code, all.first_serial, 0);
  for (const key_path &path : paths) {
    all.locals.push_back({&path, code.variable(uint64_type_node), {}, nullptr, false});
    add_assignment(code, all.locals.back().is_set, 0);
  }
  walk_statements(body_sequence(), find_blocks, &all);
  // The rest belong to the function's outermost block.
  for (local_key &each : all.locals)
    if (!each.block)
      all.in_scope.push_back(&each);
  follow_in(body_sequence(), all, true);
  for (const local_key &each : all.locals)
    if (!each.is_assigned)
      inform(DECL_SOURCE_LOCATION(each.path->parts[0]),
             "instr: the key %qs will have no value, since no assignment of this variable can be "
             "followed; give the key to a function that is passed the variable",
             each.path->text.c_str());
  wrap_body(code, [&] {
    return gimple_build_call(hook_declaration(hook::context_leave), 1, all.first_serial);
  });
}
