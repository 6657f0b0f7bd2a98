/* What a watched hit was, in one run. */
#ifndef INSTR_TOOLS_BISECT_CALL_H
#define INSTR_TOOLS_BISECT_CALL_H

#include "hit_space.h"
#include "trial/experiment.h"

/* An argument or a context. */
struct fact {
  bool is_context;
  const char *name;
  const char *text;
  bool is_address;
  bool varies; /* between runs in which the call should be the same */
};

struct call {
  size_t processes; /* how many had the hit. With none, the rest is blank. */
  struct site site;
  const char *signature; /* abi/abi.h */
  struct fact *facts;
  size_t fact_count;
  struct words command;
  struct stack stack;
  int64_t sequence_hits; /* in that whole run */
  bool is_shared;        /* several threads had hits in its sequence */
};

/* All of it is in the arena, or lasts until exit. */
struct call find_call(const struct hit_space *space, int64_t decision, const struct snapshot *run,
                      const struct trace *trace, struct arena *arena);

bool is_same_site(const struct call *a, const struct call *b);
/* Whether nothing tells the two apart. Addresses do not, nor what varies in `known`. */
bool looks_the_same(const struct call *known, const struct call *other);
/* Marks the facts that `again` shows to vary. Returns whether it does not look the same. */
bool note_what_varies(struct call *known, const struct call *again);

/* Three parts, each on indented lines: the call and its process, its contexts, and its stack. */
void write_call(struct sink *sink, const struct call *call);
/* Its "function", "command", "arguments", "contexts" and "stack". */
void json_call(struct json *object, const struct call *call);

#endif
