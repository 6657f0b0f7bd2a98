/* <instr/phases.h> */
#include "os/clock.h"
#include "os/system.h"
#include "process/module.h"
#include "process/own_report.h"
#include "shared/rows/paged_counts.h"
#include "shared/rows/snapshot.h"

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
      total += value_of_slot(block, slot);
    atomic_store_explicit(&module->baseline->payload[slot], total, memory_order_release);
  }
  if (is_new)
    chunk_publish(module->baseline);
}

/* A baseline cannot be subtracted from a maximum, so those slots are zeroed. A thread that
   races with this can only put back a figure from the work that it is in. */
static void clear_maxima(struct module *module) {
  const struct module_names *names = names_of(module);
  for (size_t i = 0; i < names->use_count; i++) {
    const struct row_kind *kind = kind_of_record(names->records.begin[names->uses[i].record]);
    for (size_t slot = 0; kind && slot < kind->slots.count; slot++)
      if (is_maximum_slot(kind, slot))
        for (struct chunk *block = module->blocks.newest; block; block = block->older)
          if (value_of_slot(block, names->uses[i].slot + slot))
            block->payload[names->uses[i].slot + slot] = 0;
  }
}

EXPORTED void instr_reset(void) {
  runtime_start();
  TELL_FEATURES(reset)
  runtime_enter();
  for (struct module *module = process->modules; module; module = module->next) {
    take_baseline(module);
    clear_maxima(module);
  }
  targets_reset();
  store->phase_started = microseconds_now(CLOCK_MONOTONIC);
  store->header->resets++;
  store->header->elapsed = 0;
  TELL_FEATURES(after_reset)
  runtime_leave();
  TELL_FEATURES(update_thread)
}

static int write_snapshot(const char *name) {
  char buffer[FILE_NAME_SIZE];
  struct sink stem = sink_into(buffer, sizeof buffer);
  write_name_part(&stem, name);
  sink_text(&stem, "-");
  sink_signed(&stem, process->pid);
  return write_reports("snapshots", sink_string(&stem), REPORT_TEXT | REPORT_JSON);
}

EXPORTED int instr_snapshot(const char *name) {
  runtime_start();
  TELL_FEATURES(update_thread)
  runtime_enter();
  int error = !name || !*name ? EINVAL : !store->stem ? ENOENT : write_snapshot(name);
  runtime_leave();
  if (error)
    errno = error;
  return error ? -1 : 0;
}
