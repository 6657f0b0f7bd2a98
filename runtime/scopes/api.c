/* Scopes that are opened by name, in source. */
#include "scopes/scopes.h"

EXPORTED uint64_t __instr_scope_open(struct instr_metric *metric, const char *name,
                                     const void *frame) {
  if (!metric || !name)
    return 0;
  return scope_open(metric, name, (struct opening){frame, CALLED_FROM, time_calibrate});
}

EXPORTED void instr_scope_close(const struct instr_scope *scope) {
  if (scope->serial_)
    scope_close(scope->metric_, scope->serial_);
}
