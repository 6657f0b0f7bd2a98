#include "doubts.h"

#include "base/cli.h"
#include "shared/render/text.h"

void write_doubt(struct sink *sink, bool applies, const char *prefix, const char *doubt) {
  sink_text(sink, applies ? prefix : "");
  sink_text(sink, applies ? doubt : "");
}

void warn_of_unmatched_patterns(const struct snapshot *run, const char *prefix) {
  struct output errors;
  write_unmatched_patterns(output_to_stream(&errors, stderr, "stderr"), run, prefix);
  sink_flush(&errors.sink);
}

void write_process_doubts(struct sink *sink, const struct table *processes, const char *prefix) {
  bool any_in_state[STATE_COUNT] = {0};
  bool complete = true;
  for (size_t i = 0; i < processes->count; i++) {
    const struct process_row *row = processes->rows[i];
    any_in_state[row->state] = true;
    complete &= row->complete;
  }
  write_doubt(sink, any_in_state[STATE_DIED], prefix,
              "a process did not finish: it died; its counts so far are included\n");
  write_doubt(sink, any_in_state[STATE_UNKNOWN], prefix,
              "a process did not finish, or is still running; its counts so far are included\n");
  write_doubt(sink, any_in_state[STATE_RUNNING], prefix,
              "a process is running; its counts so far are included\n");
  write_doubt(sink, !complete, prefix, "some counts could not be saved\n");
}

void write_count_doubts(struct sink *sink, const struct table *functions, const char *prefix) {
  bool exact = true;
  for (size_t i = 0; i < functions->count; i++) {
    const struct function_row *row = functions->rows[i];
    exact &= row->exact || !row->calls;
  }
  write_doubt(sink, !exact, prefix,
              "some counts are not exact; the text report marks them with ~\n");
}

void write_tree_doubts(struct sink *sink, const struct table *scopes, const struct scope_row *only,
                       const char *prefix) {
  for (size_t next = 0; next < scopes->count;) {
    const struct scope_row *first = scopes->rows[next];
    uint64_t unplaced = 0;
    for (; next < scopes->count && is_same_metric(scopes->rows[next], first); next++)
      unplaced = add_counts(unplaced, ((struct scope_row *)scopes->rows[next])->unplaced_calls);
    if (!unplaced || (only && !is_same_metric(only, first)))
      continue;
    sink_text(sink, prefix);
    write_counted(sink, unplaced, "call");
    sink_text(sink, " did not fit in the call tree of ");
    sink_printable(sink, first->metric);
    sink_text(sink, ", whose paths fold them into their parents\n");
  }
}
