/* The row kinds whose structs are in snapshot.h, and the table of all kinds. */
#include "shared/rows/snapshot.h"

#include <string.h>

#define ADDRESS(name) &name##_kind,
const struct row_kind *const row_kinds[ROW_KIND_COUNT] = {ROW_KINDS(ADDRESS)};

#define FIELDS(...) .fields = ((const struct field[]){__VA_ARGS__, {0}})
#define SITE                                                                                       \
  .name = MEMBER(name), .symbol = MEMBER(symbol), .file = MEMBER(file), .line = MEMBER(line)

/* With no identity, no two are merged. */
#define ROW struct process_row
static bool has_messages(const void *row) { return *((const ROW *)row)->messages; }
static bool is_heap_followed(const void *row) { return ((const ROW *)row)->heap_followed; }
static bool is_partial(const void *row) { return *((const ROW *)row)->memory_partial; }
static bool has_origin(const void *row) { return ((const ROW *)row)->origin; }
static bool has_ending(const void *row) { return ((const ROW *)row)->ending; }
static bool has_exit_status(const void *row) { return ((const ROW *)row)->exit_status; }
static bool has_test(const void *row) { return *((const ROW *)row)->test; }
static bool is_unfinished(const void *row) { return !((const ROW *)row)->finished; }
const char *const process_states[] = {"unknown", "finished", "_exit", "exec",
                                      "running", "died",     NULL};
static const char *const origins[] = {"unknown", "exec", "fork", NULL};
static const char *const endings[] = {"unseen", "_exit", "exec", "signal", NULL};

void settle_state(struct process_row *process) {
  static const enum process_state by_ending[] = {[ENDED_BY_EXIT_CALL] = STATE_LEFT_BY_EXIT_CALL,
                                                 [ENDED_BY_EXEC] = STATE_LEFT_BY_EXEC,
                                                 [ENDED_BY_SIGNAL] = STATE_DIED};
  if (process->finished)
    process->state = STATE_FINISHED;
  else if (process->ending != END_UNSEEN)
    process->state = by_ending[process->ending];
  else if (process->state != STATE_RUNNING && process->state != STATE_DIED)
    process->state = STATE_UNKNOWN;
}

static void process_from_json(void *row) { settle_state(row); }

const struct row_kind processes_kind = {
    ROW_KIND(processes),
    .noun = "process",
    .title = "Processes",
    .presence = LIST_REQUIRED,
    FIELDS({FIELD(program, KEEP)}, {FIELD(host, KEEP)}, {FIELD(pid, KEEP)}, {FIELD(finished, MIN)},
           {FIELD(complete, MIN), .optional = true},
           {FIELD(state, KEEP), .choices = process_states, .optional = true,
            .is_in_json = is_unfinished},
           {FIELD(test, KEEP), .optional = true, .is_in_json = has_test},
           {FIELD(origin, KEEP), .choices = origins, .optional = true, .is_in_json = has_origin,
            .not_in = FOR_PEOPLE},
           {FIELD(ending, KEEP), .choices = endings, .optional = true, .is_in_json = has_ending,
            .not_in = FOR_PEOPLE},
           {FIELD(exit_status, KEEP), .optional = true, .is_in_json = has_exit_status,
            .not_in = FOR_PEOPLE},
           {"started_us", MEMBER(started), .optional = true, .not_in = IN_CSV},
           {"elapsed_us", MEMBER(elapsed), .optional = true, .not_in = FOR_PEOPLE},
           {FIELD(heap_followed, MAX), .optional = true, .is_in_json = is_heap_followed,
            .not_in = IN_CSV},
           {FIELD(heap_total, SUM), .optional = true, .is_in_json = is_heap_followed},
           {FIELD(heap_peak, MAX), .optional = true, .is_in_json = is_heap_followed},
           {FIELD(memory_partial, KEEP), .optional = true, .is_in_json = is_partial},
           {FIELD(messages, KEEP), .optional = true, .is_in_json = has_messages,
            .not_in = IN_TEXT | IN_CSV}),
    .rank = {MEMBER(started), MEMBER(host), MEMBER(pid), MEMBER(program)},
    .name = MEMBER(program),
    .from_json = process_from_json,
};
#undef ROW

