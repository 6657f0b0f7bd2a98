/* <instr/counters.h> */
#include "os/print.h"
#include "gates/gates.h"
#include "os/system.h"
#include "shared/render/columns.h"

#include <instr/counters.h>
#include <string.h>

static struct source_gate *add_source_gate(const char *name) {
  struct source_gate *source = index_make_item(name, sizeof *source);
  const char **fields = source->gate.record.fields;
  const char *empty = permanent_allocate(1);
  for (int i = 0; i < RECORD_FIELD_COUNT; i++)
    fields[i] = empty;
  fields[RECORD_TAG] = ARENA_JOIN(permanent_arena(), (char[]){RECORD_GATE, '\0'});
  fields[RECORD_NAME] = fields[RECORD_SYMBOL] = source->item.name;
  source->abi.state = ABI_GATE_UNBOUND;
  source->gate.abi = &source->abi;
  index_add(&gates->source_gates, &source->item);
  process->unsettled = true;
  return source;
}

static struct source_gate *bound_source_gate(const char *name) {
  struct source_gate *source = index_find(&gates->source_gates, name);
  if (source && __atomic_load_n(&source->abi.state, __ATOMIC_ACQUIRE) != ABI_GATE_UNBOUND)
    return source;
  runtime_enter();
  source = index_find(&gates->source_gates, name);
  source = source ? source : add_source_gate(name);
  runtime_leave();
  return source;
}

EXPORTED int __instr_should_execute(const char *name, const char *function, const char *file,
                                    int line) {
  runtime_start();
  if (!gates->counters)
    return true;
  struct place place = {function, file, (unsigned)line};
  unsigned verdict = gate_hit(&bound_source_gate(name)->abi, &place, __builtin_return_address(0));
  if (verdict & ABI_VERDICT_BREAK)
    breakpoint();
  return !(verdict & ABI_VERDICT_SKIP);
}

EXPORTED void instr_counter_add(const char *name, int64_t skip, int64_t count) {
  char buffer[64];
  struct sink numbers = sink_into(buffer, sizeof buffer);
  sink_text(&numbers, ":");
  sink_signed(&numbers, skip);
  sink_text(&numbers, ":");
  sink_signed(&numbers, count);
  runtime_enter();
  ignore_program_calls();
  struct arena scratch = {0};
  struct parse_error error;
  if (!counters_add(span_of(ARENA_JOIN(&scratch, name, sink_string(&numbers))), ORIGIN_PROGRAM,
                    NULL, &error))
    WARN("instr_counter_add ignores '", name, "': ", error.message);
  arena_free(&scratch);
  notice_program_calls();
  runtime_leave();
}

/* Counters are never removed, so this needs no lock. */
static struct counter *counter_named(const char *name) {
  runtime_start();
  struct counter *counter = gates->counters;
  while (counter && !span_is(span_trim(span_of(name)), counter->name.text))
    counter = counter->next;
  return counter;
}

EXPORTED void instr_counter_restart(const char *name) {
  struct counter *counter = counter_named(name);
  if (counter)
    counter->next_hit = 0;
}

EXPORTED int64_t instr_counter_hits(const char *name) {
  const struct counter *counter = counter_named(name);
  return counter ? counter->next_hit : 0;
}

struct listed_counter {
  const struct counter_spec *spec;
  int64_t hits;
};

static void fill_counters(struct columns *columns, const void *context) {
  cell_headings(columns, "counter hits skip count ranges");
  for (const struct listed_counter *row = context; row->spec; row++) {
    cell_text(columns, row->spec->name.text);
    cell_signed(columns, row->hits);
    if (row->spec->range_text) {
      cell_text(columns, "-");
      cell_text(columns, "-");
    } else {
      cell_signed(columns, row->spec->skip);
      cell_signed(columns, row->spec->count);
    }
    cell_text(columns, row->spec->range_text ? row->spec->range_text : "-");
  }
}

EXPORTED void instr_counters_print(FILE *file) {
  struct printer printer;
  struct sink *sink = printer_open(&printer, file);
  runtime_enter();
  size_t count = 0;
  for (struct counter *counter = gates->counters; counter; counter = counter->next)
    count++;
  struct listed_counter *rows = arena_allocate(&printer.scratch, (count + 1) * sizeof *rows);
  count = 0;
  for (struct counter *counter = gates->counters; rows && counter; counter = counter->next)
    if (counter->config)
      rows[count++] = (struct listed_counter){&counter->config->spec, counter->next_hit};
  runtime_leave();
  if (rows)
    write_columns(sink, "<>>><", fill_counters, rows);
  printer_close(&printer);
}
