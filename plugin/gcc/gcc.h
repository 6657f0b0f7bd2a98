// Every GCC header and every test of GCC's version. Include this first.
// lto1 loads the plugin too, so a front end's symbol may be null there.
#ifndef INSTR_PLUGIN_GCC_GCC_H
#define INSTR_PLUGIN_GCC_GCC_H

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
#include "df.h"
#include "tree-pass.h"
#include "context.h"
#include "pass_manager.h"
#include "function.h"
#include "basic-block.h"
#include "cfganal.h"
#include "cfgbuild.h"
#include "cfghooks.h"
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
#include "tree-cfgcleanup.h"
#include "tree-eh.h"
#include "tree-into-ssa.h"
#include "tree-iterator.h"
#include "tree-ssa.h"
#include "cgraph.h"
#include "alloc-pool.h"
#include "symbol-summary.h"
#include "tree-nested.h"
#include "attribs.h"
#include "builtins.h"
#include "calls.h"
#include "diagnostic.h"
#include "except.h"
#include "explow.h"
#include "expr.h"
#include "gimple-pretty-print.h"
#include "print-rtl.h"
#include "file-prefix-map.h"
#include "flags.h"
#include "fold-const.h"
#include "langhooks.h"
#include "opts.h"
#include "output.h"
#include "target.h"
#include "toplev.h"
#include "plugin-version.h"

#if !defined TARGET_LP64 && !defined TARGET_SVE
#error "instr supports only x86-64 and AArch64"
#endif

// The C++ front end's own macros for these need its symbols.
inline bool is_constexpr(tree function) { return lang_GNU_CXX() && DECL_LANG_FLAG_8(function); }
inline bool is_inline_namespace(tree name_space) { return TREE_LANG_FLAG_0(name_space); }

// GCC's own in_lto_p is not yet set when the plugin starts.
inline bool is_lto_link() { return strcmp(lang_hooks.name, "GNU GIMPLE") == 0; }

inline bool is_c_family() { return lang_GNU_C() || lang_GNU_CXX() || lang_GNU_OBJC(); }

// GCC 15, and later releases of 14, gave a loop two operands for what its condition declares.
inline bool moves_loop_tests() { return TREE_CODE_LENGTH(WHILE_STMT) < 4; }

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

// A mark is an attribute with a space in its name, which no source can spell. Clones,
// precompiled headers and LTO all keep it.
inline void add_mark(tree decl, const char *name) {
  if (!has_attribute(decl, name))
    DECL_ATTRIBUTES(decl) = tree_cons(get_identifier(name), NULL_TREE, DECL_ATTRIBUTES(decl));
}

// GCC's -w, which can be changed at any time.
inline bool &warnings_are_off() {
#if GCCPLUGIN_VERSION_MAJOR >= 14
  return global_dc->m_inhibit_warnings;
#else
  return global_dc->dc_inhibit_warnings;
#endif
}

#endif
