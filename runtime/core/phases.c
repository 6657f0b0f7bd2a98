/* <instr/phases.h> */
#include "common/record.h"
#include "core/events.h"
#include "core/message.h"
#include "core/process.h"
#include "core/scopes.h"
#include "core/statistics.h"
#include "core/system.h"

#include <errno.h>
#include <instr/phases.h>

/* Other threads add to their slots without a lock, so those cannot be zeroed. The
   totals so far go into a baseline, which readers subtract. */
static void take_baseline(struct module *module) {
  size_t slot_count = module->blocks.slot_count;
  bool is_new = !module->baseline;
  if (is_new)
    module->baseline =
        required(chunk_create(CHUNK_BASELINE, module->blocks.module, slot_count * ABI_SLOT_SIZE));
  for (size_t slot = 0; slot < slot_count; slot++) {
    uint64_t total = 0;
    for (const struct chunk *block = module->blocks.newest; block; block = block->older)
      total += block->payload[slot];
    atomic_store_explicit(&module->baseline->payload[slot], total, memory_order_release);
  }
  if (is_new)
    chunk_publish(module->baseline);
}

/* A maximum has no baseline. A racing thread can only put back a run that it is in. */
static void forget_longest_runs(const struct module *module) {
  const struct module_payload *payload = (const void *)(module->description + 1);
  const char *records = module_records(module->description).begin;
  for (size_t i = 0; i < payload->use_count; i++)
    if (records[payload->uses[i].record] == RECORD_LOOP)
      for (struct chunk *block = module->blocks.newest; block; block = block->older)
        block->payload[payload->uses[i].slot + ABI_LOOP_MAX] = 0;
}

static void reset_tally(struct entry *entry) {
  if (entry->kind != ENTRY_COUNTER)
    return;
  uint64_t hits = atomic_exchange(&entry->values[COUNTER_EXECUTED], 0);
  hits += atomic_exchange(&entry->values[COUNTER_SKIPPED], 0);
  entry->values[COUNTER_FIRST_HIT] += hits;
}

EXPORTED void instr_reset(void) {
  events_enter();
  for (struct module *module = process->modules.first; module; module = module->next) {
    take_baseline(module);
    forget_longest_runs(module);
  }
  ledger_for_each(reset_tally);
  statistics_reset();
  events_reset();
  process->store.phase_started = monotonic_microseconds();
  scopes_prepare_reset();
  process->store.header->resets++;
  process->store.header->elapsed = 0;
  events_leave();
  scopes_update_this_thread();
}

static int write_snapshot(const char *name) {
  char buffer[FILE_NAME_SIZE];
  struct sink stem = sink_into(buffer, sizeof buffer);
  write_name_part(&stem, name);
  sink_text(&stem, "-");
  sink_signed(&stem, process->pid);
  write_measures();
  return write_reports("snapshots", sink_string(&stem), REPORT_TEXT | REPORT_JSON);
}

EXPORTED int instr_snapshot(const char *name) {
  runtime_start();
  scopes_update_this_thread();
  runtime_enter();
  int error = !name || !*name ? EINVAL : !process->store.stem ? ENOENT : write_snapshot(name);
  runtime_leave();
  if (error)
    errno = error;
  return error ? -1 : 0;
}
