// Time, memory and statev contexts around a function.
//
//     T f() { BODY }      T f() { s = enter(&site, frame);
//                                 try { BODY } on exception { leave(s); }
//                                 leave(s); }
//
// A return in BODY becomes a jump to `leave(s); return`. GCC could do that from one try/finally,
// but may then send all ways out through one switch, and warn of a missing return. A longjmp
// passes everything by, which is what jumps.cc is for.
#include "measures/scope.h"

#include "emit/assembly.h"
#include "transforms.h"
#include "gcc/names.h"
#include "gcc/tail_calls.h"
#include "select.h"
#include "measures/timer.h"

// A function's returns nearly always have the same operand, and then share a way out.
struct way_out {
  tree label;
  greturn *statement;
};

static tree redirect_if_return(gimple_stmt_iterator *at, bool *handled, walk_stmt_info *walk) {
  auto &ways = *static_cast<std::vector<way_out> *>(walk->info);
  greturn *statement = dyn_cast<greturn *>(gsi_stmt(*at));
  if (!statement)
    return NULL_TREE;
  auto way = std::find_if(ways.begin(), ways.end(), [statement](const way_out &known) {
    return gimple_return_retval(known.statement) == gimple_return_retval(statement);
  });
  if (way == ways.end())
    way = ways.insert(way, {create_artificial_label(cfun->function_end_locus),
                            as_a<greturn *>(gimple_copy(statement))});
  else
    gimple_set_location(way->statement, cfun->function_end_locus);
  ggoto *jump = gimple_build_goto(way->label);
  gimple_set_location(jump, gimple_location(statement));
  gsi_set_stmt(at, jump);
  *handled = true;
  return NULL_TREE;
}

static bool has_scopes;

void wrap_body(builder &code, const std::function<gimple *()> &leave) {
  has_scopes = true;
  auto call_leave = [&] {
    gimple *statement = leave();
    place_statement(statement, cfun->function_end_locus);
    return statement;
  };
  gimple_seq body = take_body();
  std::vector<way_out> ways;
  walk_statements(&body, redirect_if_return, &ways);

  // The usual ways out need some statement, and GCC copies a clobber to each at any level.
  tree unused = code.variable(uint64_type_node);
  gimple *nothing = gimple_build_assign(unused, build_clobber(uint64_type_node));
  code.add(gimple_build_try(body, gimple_build_eh_else(nothing, call_leave()), GIMPLE_TRY_FINALLY));
  tree end = gimple_seq_may_fallthru(body) ? code.label() : NULL_TREE;
  if (end)
    code.add(gimple_build_goto(end));
  for (const way_out &way : ways) {
    code.add(gimple_build_label(way.label));
    code.add(call_leave());
    code.add(way.statement);
  }
  if (end) {
    code.add(gimple_build_label(end));
    code.add(call_leave());
  }
  add_at_entry(code.finish());
}

void wrap_body(builder &code, gcall *enter, hook leave) {
  tree serial = code.variable(uint64_type_node);
  gimple_call_set_lhs(enter, serial);
  code.add(enter);
  wrap_body(code, [=] { return gimple_build_call(hook_declaration(leave), 1, serial); });
}

// A scope may be a C++ function's only cleanup, and its program may not link libstdc++. libgcc's
// routine runs cleanups just as well, and LTO chooses it too.
void choose_personality() {
  if (has_scopes && lang_GNU_CXX() && !DECL_FUNCTION_PERSONALITY(current_function_decl) &&
      function_needs_eh_personality(cfun) == eh_personality_any)
    DECL_FUNCTION_PERSONALITY(current_function_decl) = build_personality_function("gcc");
}

gasm *find_site(const record_reference &site, tree address) {
  return build_asm(SCOPE_ADDRESS_NOTE + site.label + "\n" + site.definition +
                       address_template(site.label),
                   {{"=r", address}});
}

record_reference site_found_by(gimple *statement) {
  return reference_in(statement, SCOPE_ADDRESS_NOTE, address_template);
}

// After inlining this is the enclosing function's frame, as it should be.
gcall *find_frame(tree frame) {
  gcall *call = gimple_build_call(frame_address_builtin(), 0);
  gimple_call_set_lhs(call, frame);
  gimple_call_set_nothrow(call, true);
  return call;
}

void wrap_in_scope(builder &code, const record_reference &site, hook enter, hook leave) {
  tree address = code.variable(ptr_type_node);
  code.add(find_site(site, address));
  tree frame = code.variable(ptr_type_node);
  code.add(find_frame(frame));
  wrap_body(code, gimple_build_call(hook_declaration(enter), 2, address, frame), leave);
}

static void add_memory_scope() {
  builder code(location_of(current_function_decl));
  wrap_in_scope(code, add_scope_record(current_function_decl), hook::memory_enter,
                hook::memory_leave);
}

static void add_context() {
  const std::string &name = names_of(current_function_decl).name;
  builder code(location_of(current_function_decl));
  tree text = build_string_literal(name.size() + 1, name.c_str());
  wrap_body(code, gimple_build_call(hook_declaration(hook::context_enter), 1, text),
            hook::context_leave);
}

const char *why_no_scope(tree function) {
  return has_musttail_call(function)
             ? "it has a musttail call, after which nothing could close a scope"
             : nullptr;
}

struct scope_measure : measure {
  explicit scope_measure(const char *with) : measure(with, "no time, memory or context") {}

  const char *why_not(tree function) const override { return why_no_scope(function); }

  void report(tree function, const choice &made) const override {
    if (made.asked == match::exact && made.why_not && !options.explain)
      inform(location_of(function), "instr: %qs gets %s", names_of(function).name.c_str(),
             describe(function, made).c_str());
  }
};

static struct : scope_measure {
  using scope_measure::scope_measure;
  void add() const override { add_timer(); }
  const char *attribute() const override { return "instr_time"; }
} time_scopes("timed");
measure &time_measure = time_scopes;

static struct : scope_measure {
  using scope_measure::scope_measure;
  void add() const override { add_memory_scope(); }
  // A scope takes in what its callees allocate, wherever they are.
  void prepare(bool) const override {
    if (!patterns.empty() && !why_untouchable(current_function_decl))
      measure_allocations();
  }
} memory_scopes("memory measured");
measure &memory_measure = memory_scopes;

static struct : scope_measure {
  using scope_measure::scope_measure;
  void add() const override { add_context(); }
} contexts("a context");
measure &context_measure = contexts;
