/* Which programs INSTR_PROGRAM and --program mean. This is the only matcher, for the runtime, the
   preloaded libraries and the command. */
#ifndef INSTR_SPEC_PROGRAMS_H
#define INSTR_SPEC_PROGRAMS_H

#include "shared/base/span.h"

enum program_match {
  PROGRAM_DIFFERS,
  PROGRAM_MATCHES_A_WORD, /* of an item that has spaces, which is no match */
  PROGRAM_LIST_IS_BAD,    /* no item matches, and `error` says what is wrong with one */
  PROGRAM_MATCHES,
};

/* `list` has patterns, separated by commas. Of a path in it, only the last part counts. */
enum program_match match_program(const char *list, const char *name, struct parse_error *error);

static inline bool lists_program(const char *list, const char *name) {
  return match_program(list, name, &(struct parse_error){0}) == PROGRAM_MATCHES;
}

/* Whether a file comes with the system, and so is not what the user is testing. */
bool is_system_path(const char *path);

#endif
