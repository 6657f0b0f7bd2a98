// What scope.cc shares with the other files that open and close scopes.
#ifndef INSTR_PLUGIN_MEASURES_SCOPE_H
#define INSTR_PLUGIN_MEASURES_SCOPE_H

#include "emit/hooks.h"
#include "emit/unit.h"
#include "gcc/builder.h"

// An assembler comment that starts the asm which gives a scope's address. Its label follows.
#define SCOPE_ADDRESS_NOTE "# instr scope "

// The statements that give the two operands of a scope's opening.
gasm *find_site(const record_reference &site, tree address);
gcall *find_frame(tree frame);
record_reference site_found_by(gimple *statement);

// Puts `code` before the current function's body, and a statement from `leave` on every way out.
void wrap_body(builder &code, const std::function<gimple *()> &leave);
// The same, where `code` ends with `enter`, and `leave` takes what that returned.
void wrap_body(builder &code, gcall *enter, hook leave);
// The same, for hooks that take a site and the frame.
void wrap_in_scope(builder &code, const record_reference &site, hook enter, hook leave);
// Why that cannot be done, or nullptr.
const char *why_no_scope(tree function);

#endif
