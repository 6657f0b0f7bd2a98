/* The `instr:` lines on stderr. Safe in any hook. */
#ifndef INSTR_CORE_MESSAGE_H
#define INSTR_CORE_MESSAGE_H

#include "common/sink.h"

/* Prints strings, up to a NULL, as one line. */
void warn(const char *const *parts);
#define WARN(...) warn((const char *const[]){__VA_ARGS__, NULL})

const char *error_text(int error_number);

struct message {
  long file;
  uint64_t signals;
  struct sink sink;
  char buffer[512];
};

/* Starts a message of several lines, and blocks signals. */
struct sink *message_begin(struct message *message, const char *const *parts);

/* With status 2. */
_Noreturn void stop_program(void);

/* Returns `memory`, or stops the program if that is NULL. Only for the few
   pages without which a gate or a count could not run at all. */
void *required(void *memory);

#endif
