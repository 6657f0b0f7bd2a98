/* The names that a pattern which matched nothing may have been meant for. */
#ifndef INSTR_SPEC_NEAR_NAMES_H
#define INSTR_SPEC_NEAR_NAMES_H

#include "shared/base/sink.h"
#include "shared/spec/pattern.h"

enum { MOST_NEAR_NAMES = 3, FAR_NAME = 100 };
/* What the plugin adds to the distance of a function in a system header. */
enum { IN_SYSTEM_HEADER = 10 };

struct near_name {
  const char *name;
  unsigned distance;
};

/* The nearest so far, best first. It starts zeroed, and does not copy the names. */
struct near_names {
  size_t count;
  struct near_name best[MOST_NEAR_NAMES];
};

/* Zero if the pattern lacks only the name's namespaces or folders. It rises with each slip of the
   keyboard, and is FAR_NAME for a name that is not worth offering. */
unsigned name_distance(const struct pattern *pattern, const char *name);
/* Keeps the name if it is among the nearest. The order of the calls makes no difference. */
void near_names_add(struct near_names *near, const char *name, unsigned distance);
/* Writes "; did you mean a, b or c?", or nothing if there are none. */
void write_near_names(struct sink *sink, const struct near_names *near);

#endif
