#ifndef INSTR_TOOLS_TOP_POSITIVE_REAL_H
#define INSTR_TOOLS_TOP_POSITIVE_REAL_H

/* Reads an option's value, which may end with `unit`. Exits unless it is above zero. */
double positive_real(const char *option, const char *text, const char *unit);

#endif
