// Tells the user what a function gets: the notes of `explain`, and the errors for what
// was asked for by name and cannot be done. Each is given once.
#ifndef INSTR_PLUGIN_EXPLAIN_H
#define INSTR_PLUGIN_EXPLAIN_H

#include "select.h"

void explain_choices(tree function);
bool is_first_time(const std::string &subject);

#endif
