// Tells the runtime where a longjmp may land, and where the stack changes.
//
//     r = setjmp(b);      if (before) m = before(); r = setjmp(b); if (after) after(m);
//
// On a second return, the runtime closes the scopes and contexts opened since the
// mark. Every file gets this, since they may have been opened in another.
#include "transforms.h"

#include "builder.h"
#include "hooks.h"

static void add_if_linked(builder &code, gcall *call) {
  tree address = code.variable(ptr_type_node);
  tree linked = code.label();
  tree done = code.label();
  code.add(gimple_build_assign(address, build_fold_addr_expr(gimple_call_fndecl(call))));
  code.add(gimple_build_cond(NE_EXPR, address, null_pointer_node, linked, done));
  code.add(gimple_build_label(linked));
  code.add(call);
  code.add(gimple_build_label(done));
}

static gimple *mark_jump(gcall *call) {
  const char *name = name_of(gimple_call_fndecl(call));
  bool switches = strcmp(name, "swapcontext") == 0;
  bool lands = (gimple_call_flags(call) & ECF_RETURNS_TWICE) && strcmp(name, "getcontext") != 0;
  if ((!switches && !lands) || gimple_call_must_tail_p(call))
    return nullptr;
  builder code(gimple_location(call));
  tree mark = code.variable(uint64_type_node);
  code.add(gimple_build_assign(mark, build_zero_cst(uint64_type_node)));
  gcall *before =
      gimple_build_call(hook_declaration(switches ? hook::before_switch : hook::before_setjmp), 0);
  gimple_call_set_lhs(before, mark);
  add_if_linked(code, before);
  code.add(copy_call(call));
  add_if_linked(
      code, gimple_build_call(hook_declaration(switches ? hook::after_switch : hook::after_setjmp),
                              1, mark));
  return code.finish();
}

void mark_jumps() { replace_direct_calls(mark_jump); }
