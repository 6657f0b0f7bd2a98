/* The `instr:` lines on stderr. If the program has put another file there, which may hold its data,
   they go to the report instead. Safe in any hook. */
#ifndef INSTR_OS_MESSAGE_H
#define INSTR_OS_MESSAGE_H

#include "os/stderr.h"
#include "shared/base/sink.h"

/* Prints strings, up to a NULL, as one line. */
void warn(const char *const *parts);
#define WARN(...) warn((const char *const[]){__VA_ARGS__, NULL})

/* The same for figures that are missing, which the report always says too. */
void warn_of_loss(const char *const *parts);
#define WARN_OF_LOSS(...) warn_of_loss((const char *const[]){__VA_ARGS__, NULL})

/* A line for the report alone, where the program has done nothing wrong. */
void note_in_report(const char *text);

const char *error_text(int error_number);

struct message {
  long file;
  uint64_t signals;
  struct sink sink;
  char buffer[512];
};

/* Starts a message of several lines, and blocks signals. */
struct sink *message_begin(struct message *message, const char *const *parts);

/* With status 2. Call stderr_insist before the message that says why. */
_Noreturn void stop_program(void);

/* Returns `memory`, or stops the program if that is NULL. Only for the few
   pages without which a gate or a count could not run at all. */
void *required(void *memory);

#endif
