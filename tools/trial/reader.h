/* What trace.c and processes.c share while they read one journal. */
#ifndef INSTR_TOOLS_TRIAL_READER_H
#define INSTR_TOOLS_TRIAL_READER_H

#include "shared/base/table.h"
#include "trace.h"

struct launch {
  struct unseen_launch shown;
  bool has_arrived;
  uint64_t birth;
  struct traced_process *launcher;
  bool is_from_thread;
  struct launch *earlier_shell; /* that has not arrived either */
};

struct reader {
  struct trace *trace;
  struct span journal;
  void **objects; /* what each record has become, by its id */
  struct table pids;
  struct launch *shells; /* that system and popen have started, under pids that libc hides */
  struct launch **launches;
  size_t launch_count;
  struct arena scratch;
};

static inline const void *record_at(const struct reader *reader, record_id id) {
  return reader->journal.begin + (size_t)id * RECORD_ALIGNMENT;
}

/* NULL unless a record of this kind has been read there. */
static inline void *object_at(const struct reader *reader, record_id id, enum journal_kind kind) {
  bool is_read = id < span_length(reader->journal) / RECORD_ALIGNMENT && reader->objects[id];
  return is_read && ((const struct record_head *)record_at(reader, id))->kind == kind
             ? reader->objects[id]
             : NULL;
}

static inline const char *take_string(struct reader *reader, struct span *bytes) {
  const char *string;
  return span_take_strings(bytes, &string, 1) ? arena_string(&reader->trace->arena, string) : "";
}

/* processes.c. `rest` is what follows a record's fixed part. */

/* The command's own launch, which no journal has. */
void expect_leader(struct reader *reader, const struct observations *seen);
void *read_process(struct reader *reader, const struct process_record *record, struct span rest);
void read_launch(struct reader *reader, const struct launch_record *record, struct span rest);
void end_pid(struct reader *reader, struct observed_end end);
/* It adds one if there is none. */
const struct traced_process *process_with_pid(struct reader *reader, pid_t pid);

#endif