#define ROW struct function_row
static bool has_one_definition(const void *row) { return ((const ROW *)row)->one_definition; }
static bool knows_its_lines(const void *row) { return ((const ROW *)row)->lines; }
static bool knows_its_definition(const void *row) { return ((const ROW *)row)->definition; }

const struct row_kind functions_kind = {
    ROW_KIND(functions),
    .noun = "function",
    .title = "Functions",
    .presence = LIST_REQUIRED,
    FIELDS(
        {FIELD(name, KEEP)}, {FIELD(symbol, KEEP)}, {FIELD(file, KEEP)}, {FIELD(line, KEEP)},
        {FIELD(calls, SUM)}, {FIELD(exact, MIN)},
        {FIELD(one_definition, MAX), .optional = true, .is_in_json = has_one_definition,
         .not_in = FOR_PEOPLE},
        {FIELD(definition, MAX), .optional = true, .is_in_json = knows_its_definition,
         .not_in = IN_TEXT | IN_CSV},
        {FIELD(lines, MAX), .optional = true, .is_in_json = knows_its_lines, .not_in = FOR_PEOPLE}),
    .identity = {MEMBER(symbol), MEMBER(file), MEMBER(line)},
    .rank = {DESCENDING(calls), MEMBER(name)},
    SITE,
    .ordinal = MEMBER(definition),
    .exact = MEMBER(exact),
    .calls = MEMBER(calls),
    .amount = MEMBER(calls),
};
#undef ROW

#define ROW struct edge_row
const struct row_kind edges_kind = {
    ROW_KIND(edges),
    .noun = "edge",
    .title = "Callers",
    .presence = LIST_ALWAYS,
    .fields = (const struct field[]){{"caller", MEMBER(caller.name), .is_null_if_empty = true},
                                     {.key = "callee", .member = MEMBER(callee.name)},
                                     {FIELD(calls, SUM)},
                                     {FIELD(exact, MIN), .optional = true},
                                     {"caller_symbol", MEMBER(caller.symbol), .optional = true,
                                      .fallback = MEMBER(caller.name)},
                                     {"caller_file", MEMBER(caller.file), .optional = true},
                                     {"caller_line", MEMBER(caller.line), .optional = true},
                                     {"callee_symbol", MEMBER(callee.symbol), .optional = true,
                                      .fallback = MEMBER(callee.name)},
                                     {"callee_file", MEMBER(callee.file), .optional = true},
                                     {"callee_line", MEMBER(callee.line), .optional = true},
                                     {0}},
    .identity = {MEMBER(callee.symbol), MEMBER(callee.file), MEMBER(callee.line),
                 MEMBER(caller.symbol), MEMBER(caller.file), MEMBER(caller.line)},
    .rank = {DESCENDING(calls)},
    .name = MEMBER(callee.name),
    .symbol = MEMBER(callee.symbol),
    .file = MEMBER(callee.file),
    .line = MEMBER(callee.line),
    .exact = MEMBER(exact),
    .calls = MEMBER(calls),
    .amount = MEMBER(calls),
};
#undef ROW

#define ROW struct counter_row
static uint64_t skipped_hits(const void *any_row) {
  const ROW *row = any_row;
  return row->hits - row->executed;
}

static bool has_own_hit_limit(const void *any_row) {
  const ROW *row = any_row;
  return row->hit_limit != row->hits;
}

static const char *check_counter(const void *any_row) {
  const ROW *row = any_row;
  return row->executed > row->hits ? "executed must be at most \"hits\"" : NULL;
}

