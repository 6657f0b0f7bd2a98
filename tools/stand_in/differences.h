/* How the good build's command for one step differs from the bad build's, and the commands that lie
   between the two. The search and the stand-ins both use this, so they agree on what a key means.
 */
#ifndef INSTR_TOOLS_STAND_IN_DIFFERENCES_H
#define INSTR_TOOLS_STAND_IN_DIFFERENCES_H

#include "workspace.h"

/* This is no flag of GCC's. With a level after it, it asks the stand-in to override any level that
   the source sets for itself. */
#define OVERRIDE_FLAG "--instr-override="

struct difference {
  enum {
    DIFFERS_IN_FLAG,
    DIFFERS_IN_COMPILER,
    DIFFERS_IN_OWN_LEVEL, /* a pragma or an attribute that the good command overrides */
    DIFFERS_IN_INPUT,     /* a file that each build writes in its own way */
  } kind;
  const char *key;        /* for a plan's `swap` */
  const char *bad, *good; /* as the user would type them; NULL where that build has none */
};

struct differences {
  struct difference *items;
  size_t count;
};

/* Unless the list has its key. */
void add_difference(struct differences *list, struct difference difference);

/* The step of the build that --good gave which stands for this one, or NULL. */
const struct step *recorded_step(const struct command *bad, const char *unit);
/* One GCC cannot link what another has compiled for LTO, so the good command then does without. */
bool fits_bad_link(const struct command *bad, const struct command *good);
/* The plan must have a baseline. The result is `bad` itself if the good build has no such step. */
struct command good_command(const struct command *bad, const char *unit, const struct plan *plan);

struct differences differences_between(const struct command *bad, const struct command *good);
/* What the plan makes of the bad build's command, before it adds its flags. */
struct command planned_command(const struct command *bad, const char *unit,
                               const struct plan *plan);

/* Whether a flag is -ffast-math, or one of its parts. */
bool is_fast_math(const char *flag);

#endif
