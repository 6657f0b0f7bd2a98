/* The rows of the `loops` measure. */
#include "abi/abi.h"
#include "abi/record.h"
#include "shared/rows/snapshot.h"

struct loop_row {
  const char *function;
  const char *symbol;
  const char *file;
  uint64_t line;
  uint64_t ordinal;
  uint64_t entries;
  uint64_t iterations;
  uint64_t max;
  uint64_t histogram[HISTOGRAM_BUCKETS]; /* of the runs, by their trips */
  bool exact;
};

_Static_assert(ABI_LOOP_POWERS + 1 == HISTOGRAM_BUCKETS, "each power has a bucket");

static void read_loop(void *any_row, const uint64_t *slots) {
  struct loop_row *row = any_row;
  uint64_t longer_runs = 0;
  for (size_t power = ABI_LOOP_POWERS; power-- > 0;) {
    row->histogram[power + 1] = at_least_zero(slots[ABI_LOOP_REACHED + power], longer_runs);
    longer_runs += row->histogram[power + 1];
  }
  /* A goto into the body starts a run too. */
  row->histogram[0] = at_least_zero(slots[ABI_LOOP_ENTRIES], longer_runs);
  row->entries = longer_runs + row->histogram[0];
  row->iterations = slots[ABI_LOOP_ITERATIONS];
  row->max = slots[ABI_LOOP_MAX];
}

static bool was_never_reached(const void *any_row) {
  const struct loop_row *row = any_row;
  return !row->entries && !row->iterations;
}

static bool is_inexact(const void *row) { return !((const struct loop_row *)row)->exact; }

#define ROW struct loop_row
const struct row_kind loops_kind = {
    ROW_KIND(loops),
    .noun = "loop",
    .title = "Loops",
    .presence = LIST_REQUIRED,
    .fields =
        (const struct field[]){
            {FIELD(function, KEEP)},
            {FIELD(file, KEEP)},
            {FIELD(line, KEEP)},
            {FIELD(entries, SUM)},
            {FIELD(iterations, SUM)},
            {FIELD(max, MAX)},
            {FIELD(symbol, KEEP), .optional = true, .fallback = MEMBER(function)},
            {FIELD(ordinal, KEEP), .optional = true, .not_in = IN_TEXT},
            {FIELD(histogram, SUM), .optional = true, .heading = "trips:runs"},
            {FIELD(exact, MIN), .optional = true, .is_in_json = is_inexact, .not_in = IN_TEXT},
            {0}},
    .identity = {MEMBER(file), MEMBER(line), MEMBER(symbol), MEMBER(ordinal)},
    .rank = {DESCENDING(iterations)},
    .name = MEMBER(function),
    .symbol = MEMBER(symbol),
    .file = MEMBER(file),
    .line = MEMBER(line),
    .ordinal = MEMBER(ordinal),
    .exact = MEMBER(exact),
    .calls = MEMBER(entries),
    .amount = MEMBER(iterations),
    .slots = {RECORD_LOOP, ABI_LOOP_SLOTS, .maxima = 1 << ABI_LOOP_MAX, .read = read_loop},
    .is_idle = was_never_reached,
};
