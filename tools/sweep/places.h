/* Where in the source a call or a fault is. */
#ifndef INSTR_TOOLS_SWEEP_PLACES_H
#define INSTR_TOOLS_SWEEP_PLACES_H

#include "shared/base/table.h"
#include "shared/spec/pattern.h"
#include "trial/experiment.h"

/* within.c: the user's own code, as --within names it. A zeroed one is all code. */

struct within {
  const char *typed; /* NULL without that option */
  struct within_item {
    struct pattern pattern;
    bool has_matched;
    bool matches_tails; /* of paths, since it has matched no path as a whole */
  } * items;
  size_t count;
  struct table answers;
  struct table modules; /* that have such code, by the addresses of their names */
  struct arena arena;
};

/* Exits if a pattern is bad. */
void within_add(struct within *within, const char *patterns);
/* Call it with each clean run, before asking about that run's stacks. */
void within_learn(struct within *within, const struct trace *trace);
bool is_within(struct within *within, const struct frame *frame);
bool has_frame_within(struct within *within, struct raw_stack *stack);

/* places.c */

/* A text that names places. Those in a lasting one do not depend on line numbers or on folders. */
struct place_text {
  FILE *out;
  bool is_lasting;
};

void write_place_of_frame(struct place_text *text, const struct frame *frame);
void write_place_of_program(struct place_text *text, const char *path);
/* `site` may be NULL. */
void write_place_of_site(struct place_text *text, const struct site *site);

/* What calls with one stack have in common. Its keys are the same in any folder and any program. */
enum { DEPTHS = FRAMES_THAT_TELL_APART };
struct call_place {
  /* Of the site, then of that and its caller, and so on. The last is of the whole stack. */
  uint64_t keys[DEPTHS + 1];
  uint64_t site_id; /* a hash of a lasting text */
  size_t entry;     /* the place in the raw stack under which all calls are the user's code's */
  const char *file; /* of the site; or empty */
};

/* It lasts until exit. */
const struct call_place *place_of_call(struct within *within, const struct traced_process *process,
                                       struct raw_stack *stack);
/* The folder that holds most of these files, and that paths in reports start from. */
const char *choose_project(struct words files, struct arena *arena);

#endif
