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

struct follower {
  const key_path *path;
  tree is_set;
  std::set<tree> exits; // labels outside its block that a statement inside may jump to
  gbind *block;
  bool is_reached;
};

struct following {
  std::vector<follower> followers;
  tree first_serial; // of the open contexts, or zero
  std::vector<follower *> in_scope;
};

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
  for (follower &each : static_cast<following *>(walk->info)->followers) {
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

// Whether `target` is the key's value, or something on the way to it.
static bool is_on_path(tree target, const key_path &path) {
  std::vector<tree> parts;
  for (;;) {
    if (TREE_CODE(target) == MEM_REF && TREE_CODE(TREE_OPERAND(target, 0)) == ADDR_EXPR)
      target = TREE_OPERAND(target, 0);
    else if (TREE_CODE(target) == MEM_REF)
      parts.push_back(NULL_TREE);
    else if (TREE_CODE(target) == COMPONENT_REF)
      parts.push_back(TREE_OPERAND(target, 1));
    else if (!handled_component_p(target))
      break;
    target = TREE_OPERAND(target, 0);
  }
  parts.push_back(target);
  return parts.size() <= path.parts.size() &&
         std::equal(parts.rbegin(), parts.rend(), path.parts.begin());
}

// As with pop(&job), or a constructor.
static bool may_fill(gcall *call, const key_path &path) {
  tree callee = gimple_call_fndecl(call);
  if (gimple_call_internal_p(call) || (callee && DECL_CXX_DESTRUCTOR_P(callee)))
    return false;
  tree declared = TYPE_ARG_TYPES(gimple_call_fntype(call));
  for (unsigned i = 0; i < gimple_call_num_args(call);
       i++, declared = declared ? TREE_CHAIN(declared) : declared) {
    tree argument = gimple_call_arg(call, i);
    bool is_const = declared && POINTER_TYPE_P(TREE_VALUE(declared)) &&
                    TYPE_READONLY(TREE_TYPE(TREE_VALUE(declared)));
    if (TREE_CODE(argument) == ADDR_EXPR && !is_const &&
        is_on_path(TREE_OPERAND(argument, 0), path))
      return true;
  }
  return false;
}

static bool may_assign(gimple *statement, const key_path &path) {
  tree target = gimple_get_lhs(statement);
  gcall *call = dyn_cast<gcall *>(statement);
  if (gimple_clobber_p(statement) || (call && gimple_call_noreturn_p(call)))
    return false;
  return (target && is_on_path(target, path)) || (call && may_fill(call, path));
}

static void add_assignment(builder &code, tree variable, int value) {
  code.add(gimple_build_assign(variable, build_int_cst(TREE_TYPE(variable), value)));
}

static void add_reopening(builder &code, const following &all) {
  code.add(gimple_build_call(hook_declaration(hook::context_leave), 1, all.first_serial));
  add_assignment(code, all.first_serial, 0);
  for (const follower *each : all.in_scope) {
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

static bool ends_block_of(gimple *statement, const follower &each) {
  glabel *label = dyn_cast<glabel *>(statement);
  return label ? each.exits.count(gimple_label_label(label))
               : statement == each.block && gimple_stmt_may_fallthru(statement);
}

// Returns the code that must follow the statement, or nullptr.
static gimple *code_after(gimple *statement, const following &all) {
  builder code(gimple_has_location(statement) ? gimple_location(statement)
                                              : cfun->function_end_locus);
  bool assigns = false;
  bool is_needed = false;
  for (const follower *each : all.in_scope)
    if (may_assign(statement, *each->path)) {
      add_assignment(code, each->is_set, 1);
      is_needed = assigns = true;
    }
  if (assigns)
    add_reopening(code, all);
  for (const follower &each : all.followers)
    if (ends_block_of(statement, each)) {
      tree next = code.label();
      code.jump_if(each.is_set, EQ_EXPR, 0, next);
      add_assignment(code, each.is_set, 0);
      add_reopening(code, all);
      code.add(gimple_build_label(next));
      is_needed = true;
    }
  return is_needed ? code.finish() : nullptr;
}

static void follow_in(gimple_seq *body, following &all);

// The bodies of OpenMP's constructs are left alone, since those become other functions.
static void follow_within(gimple *statement, following &all) {
  size_t outer_count = all.in_scope.size();
  for (follower &each : all.followers)
    if (statement == each.block) {
      each.is_reached = true;
      all.in_scope.push_back(&each);
    }
  if (gbind *block = dyn_cast<gbind *>(statement))
    follow_in(gimple_bind_body_ptr(block), all);
  else if (gcatch *handler = dyn_cast<gcatch *>(statement))
    follow_in(gimple_catch_handler_ptr(handler), all);
  else if (is_a<gtry *>(statement))
    follow_in(gimple_try_eval_ptr(statement), all);
  gimple *cleanup = is_a<gtry *>(statement) ? gimple_try_cleanup(statement) : nullptr;
  if (cleanup && is_a<gcatch *>(cleanup))
    follow_in(gimple_try_cleanup_ptr(statement), all);
  all.in_scope.resize(outer_count);
}

static void follow_in(gimple_seq *body, following &all) {
  for (gimple_stmt_iterator at = gsi_start(*body); !gsi_end_p(at); gsi_next(&at)) {
    follow_within(gsi_stmt(at), all);
    if (gimple *code = code_after(gsi_stmt(at), all))
      gsi_insert_after_without_update(&at, code, GSI_NEW_STMT);
  }
}

void follow_local_keys(const std::vector<key_path> &paths) {
  builder code(location_of(current_function_decl));
  following all = {{}, code.variable(uint64_type_node), {}};
  add_assignment(code, all.first_serial, 0);
  for (const key_path &path : paths) {
    all.followers.push_back({&path, code.variable(uint64_type_node), {}, nullptr, false});
    add_assignment(code, all.followers.back().is_set, 0);
  }
  walk_statements(body_sequence(), find_blocks, &all);
  // The rest belong to the function's outermost block.
  for (follower &each : all.followers)
    if (!each.block)
      all.in_scope.push_back(&each);
  follow_in(body_sequence(), all);
  for (const follower &each : all.followers)
    if (each.block && !each.is_reached)
      inform(DECL_SOURCE_LOCATION(each.path->parts[0]),
             "instr: the key %qs cannot follow a variable of an OpenMP construct; give it to a "
             "function "
             "that the construct calls",
             each.path->text.c_str());
  wrap_body(code, [&] {
    return gimple_build_call(hook_declaration(hook::context_leave), 1, all.first_serial);
  });
}
