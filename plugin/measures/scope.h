// What scope.cc shares with key.cc.
#ifndef INSTR_PLUGIN_MEASURES_SCOPE_H
#define INSTR_PLUGIN_MEASURES_SCOPE_H

#include "emit/hooks.h"
#include "gcc/builder.h"

// An assembler comment that starts the asm which gives a scope's address.
#define SCOPE_ADDRESS_NOTE "# instr scope\n"

// Puts `code`, then `enter`, before the current function's body, and `leave` on every way out.
void wrap_body(builder &code, gcall *enter, hook leave);
// Why that cannot be done, or nullptr.
const char *why_no_scope(tree function);

#endif
