/* What `instr events` asks of the code in events/. */
#ifndef INSTR_TOOLS_EVENTS_EVENTS_H
#define INSTR_TOOLS_EVENTS_EVENTS_H

#include "base/cli.h"
#include "base/words.h"
#include "shared/rows/snapshot.h"

enum row_format { ROWS_TEXT, ROWS_CSV, ROWS_JSONL, ROWS_JSON };

/* The rows are a summary, unless `sql` or `raw` is set. */
struct events_request {
  struct words files;
  struct snapshot recorded; /* the events that the runs among the operands summed up */
  struct words keys;        /* to group the summary by */
  const char *sql;
  bool raw;
  const char *database_path; /* may be NULL */
  const char *output_path;   /* may be NULL */
  enum row_format format;
};

/* Returns false, having named each fault on stderr, if any input was bad. */
bool answer_events_request(const struct events_request *request);

#endif
