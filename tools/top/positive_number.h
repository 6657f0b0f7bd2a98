#ifndef INSTR_TOOLS_TOP_POSITIVE_NUMBER_H
#define INSTR_TOOLS_TOP_POSITIVE_NUMBER_H

/* Reads an option's value, which may end with `unit`. Exits unless it is above zero. */
double positive_number(const char *option, const char *text, const char *unit);

#endif
