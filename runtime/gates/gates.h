/* Debug counters, and the gates that obey them. Unless it says otherwise, everything here needs
   the lock, and program calls ignored (process/module.h). */
#ifndef INSTR_GATES_GATES_H
#define INSTR_GATES_GATES_H

#include "os/index.h"
#include "process/module.h"
#include "shared/base/record.h"
#include "shared/base/table.h"
#include "shared/spec/call_failures.h"
#include "shared/spec/counter_spec.h"
#include "shared/spec/return_spec.h"
#include "trial/tracer.h"

enum { GATES_FEATURE = 0 };

/* Where a rule came from. A later origin takes precedence. */
enum origin {
  ORIGIN_IMPLIED, /* by INSTR_BREAK or INSTR_WATCH, only to number the hits; or
                     INSTR_CALL_FAILURES, for the calls that have no other value */
  ORIGIN_COMPILED,
  ORIGIN_PROGRAM,
  ORIGIN_ENVIRONMENT
};

/* One spec that a counter has had, and what happened under it. */
struct counter_config {
  struct counter_spec spec;
  struct entry *tally;
};

/* Some of a counter's hits, perhaps only in some processes, or for some values of its key. */
struct hit_rule {
  struct hit_rule *next;
  struct counter_spec hits;
  struct selection processes;
  bool stops; /* for an action: or else it notes the place */
};

/* The hits within one value of a counter's key, which is its name. */
struct sequence {
  struct index_item item;
  _Atomic int64_t next_hit;
  _Atomic(char *) thread; /* that had the last */
  struct entry *tally;    /* or NULL */
};

struct numbered_hit {
  const char *value; /* of the key; empty for none */
  int64_t number;
};

struct counter {
  struct counter *next;
  struct pattern name;
  enum origin origin;
  bool matched; /* some gate has had its name */
  struct counter_config *next_config;
  _Atomic(struct counter_config *) config; /* NULL until counters_apply_configs */
  /* The next five come from the environment, and so are settled before any hit. */
  struct hit_rule *actions;
  bool is_narrowed;                      /* to some processes, or some values of its key */
  struct hit_rule *narrowed;             /* newest first. The first that applies is obeyed. */
  const struct counter_spec *unnarrowed; /* or else this; NULL executes all */
  const char *key;                       /* or NULL */
  atomic_bool has_met_key;
  struct index sequences;
  /* In private memory, so that a forked child goes on by itself. */
  _Atomic int64_t next_hit;
};

struct return_rule {
  struct return_rule *next;
  struct return_spec spec;
  enum origin origin;
  bool tried; /* against the gates, which happens only if there is a counter */
  bool matched;
  bool misfit_reported;
};

/* What an armed gate's state points to. Never changed or freed once in use. */
struct binding {
  struct gate *gate;
  const struct return_rule *result;   /* or NULL */
  const struct call_failure *failure; /* if a skipped call is to have its effects too; or NULL */
  size_t counter_count;
  struct counter *counters[];
};

struct gate {
  struct record record;
  struct abi_gate *abi;
  struct binding *binding; /* the last that it had */
  _Atomic(struct note_record *) census_note;
};

/* The gate behind every INSTR_SHOULD_EXECUTE of one name. */
struct source_gate {
  struct index_item item;
  struct gate gate;
  struct abi_gate abi;
};

/* A module's feature_data. */
struct module_gates {
  bool has_unread_settings;
  bool is_new; /* it has been loaded since the last binding */
  size_t count;
  struct gate gates[];
};

struct gates {
  _Atomic(struct counter *) counters; /* sorted by name */
  struct return_rule *returns;        /* newest first */
  bool rules_changed;                 /* so gates that are already bound need another look */
  struct table gated_symbols;
  struct index source_gates;
  struct index_item *newest_bound; /* of those */
  size_t counter_count;
  struct binding *draft; /* with room for them all */
  size_t draft_capacity;
  const struct counter *traced; /* by INSTR_TRACED, or NULL */
  struct tracer *tracer;        /* NULL unless there is that, or a rule that names a process */
  bool notes_details;           /* INSTR_DETAILS */
  bool takes_census;            /* so every gate is armed, even one that no counter names */
};

extern HIDDEN struct gates *gates;

/* counters.c. Each takes one item of a list. `selector` is the process that the item is for, if it
   names none itself, or NULL. */
bool counters_add(struct span text, enum origin origin, const char *selector,
                  struct parse_error *error);
bool counters_add_return(struct span text, enum origin origin, struct parse_error *error);
bool counters_add_action(struct span text, bool stops, const char *selector,
                         struct parse_error *error);
/* Records the hits of the counter with this name. */
bool counters_trace(struct span name, struct parse_error *error);
/* Puts the specs added since the last call into force. */
void counters_apply_configs(void);

/* variables.c: INSTR_COUNTER and its kin. A bad one stops the program. */
void read_gate_variables(void);

/* bind.c: gives each gate the counters and the return value that name it. */
void bind_gates(void);

/* Empty for a gate in source. */
static inline const char *signature_of(const struct abi_gate *gate) {
  return gate->signature ? follow(&gate->signature) : "";
}

/* sequences.c. Numbering takes the lock only for a new value. */
enum { CONTEXT_VALUE_SIZE = 256 };
void copy_context_value(char copy[CONTEXT_VALUE_SIZE], struct span value);
int64_t number_in_sequence(struct counter *counter, const char **value);
void sequences_start_child(struct counter *counter);

/* hit.c. Both return ABI_VERDICT_ bits, and take no lock unless the hit is
   watched. A NULL `place` stands for the gate's own record. `caller` is the hook's return address.
 */
struct place {
  const char *function;
  const char *file;
  unsigned line;
};
unsigned gate_hit(struct abi_gate *gate, const struct place *place, const void *caller);
/* The hook behind ABI_GATE. */
uint64_t gate_hook(struct abi_module *module, intptr_t unused, char *tagged_gate,
                   uint64_t argument);

/* details.c. After note_details, the other two carry out abi.h's exchange of arguments, without the
   lock. They return what the stub should. The arguments are noted if `hit` has a value, and they
   serve the failure of `failing`, which may be NULL. */
void note_details(struct numbered_hit hit, const struct abi_gate *gate, struct place place,
                  const char *caller);
unsigned ask_for_arguments(struct abi_gate *gate, struct numbered_hit hit,
                           const struct binding *failing, unsigned verdict);
unsigned take_argument(struct abi_gate *gate, uint64_t bits);

/* effects.c. It calls libc, and needs no lock. */
enum { ARGUMENTS_OF_FAILURE = 5 };
void fail_as_libc_does(const struct call_failure *failure, const uint64_t *arguments);

#endif