const struct row_kind counters_kind = {
    ROW_KIND(counters),
    .noun = "counter",
    .title = "Counters",
    .presence = LIST_REQUIRED,
    FIELDS({FIELD(name, KEEP), .not_in = IN_TEXT}, {FIELD(spec, KEEP), .heading = "counter"},
           {FIELD(hits, SUM)}, {FIELD(executed, SUM)},
           {"skipped", .derive = skipped_hits, .not_in = IN_JSON | IN_CSV},
           {FIELD(hit_limit, MAX), .optional = true, .fallback = MEMBER(hits),
            .is_in_json = has_own_hit_limit, .not_in = FOR_PEOPLE}),
    .identity = {MEMBER(name), MEMBER(spec)},
    .name = MEMBER(name),
    .calls = MEMBER(hits),
    .amount = MEMBER(hits),
    .check = check_counter,
};
#undef ROW

#define ROW struct watched_row
const struct row_kind watched_kind = {
    ROW_KIND(watched),
    FIELDS({FIELD(hit, KEEP)}, {FIELD(function, KEEP)}, {FIELD(caller, KEEP)}, {FIELD(file, KEEP)},
           {FIELD(line, KEEP)}, {FIELD(suspicion, MAX)}),
    .identity = {MEMBER(hit), MEMBER(function), MEMBER(file), MEMBER(line)},
};
#undef ROW

#define ROW struct sequence_row
const struct row_kind sequences_kind = {
    ROW_KIND(sequences),
    FIELDS({FIELD(counter, KEEP)}, {FIELD(pid, KEEP)}, {FIELD(value, KEEP)},
           {FIELD(first_hit, MIN)}, {FIELD(hits, MAX)}, {FIELD(shared, MAX)}),
    .identity = {MEMBER(counter), MEMBER(pid), MEMBER(value)},
};
#undef ROW

#define ROW struct detail_row
const struct row_kind details_kind = {
    ROW_KIND(details),
    FIELDS({FIELD(pid, KEEP)}, {FIELD(value, KEEP)}, {FIELD(hit, KEEP)}, {FIELD(part, KEEP)},
           {FIELD(number, KEEP)}, {FIELD(name, KEEP)}, {FIELD(text, KEEP)}),
    .identity = {MEMBER(pid), MEMBER(value), MEMBER(hit), MEMBER(part), MEMBER(number)},
};
#undef ROW

#define ROW struct statistic_row
int statistic_order(const void *left, const void *right) {
  const char *const *a = left;
  const char *const *b = right;
  int order = strcmp(a[0], b[0]);
  order = order ? order : strcmp(a[1], b[1]);
  return order ? order : strcmp(a[2], b[2]);
}

static bool was_set(const void *row) { return ((const ROW *)row)->kind == STATISTIC_SET; }

/* Where processes used one statistic in different ways, the later kind prevails. */
static void merge_statistic(void *any_into, const void *any_row) {
  ROW *into = any_into;
  const ROW *row = any_row;
  int order = COMPARE_NUMBERS(row->kind, into->kind);
  if (!order && row->kind == STATISTIC_SUM) {
    into->value = (int64_t)((uint64_t)into->value + (uint64_t)row->value);
    return;
  }
  order = order ? order : COMPARE_NUMBERS(row->set_at, into->set_at);
  if (order > 0 || (!order && row->value > into->value)) {
    into->kind = row->kind;
    into->value = row->value;
    into->set_at = row->set_at;
  }
}

const struct row_kind statistics_kind = {
    ROW_KIND(statistics),
    .noun = "statistic",
    .title = "Statistics",
    .presence = LIST_REQUIRED,
    FIELDS(
        {FIELD(group, KEEP)}, {FIELD(name, KEEP)}, {FIELD(description, KEEP), .is_prose = true},
        {FIELD(kind, KEEP), .choices = (const char *const[]){"sum", "set", "max", NULL}},
        {FIELD(value, KEEP)},
        {"set_us", MEMBER(set_at), .optional = true, .is_in_json = was_set, .not_in = FOR_PEOPLE}),
    .identity = {MEMBER(group), MEMBER(name), MEMBER(description)},
    .name = MEMBER(name),
    .family = MEMBER(group),
    .amount = MEMBER(value),
    .merge = merge_statistic,
};
#undef ROW

