// Tells the runtime where a longjmp may land, and where the stack changes.
//
//     r = setjmp(b);      m = before(); r = setjmp(b); after(m);
//
// On a second return, the runtime closes the scopes and contexts opened since the
// mark. Every file gets this, since they may have been opened in another,
// or in a library.
#include "transforms.h"

#include "gcc/builder.h"
#include "emit/hooks.h"

static gimple *mark_jump(gcall *call) {
  const char *name = name_of(gimple_call_fndecl(call));
  bool switches = strcmp(name, "swapcontext") == 0;
  bool lands = (gimple_call_flags(call) & ECF_RETURNS_TWICE) && strcmp(name, "getcontext") != 0;
  if ((!switches && !lands) || gimple_call_must_tail_p(call))
    return nullptr;
  builder code(gimple_location(call));
  tree mark = code.variable(uint64_type_node);
  gcall *before =
      gimple_build_call(hook_declaration(switches ? hook::before_switch : hook::before_setjmp), 0);
  gimple_call_set_lhs(before, mark);
  code.add(before);
  code.add(copy_call(call));
  code.add(gimple_build_call(hook_declaration(switches ? hook::after_switch : hook::after_setjmp),
                             1, mark));
  return code.finish();
}

void mark_jumps() { replace_direct_calls(mark_jump); }
