/* Readers add up the blocks that name one function, so each row is a block. */
#include "callgrind.h"

#include "cli.h"
#include "demangle.h"
#include "report/text_parts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { EVENT_CALLS = 0 };

struct profile {
  struct sink *sink;
  const struct snapshot *snapshot;
  size_t event_count;
  size_t *scope_events; /* by scope */
  uint64_t *costs;      /* of the next cost line */
  uint64_t *totals;
  uint64_t last_name_number;
};

/* A name that starts with a bracket would be taken for a name's number, unless it
   follows one. */
static void write_position(struct profile *profile, const char *key, const char *name) {
  sink_text(profile->sink, key);
  if (name[strspn(name, " ")] == '(') {
    sink_text(profile->sink, "(");
    sink_unsigned(profile->sink, ++profile->last_name_number);
    sink_text(profile->sink, ") ");
  }
  sink_printable(profile->sink, *name ? name : "???");
  sink_text(profile->sink, "\n");
}

static void write_function(struct profile *profile, bool as_callee, const char *name,
                           const char *symbol, const char *file) {
  char *signature = NULL;
  if (strncmp(symbol, "_Z", 2) == 0) {
    struct arena scratch = {0};
    const char *demangled = signature_of(symbol, &scratch);
    signature = format_text("%s", demangled ? demangled : symbol);
    arena_free(&scratch);
  }
  write_position(profile, as_callee ? "cfi=" : "\nfl=", file);
  write_position(profile, as_callee ? "cfn=" : "fn=", signature ? signature : name);
  free(signature);
}

static void write_numbers(struct sink *sink, const uint64_t *numbers, size_t count) {
  while (count > 1 && !numbers[count - 1])
    count--;
  for (size_t i = 0; i < count; i++) {
    sink_text(sink, " ");
    sink_unsigned(sink, numbers[i]);
  }
  sink_text(sink, "\n");
}

static void write_costs(struct profile *profile, uint64_t line) {
  sink_unsigned(profile->sink, line);
  write_numbers(profile->sink, profile->costs, profile->event_count);
  memset(profile->costs, 0, profile->event_count * sizeof *profile->costs);
}

static void write_own_cost(struct profile *profile, uint64_t line, size_t event, uint64_t cost) {
  profile->costs[event] = cost;
  profile->totals[event] = add_counts(profile->totals[event], cost);
  write_costs(profile, line);
}

/* An event's name is one word. The number keeps users' metrics apart, whatever is
   left of their names. */
static void write_metric_event(struct sink *sink, const struct scope_row *scope, size_t event) {
  if (strcmp(scope->metric, "time") == 0 && strcmp(scope->unit, "ns") == 0) {
    sink_text(sink, " Nanoseconds");
  } else if (strcmp(scope->metric, "memory") == 0 && strcmp(scope->unit, "bytes") == 0) {
    sink_text(sink, " Bytes");
  } else {
    sink_text(sink, " M");
    sink_unsigned(sink, event);
    sink_text(sink, "_");
    for (const char *letter = scope->metric; *letter; letter++)
      sink_bytes(sink, isalnum((unsigned char)*letter) ? letter : "_", 1);
  }
}

static void write_header(struct profile *profile) {
  struct sink *sink = profile->sink;
  const struct snapshot *snapshot = profile->snapshot;
  sink_text(sink, "# callgrind format\nversion: 1\ncreator: instr " INSTR_VERSION "\n");
  if (snapshot->processes.count) {
    sink_text(sink, "cmd: ");
    sink_printable(sink, ((const struct process_row *)snapshot->processes.rows[0])->program);
    sink_text(sink, "\n");
  }
  sink_text(sink, "positions: line\nevents: Calls");
  profile->event_count = 1;
  for (size_t i = 0; i < snapshot->scopes.count; i++) {
    if (!i || !is_same_metric(snapshot->scopes.rows[i - 1], snapshot->scopes.rows[i]))
      write_metric_event(sink, snapshot->scopes.rows[i], profile->event_count++);
    profile->scope_events[i] = profile->event_count - 1;
  }
  profile->event_count += snapshot->loops.count > 0;
  sink_text(sink, snapshot->loops.count ? " Iterations\n" : "\n");
}

