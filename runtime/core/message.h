/* The `instr:` lines on stderr. Safe in any hook. */
#ifndef INSTR_CORE_MESSAGE_H
#define INSTR_CORE_MESSAGE_H

#include "common/sink.h"

/* Prints strings, up to a NULL, as one line. */
void warn(const char *const *parts);
#define WARN(...) warn((const char *const[]){__VA_ARGS__, NULL})

const char *error_text(int error_number);

/* Stops the program over a bad setting, with a caret under the fault. */
_Noreturn void refuse_setting(const char *variable, const char *value,
                              const struct parse_error *error, const char *form);

/* Returns `memory`, or stops the program if that is NULL. Only for the few
   pages without which a gate or a count could not run at all. */
void *required(void *memory);

#endif
