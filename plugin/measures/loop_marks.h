// Loops are gone by the time a function is GIMPLE, and its name is not safe to work
// out any sooner. So the front end's loops get marks, which are later replaced or dropped:
//
//     while (c) BODY      ENTRY; while (c) { TRIP; BODY } END;
#ifndef INSTR_PLUGIN_MEASURES_LOOP_MARKS_H
#define INSTR_PLUGIN_MEASURES_LOOP_MARKS_H

#include "gcc/gcc.h"

enum mark_kind { LOOP_ENTRY, LOOP_TRIP, LOOP_END };

struct loop_mark {
  mark_kind kind;
  location_t location; // of the loop
  bool is_guessed;     // a trip that follows what may, or may not, be the loop's own test
};

// Takes a function that has just been parsed.
void mark_loops(tree function);
bool read_mark(gimple *statement, loop_mark &mark);

#endif
