// Decides what each function gets. Every "no" carries its reason.
#ifndef INSTR_PLUGIN_SELECT_H
#define INSTR_PLUGIN_SELECT_H

#include "options.h"

struct gate_choice {
  match asked = match::none;
  const char *why_not = nullptr;
  bool wanted() const { return asked != match::none && !why_not; }
};

struct function_plan {
  const char *why_not_counted = nullptr;
  const char *why_inexact = nullptr;
  gate_choice gate;
  bool time = false;
  bool memory = false;
  bool loops = false;
  bool context = false;
  // These are set only if that was asked for.
  const char *why_no_scopes = nullptr;
  const char *why_no_loops = nullptr;
  bool scope_asked_by_name = false;
};

function_plan plan_function(tree function);

// Why nothing at all may be added to the function, or nullptr.
const char *why_untouchable(tree function);

// The weakest match that may gate a call made by `caller`, or match::none if no
// call there may be gated.
match weakest_call_match(tree caller);
gate_choice plan_calls_to(tree callee);

// Whether the options could ask to gate calls to a function of this name.
bool may_gate_calls_to(const char *name);
// A later declaration in the user's file hides where the first one was.
void note_declaration(tree function);

void register_attributes();

#endif
