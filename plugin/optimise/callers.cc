//     static void f(void) { ++*load(&f_slot); BODY }      static void f(void) { BODY }
//     ... f(); ...                                        ... ++*load(&f_slot); f(); ...
//
// The caller has usually found its slots already, so this saves the callee that work.
// GCC compiles callees first, except around a cycle. Whichever is compiled first, the
// callee or one of its callers, decides for them all.
#include "optimise/callers.h"

#include "gcc/builder.h"
#include "measures/count.h"

#define COUNTED_MARK "instr counted"

// Each call takes an increment of its own, which adds to the code.
static const int most_calls = 40;
// Or a long chain of wrappers would take quadratic time.
static const size_t most_functions = 16;

struct entry_counts {
  bool made_by_callers;
  bool known; // the function is compiled
  slot_group functions;
};

// By placeholder.
static std::map<std::string, entry_counts> entries;

static std::string placeholder_for(cgraph_node *node) {
  return "@" + std::to_string(DECL_UID(node->decl));
}

bool is_placeholder(const std::string &slot) { return slot[0] == '@'; }

const slot_group &resolved(const slot_group &group) {
  return is_placeholder(group[0]) ? entries[group[0]].functions : group;
}

void mark_as_counted() { add_mark(current_function_decl, COUNTED_MARK); }

// All its calls must be plain statements of this file, which no later pass adds or drops.
// A thunk may be written straight as assembly.
static bool suits_callers(cgraph_node *node) {
  int calls = 0;
  for (cgraph_edge *call = node->callers; call; call = call->next_caller)
    if (++calls > most_calls || call->caller->thunk)
      return false;
  return !node->thunk && !TREE_PUBLIC(node->decl) && !node->used_from_other_partition &&
         !node->has_aliases_p() && !node->simdclone &&
         !(flags_from_decl_or_type(node->decl) & (ECF_RETURNS_TWICE | ECF_CONST | ECF_PURE));
}

static entry_counts &entry_of(cgraph_node *node, bool pays) {
  std::string placeholder = placeholder_for(node);
  auto found = entries.find(placeholder);
  if (found != entries.end())
    return found->second;
  return entries[placeholder] = {pays && suits_callers(node), false, {}};
}

static slot_group counts_before(gimple *statement) {
  tree function = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
  cgraph_node *callee = function ? cgraph_node::get(function) : nullptr;
  if (!callee || !callee->local || callee->alias)
    return {};
  const entry_counts &entry =
      entry_of(callee, has_attribute(function, COUNTED_MARK) && !callee->split_part);
  return entry.made_by_callers && !entry.known ? slot_group{placeholder_for(callee)}
                                               : entry.functions;
}

bool count_callees() {
  bool any = false;
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
      for (const std::string &slot : counts_before(gsi_stmt(at))) {
        gasm *statement = build_count({slot, ""});
        place_statement(statement, gimple_location(gsi_stmt(at)));
        gsi_insert_before(&at, statement, GSI_SAME_STMT);
        any = true;
      }
  }
  return any;
}

bool leave_to_callers(const slot_group &functions, bool pays) {
  cgraph_node *node = cgraph_node::get(current_function_decl);
  if (!node->local)
    return false;
  entry_counts &entry = entry_of(node, pays && functions.size() <= most_functions);
  entry.known = true;
  if (entry.made_by_callers)
    entry.functions = functions;
  return entry.made_by_callers;
}