static void write_own_costs(struct profile *profile) {
  const struct snapshot *snapshot = profile->snapshot;
  for (size_t i = 0; i < snapshot->functions.count; i++) {
    const struct function_row *row = snapshot->functions.rows[i];
    write_function(profile, false, row->name, row->symbol, row->file);
    write_own_cost(profile, row->line, EVENT_CALLS, row->calls);
  }
  for (size_t i = 0; i < snapshot->scopes.count; i++) {
    const struct scope_row *row = snapshot->scopes.rows[i];
    write_function(profile, false, row->name, row->symbol, row->file);
    write_own_cost(profile, row->line, profile->scope_events[i], row->flat);
  }
  for (size_t i = 0; i < snapshot->loops.count; i++) {
    const struct loop_row *row = snapshot->loops.rows[i];
    write_function(profile, false, row->function, row->symbol, row->file);
    write_own_cost(profile, row->line, profile->event_count - 1, row->iterations);
  }
}

static int function_order(const struct scope_row *a, const struct scope_row *b) {
  int order = strcmp(a->symbol, b->symbol);
  return order ? order : strcmp(a->file, b->file);
}

static int edge_order(const void *left, const void *right) {
  const struct path_row *a = left;
  const struct path_row *b = right;
  int order = function_order(a->parent->scope, b->parent->scope);
  return order ? order : function_order(a->scope, b->scope);
}

/* The paths with one caller and callee. Each metric has seen the same calls. */
static void write_edge(struct profile *profile, void *const *paths, size_t count) {
  uint64_t *calls = allocate(profile->event_count, sizeof *calls);
  uint64_t most_calls = 1; /* readers take "calls=0" for no call at all */
  for (size_t i = 0; i < count; i++) {
    const struct path_row *path = paths[i];
    size_t event = profile->scope_events[path->scope->index];
    profile->costs[event] = add_counts(profile->costs[event], path->accumulated);
    calls[event] = add_counts(calls[event], path->calls);
    most_calls = calls[event] > most_calls ? calls[event] : most_calls;
  }
  free(calls);
  const struct path_row *path = paths[0];
  const struct scope_row *caller = path->parent->scope;
  write_function(profile, false, caller->name, caller->symbol, caller->file);
  write_function(profile, true, path->scope->name, path->scope->symbol, path->scope->file);
  sink_text(profile->sink, "calls=");
  sink_unsigned(profile->sink, most_calls);
  write_numbers(profile->sink, &path->scope->line, 1);
  profile->costs[EVENT_CALLS] = most_calls;
  write_costs(profile, caller->line);
}

static void write_edges(struct profile *profile) {
  const struct table *paths = &profile->snapshot->paths;
  void **edges = allocate(paths->count, sizeof *edges);
  size_t count = 0;
  for (size_t i = 0; i < paths->count; i++)
    if (((const struct path_row *)paths->rows[i])->parent)
      edges[count++] = paths->rows[i];
  sort_rows(edges, count, edge_order);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && edge_order(edges[first], edges[end]) == 0)
      end++;
    write_edge(profile, edges + first, end - first);
  }
  free(edges);
}

void export_callgrind(struct sink *sink, const struct snapshot *snapshot) {
  struct profile profile = {.sink = sink, .snapshot = snapshot};
  profile.scope_events = allocate(snapshot->scopes.count, sizeof *profile.scope_events);
  write_header(&profile);
  profile.costs = allocate(profile.event_count, sizeof *profile.costs);
  profile.totals = allocate(profile.event_count, sizeof *profile.totals);
  write_own_costs(&profile);
  write_edges(&profile);
  sink_text(sink, "\ntotals:");
  write_numbers(sink, profile.totals, profile.event_count);
  free(profile.scope_events);
  free(profile.costs);
  free(profile.totals);
}