#define ROW struct event_row
const struct row_kind events_kind = {
    ROW_KIND(events),
    .noun = "event",
    .title = "Events",
    .presence = LIST_REQUIRED,
    FIELDS({FIELD(name, KEEP), .heading = "event"}, {FIELD(count, SUM)}, {FIELD(sum, SUM)},
           {FIELD(min, MIN)}, {FIELD(max, MAX)}),
    .identity = {MEMBER(name)},
    .name = MEMBER(name),
    .calls = MEMBER(count),
    .amount = MEMBER(count),
};
#undef ROW

#define ROW struct open_context_row
const struct row_kind open_contexts_kind = {
    ROW_KIND(open_contexts),
    FIELDS({FIELD(program, KEEP)}, {FIELD(pid, KEEP)}, {FIELD(thread, KEEP)}, {FIELD(depth, KEEP)},
           {FIELD(key, KEEP)}, {FIELD(value, KEEP)}),
    .identity = {MEMBER(pid), MEMBER(program), MEMBER(thread), MEMBER(depth), MEMBER(key),
                 MEMBER(value)},
};
#undef ROW

#define ROW struct event_file_row
const struct row_kind event_files_kind = {
    ROW_KIND(event_files),
    .presence = LIST_ALWAYS,
    FIELDS({FIELD(path, KEEP)}, {FIELD(inode, KEEP), .optional = true},
           {FIELD(born, KEEP), .optional = true}),
    .identity = {MEMBER(path), MEMBER(inode), MEMBER(born)},
};
#undef ROW

static void take_out(uint64_t *amount, uint64_t *overhead) {
  *overhead = *overhead < *amount ? *overhead : *amount;
  *amount -= *overhead;
}

#define AMOUNTS                                                                                    \
  {FIELD(accumulated, SUM), .plus_in_json = MEMBER(accumulated_overhead)}, {                       \
    FIELD(flat, SUM), .plus_in_json = MEMBER(overhead)                                             \
  }

#define ROW struct scope_row
static bool has_clock(const void *row) { return *((const ROW *)row)->clock; }
static bool has_slept(const void *row) { return ((const ROW *)row)->untimed_calls; }
static bool has_overhead_left(const void *row) { return ((const ROW *)row)->overhead_left; }

/* Releases that named no clock charged a recursive call's overhead to the wrong scope. */
static void scope_from_json(void *any_row) {
  ROW *row = any_row;
  if (!has_clock(row)) {
    row->clock = strcmp(row->metric, "time") == 0 ? WALL_CLOCK : "";
    row->overhead_left = row->overhead;
  }
  take_out(&row->overhead, &row->overhead_left);
  take_out(&row->flat, &row->overhead);
  take_out(&row->accumulated, &row->accumulated_overhead);
}

static uint64_t mostly_overhead(const void *row) { return is_mostly_overhead(row); }

