/* Binds gates to the counters that name them, and decides each hit. */
#ifndef INSTR_CORE_GATES_H
#define INSTR_CORE_GATES_H

#include "abi/abi.h"
#include "common/record.h"
#include "common/table.h"
#include "core/index.h"

/* What an armed gate's state points to. Never changed or freed once in use. */
struct binding {
  const struct record *record;
  const struct return_rule *result; /* or NULL */
  size_t counter_count;
  struct counter *counters[];
};

struct gate {
  struct record record;
  struct abi_gate *abi;
  struct binding *binding; /* the last that it had */
};

/* The gate behind every INSTR_SHOULD_EXECUTE of one name. */
struct source_gate {
  struct index_item item;
  struct gate gate;
  struct abi_gate abi;
};

struct gate_list {
  bool stale;         /* there are new gates or rules */
  bool rules_changed; /* so gates that are already bound need another look */
  struct table gated_symbols;
  struct index source_gates;
};

/* counters.c: takes in the waiting rules, then binds. Needs the lock. Only a
   program with gates links it, so others call it through struct copy. */
__attribute__((visibility("hidden"))) void gates_update(void);

/* bind.c. Needs the lock. */
void gates_refresh(void);

/* hit.c. Both return ABI_VERDICT_ bits, and take no lock unless the hit is
   watched. A NULL `place` stands for the gate's own record. */
struct place {
  const char *function;
  const char *file;
  unsigned line;
};
unsigned gate_hit(const struct abi_gate *gate, const struct place *place);
/* The hook behind ABI_GATE. */
uint64_t gate_hook(struct abi_module *module, intptr_t tls_offset, const struct abi_gate *gate);

#endif
