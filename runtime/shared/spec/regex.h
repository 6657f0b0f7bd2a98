/* POSIX extended regular expressions over bytes, with GNU's escapes. libc's own allocate, so a
   hook could not use them. These take only stack. */
#ifndef INSTR_SPEC_REGEX_H
#define INSTR_SPEC_REGEX_H

#include <stdbool.h>

/* A sentence that says what is wrong with the expression, or NULL. An expression is also refused
   if it would take too much stack, or could be slow on a text of a few hundred bytes. */
const char *regex_problem(const char *expression);

/* Whether a valid expression matches all of the text, or else any part of it. */
bool regex_matches(const char *expression, const char *text, bool whole);

#endif
