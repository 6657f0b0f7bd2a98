/* Refuses the extended regular expressions that would take seconds or gigabytes. */
#ifndef INSTR_SPEC_REGEX_LIMITS_H
#define INSTR_SPEC_REGEX_LIMITS_H

/* Returns a sentence that states the limit which the expression passes, or NULL. Faults of syntax
   are left to the caller. */
const char *regex_excess(const char *expression);

/* What follows the bracket expression at `open`, or NULL if it is not closed. `negators` are the
   characters that may negate it. */
const char *end_of_brackets(const char *open, const char *negators);

#endif
