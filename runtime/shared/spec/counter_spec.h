/* Debug counters as users spell them: NAME:SKIP:COUNT or NAME=RANGES. This is
   the only parser, for the plugin, the runtime and the command. */
#ifndef INSTR_SPEC_COUNTER_SPEC_H
#define INSTR_SPEC_COUNTER_SPEC_H

#include "shared/spec/pattern.h"

#define COUNTER_SPEC_FORM "NAME:SKIP:COUNT or NAME=RANGES, such as fold:47:2 or fold=1:3-5:78-"
#define HIT_SPEC_FORM "NAME:HIT, such as fold:47"

/* The `last` of a range with an open end. */
#define HIT_UNLIMITED INT64_MAX

struct hit_range {
  int64_t first;
  int64_t last;
};

/* Reads FIRST-LAST, FIRST- or one number. */
bool hit_range_parse(struct hit_range *range, struct span text, struct parse_error *error);

/* What NAME{process:SELECTOR,KEY=FIRST..LAST} narrows a counter to. Any may be NULL. */
struct counter_scope {
  const char *process;
  const char *key;
  const char *first, *last; /* of its values */
};

/* Shorter values come first, so that natural numbers are in their usual order. */
int key_value_order(const char *left, const char *right);
bool scope_has_value(const struct counter_scope *scope, const char *value);
static inline bool is_narrowed(const struct counter_scope *scope) {
  return scope->process || scope->key;
}

/* Plain data, owned by the arena that it was parsed into. */
struct counter_spec {
  struct pattern name;
  struct counter_scope scope;
  const char *text;       /* the whole spec */
  const char *range_text; /* NULL when spelled with skip and count */
  int64_t skip;
  int64_t count;
  const struct hit_range *ranges; /* the hits that execute, in rising order */
  size_t range_count;
};

bool counter_spec_parse(struct counter_spec *spec, struct span text, struct arena *arena,
                        struct parse_error *error);

bool counter_spec_executes(const struct counter_spec *spec, int64_t hit);

/* Reads NAME:HIT as the counter that executes that hit alone. */
bool hit_spec_parse(struct counter_spec *spec, struct span text, struct arena *arena,
                    struct parse_error *error);

#endif