const struct row_kind scopes_kind = {
    ROW_KIND(scopes),
    .noun = "scope",
    .title = "Scopes",
    .presence = LIST_REQUIRED,
    FIELDS({FIELD(name, KEEP)}, {FIELD(metric, KEEP)}, {FIELD(unit, KEEP)}, {FIELD(calls, SUM)},
           AMOUNTS, {FIELD(symbol, KEEP), .optional = true, .fallback = MEMBER(name)},
           {FIELD(file, KEEP), .optional = true}, {FIELD(line, KEEP), .optional = true},
           {FIELD(overhead, SUM), .optional = true, .plus_in_json = MEMBER(overhead_left)},
           {"mostly_overhead", .derive = mostly_overhead, .not_in = IN_JSON | IN_CSV},
           {FIELD(unplaced_calls, SUM), .optional = true, .not_in = IN_CSV},
           {FIELD(clock, KEEP), .optional = true, .is_in_json = has_clock},
           {FIELD(accumulated_overhead, SUM), .optional = true, .is_in_json = has_clock,
            .not_in = IN_PAGE},
           {FIELD(overhead_left, SUM), .optional = true, .is_in_json = has_overhead_left,
            .not_in = IN_PAGE},
           {FIELD(untimed_calls, SUM), .optional = true, .is_in_json = has_slept}),
    .identity = {MEMBER(metric), MEMBER(unit), MEMBER(clock), MEMBER(symbol), MEMBER(file),
                 MEMBER(line)},
    .rank = {MEMBER(metric), MEMBER(unit), MEMBER(clock), DESCENDING(flat)},
    SITE,
    .family = MEMBER(metric),
    .unit = MEMBER(unit),
    .calls = MEMBER(calls),
    .accumulated = MEMBER(accumulated),
    .amount = MEMBER(flat),
    .amount_name = "flat amount",
    .from_json = scope_from_json,
};
#undef ROW

/* Each format writes the links in its own way. */
#define ROW struct path_row
static bool is_recursive(const void *any_row) {
  const ROW *row = any_row;
  return row->self_calls || row->indirect_calls;
}

static bool has_overhead(const void *any_row) {
  const ROW *row = any_row;
  return row->overhead || row->accumulated_overhead;
}

static void path_from_json(void *any_row) {
  ROW *row = any_row;
  take_out(&row->flat, &row->overhead);
  take_out(&row->accumulated, &row->accumulated_overhead);
}

const struct row_kind paths_kind = {
    ROW_KIND(paths),
    .presence = LIST_ALWAYS,
    FIELDS({FIELD(calls, SUM)}, AMOUNTS,
           {FIELD(self_calls, SUM), .optional = true, .is_in_json = is_recursive},
           {FIELD(indirect_calls, SUM), .optional = true, .is_in_json = is_recursive},
           {FIELD(overhead, SUM), .optional = true, .is_in_json = has_overhead},
           {FIELD(accumulated_overhead, SUM), .optional = true, .is_in_json = has_overhead}),
    .identity = {{offsetof(ROW, scope), TYPE_LINK, false},
                 {offsetof(ROW, parent), TYPE_LINK, false}},
    .from_json = path_from_json,
};
#undef ROW

#define ROW struct pattern_row
const struct row_kind patterns_kind = {
    ROW_KIND(patterns),
    FIELDS({FIELD(key, KEEP)}, {FIELD(pattern, KEEP)}, {FIELD(matched, MAX)}),
    .identity = {MEMBER(key), MEMBER(pattern)},
};
#undef ROW

#define ROW struct near_name_row
const struct row_kind near_names_kind = {
    ROW_KIND(near_names),
    FIELDS({FIELD(key, KEEP)}, {FIELD(pattern, KEEP)}, {FIELD(name, KEEP)}, {FIELD(distance, MIN)}),
    .identity = {MEMBER(key), MEMBER(pattern), MEMBER(name)},
};
#undef ROW

#define ROW struct source_row
const struct row_kind sources_kind = {
    ROW_KIND(sources),
    FIELDS({FIELD(file, KEEP)}, {FIELD(digest, KEEP)}, {FIELD(compiled, MAX)}),
    .identity = {MEMBER(file), MEMBER(digest)},
};
#undef ROW

#define ROW struct unknown_row
const struct row_kind unknown_kind = {
    ROW_KIND(unknown),
    .noun = "unknown",
    .title = "Passed over",
    FIELDS({FIELD(kind, KEEP), .heading = "unknown"}, {FIELD(name, KEEP)}, {FIELD(count, SUM)}),
    .identity = {MEMBER(kind), MEMBER(name)},
    .name = MEMBER(name),
};
