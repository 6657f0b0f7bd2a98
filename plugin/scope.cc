// Time, memory and statev contexts around a function.
//
//     T f() { BODY }      T f() { s = enter(&site, frame); try { BODY } finally { leave(s); } }
//
// Before lowering, one try/finally covers every return and exception. A longjmp
// passes it by, which is what jumps.cc is for.
#include "transforms.h"

#include "assembly.h"
#include "builder.h"
#include "hooks.h"
#include "names.h"
#include "unit.h"

static void wrap_body(builder &code, gcall *enter, hook leave) {
  tree serial = code.variable(uint64_type_node);
  gimple_call_set_lhs(enter, serial);
  code.add(enter);
  gcall *cleanup = gimple_build_call(hook_declaration(leave), 1, serial);
  gimple_set_location(cleanup, cfun->function_end_locus);
  code.add(gimple_build_try(take_body(), cleanup, GIMPLE_TRY_FINALLY));
  add_at_entry(code.finish());
}

static void add_measured_scope(hook enter, hook leave) {
  record_reference site = add_scope_record(current_function_decl);
  builder code(DECL_SOURCE_LOCATION(current_function_decl));
  tree address = code.variable(ptr_type_node);
  code.add(build_asm(site.definition + address_template(site.label), {{"=r", address}}));
  // After inlining this is the enclosing function's frame, as it should be.
  tree frame = code.variable(ptr_type_node);
  gcall *find_frame = gimple_build_call(frame_address_builtin(), 0);
  gimple_call_set_lhs(find_frame, frame);
  gimple_call_set_nothrow(find_frame, true);
  code.add(find_frame);
  wrap_body(code, gimple_build_call(hook_declaration(enter), 2, address, frame), leave);
}

void add_time_scope() { add_measured_scope(hook::time_enter, hook::time_leave); }
void add_memory_scope() { add_measured_scope(hook::memory_enter, hook::memory_leave); }

void add_context() {
  const std::string &name = names_of(current_function_decl).name;
  builder code(DECL_SOURCE_LOCATION(current_function_decl));
  tree text = build_string_literal(name.size() + 1, name.c_str());
  wrap_body(code, gimple_build_call(hook_declaration(hook::context_enter), 1, text),
            hook::context_leave);
}
