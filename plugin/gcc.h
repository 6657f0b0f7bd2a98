// Every GCC header and every test of GCC's version. Include this first.
// lto1 loads the plugin too, so a front end's symbol may be null there.
#ifndef INSTR_PLUGIN_GCC_H
#define INSTR_PLUGIN_GCC_H

// GCC's headers poison names that the standard ones use, so these come first.
#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <regex.h>
#include <set>
#include <string>
#include <vector>

#include "gcc-plugin.h"

#include "tree.h"
#include "rtl.h"
#include "memmodel.h"
#include "emit-rtl.h"
#include "tree-pass.h"
#include "context.h"
#include "function.h"
#include "basic-block.h"
#include "cfganal.h"
#include "cfgloop.h"
#include "sreal.h"
#include "gimple.h"
#include "gimple-iterator.h"
#include "gimple-low.h"
#include "gimple-predict.h"
#include "gimple-walk.h"
#include "gimplify.h"
#include "ssa.h"
#include "tree-cfg.h"
#include "tree-eh.h"
#include "tree-into-ssa.h"
#include "tree-iterator.h"
#include "cgraph.h"
#include "alloc-pool.h"
#include "symbol-summary.h"
#include "tree-nested.h"
#include "attribs.h"
#include "calls.h"
#include "diagnostic-core.h"
#include "file-prefix-map.h"
#include "fold-const.h"
#include "langhooks.h"
#include "opts.h"
#include "output.h"
#include "target.h"
#include "toplev.h"

#if !defined TARGET_LP64 && !defined TARGET_SVE
#error "instr supports only x86-64 and AArch64"
#endif

// The C++ front end's own macros for these need its symbols.
inline bool is_constexpr(tree function) { return lang_GNU_CXX() && DECL_LANG_FLAG_8(function); }
inline bool is_inline_namespace(tree name_space) { return TREE_LANG_FLAG_0(name_space); }

inline bool is_c_family() { return lang_GNU_C() || lang_GNU_CXX() || lang_GNU_OBJC(); }

// Only the C family declares this built-in function, though GCC can expand it in any language.
inline tree frame_address_builtin() {
  if (!builtin_decl_explicit_p(BUILT_IN_DWARF_CFA)) {
    tree function =
        build_fn_decl("__builtin_dwarf_cfa", build_function_type_list(ptr_type_node, NULL_TREE));
    set_decl_built_in_function(function, BUILT_IN_NORMAL, BUILT_IN_DWARF_CFA);
    set_builtin_decl(BUILT_IN_DWARF_CFA, function, false);
  }
  return builtin_decl_explicit(BUILT_IN_DWARF_CFA);
}

// Which operand of a C or C++ loop statement is its body, or -1 for anything else.
inline int loop_body_operand(tree statement) {
  tree_code code = TREE_CODE(statement);
  return code == FOR_STMT ? 3 : code == WHILE_STMT || code == DO_STMT ? 1 : -1;
}
inline bool is_do_statement(tree statement) { return TREE_CODE(statement) == DO_STMT; }

// The test that the front end made has the same place as its `break`, unlike a written one.
inline tree find_moved_test(tree *node, int *look_inside, void *place) {
  *look_inside = loop_body_operand(*node) < 0;
  tree then = TREE_CODE(*node) == IF_STMT ? expr_single(TREE_OPERAND(*node, 1)) : NULL_TREE;
  if (!then || TREE_CODE(then) != BREAK_STMT || EXPR_LOCATION(then) != EXPR_LOCATION(*node))
    return NULL_TREE;
  *static_cast<tree **>(place) = node;
  return *node;
}

// Older GCCs turn `while (T t = next()) BODY` into `while (true) { T t = next(); if (!t) break;
// BODY }`, and the same for `for`. This finds that `if`, or gives nullptr.
inline tree *moved_loop_test(tree loop) {
  tree *place = nullptr;
  tree condition = TREE_OPERAND(loop, TREE_CODE(loop) == FOR_STMT ? 1 : 0);
  if (!is_do_statement(loop) && condition && integer_onep(condition))
    walk_tree(&TREE_OPERAND(loop, loop_body_operand(loop)), find_moved_test, &place, nullptr);
  return place;
}

inline const char *name_of(tree decl) {
  return DECL_NAME(decl) ? IDENTIFIER_POINTER(DECL_NAME(decl)) : "";
}

// A leading star marks a name that was given with asm("...").
inline std::string symbol_of(tree function) {
  const char *symbol = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(function));
  return symbol + (*symbol == '*');
}

// A libc function that GCC knows, under its libc name.
inline bool is_library_builtin(tree function) {
  return fndecl_built_in_p(function, BUILT_IN_NORMAL) && name_of(function)[0] != '_' &&
         !ALLOCA_FUNCTION_CODE_P(DECL_FUNCTION_CODE(function));
}

inline bool is_coroutine(tree function) {
  return DECL_STRUCT_FUNCTION(function) && DECL_STRUCT_FUNCTION(function)->coroutine_component;
}

inline bool has_attribute(tree decl, const char *name) {
  return lookup_attribute(name, DECL_ATTRIBUTES(decl)) != NULL_TREE;
}

#endif
