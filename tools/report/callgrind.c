/* Writes call_graph.h's graph, with one block for each function. */
#include "export.h"

#include "call_graph.h"
#include "base/cli.h"
#include "base/demangle.h"
#include "doubts.h"
#include "shared/render/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define NOTE "desc: Note: "

struct profile {
  struct sink *sink;
  const struct snapshot *snapshot;
  struct call_graph graph;
  uint64_t *costs; /* of the next cost line */
  uint64_t *totals;
  uint64_t last_name_number;
};

static int name_order(const void *left, const void *right) {
  const struct node *a = left;
  const struct node *b = right;
  int order = strcmp(a->file, b->file);
  return order ? order : strcmp(a->name, b->name);
}

/* Readers know a function by its file and name, so no two may share both. */
static void choose_names(struct call_graph *graph) {
  size_t count = graph->nodes.count;
  struct node **nodes = arena_allocate(&graph->arena, count * sizeof *nodes);
  for (size_t i = 0; i < count; i++) {
    nodes[i] = graph->nodes.rows[i];
    const char *signature = signature_of(nodes[i]->symbol, &graph->arena);
    nodes[i]->name = signature ? signature : nodes[i]->name;
  }
  sort_rows((void **)nodes, count, name_order);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && name_order(nodes[first], nodes[end]) == 0)
      end++;
    for (size_t i = first; end - first > 1 && i < end; i++)
      nodes[i]->name = arena_format(&graph->arena, "%s [%s, line %" PRIu64 "]", nodes[i]->name,
                                    nodes[i]->symbol, nodes[i]->line);
  }
}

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

static void write_numbers(struct sink *sink, const uint64_t *numbers, size_t count) {
  while (count > 1 && !numbers[count - 1])
    count--;
  for (size_t i = 0; i < count; i++) {
    sink_text(sink, " ");
    sink_unsigned(sink, numbers[i]);
  }
  sink_text(sink, "\n");
}

static void write_costs(struct profile *profile, uint64_t line, const uint64_t *costs) {
  sink_unsigned(profile->sink, line);
  write_numbers(profile->sink, costs, profile->graph.event_count);
}

static void write_own_costs(struct profile *profile, uint64_t line) {
  write_costs(profile, line, profile->costs);
  for (size_t event = 0; event < profile->graph.event_count; event++) {
    profile->totals[event] = add_counts(profile->totals[event], profile->costs[event]);
    profile->costs[event] = 0;
  }
}

static void write_notes(const struct profile *profile) {
  const struct snapshot *snapshot = profile->snapshot;
  struct sink *sink = profile->sink;
  write_process_doubts(sink, &snapshot->processes, NOTE);
  write_count_doubts(sink, &snapshot->functions, NOTE);
  write_tree_doubts(sink, &snapshot->scopes, NULL, NOTE);
  write_doubt(sink, snapshot->paths.count || snapshot->edges.count, NOTE,
              "a function's inclusive Calls and Iterations are only its own\n");
  write_doubt(
      sink, profile->graph.repeats_calls, NOTE,
      "some calls are listed under the nearest scope of each metric; callers= avoids that\n");
  write_doubt(sink, profile->graph.has_estimates, NOTE,
              "a metric is estimated for a function with no scope for it, and for its calls\n");
}

/* An event's name is one word. The number keeps users' metrics apart, whatever is
   left of their names. */
static void write_metric_event(struct sink *sink, const struct scope_row *scope, size_t event) {
  if (strcmp(scope->metric, "time") == 0 && strcmp(scope->unit, "ns") == 0) {
    sink_text(sink, strcmp(scope->clock, CPU_CLOCK) == 0 ? " CpuNanoseconds" : " Nanoseconds");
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

/* KCachegrind keeps the notes out of sight, but always shows an event's long name. */
static void mark_as_estimated(struct sink *sink, const struct scope_row *scope, size_t event) {
  sink_text(sink, "event:");
  write_metric_event(sink, scope, event);
  sink_text(sink, " :");
  write_metric_event(sink, scope, event);
  sink_text(sink, " (estimated between scopes)\n");
}

static void write_each_metric(const struct profile *profile,
                              void (*write)(struct sink *, const struct scope_row *, size_t)) {
  const struct table *scopes = &profile->snapshot->scopes;
  for (size_t i = 0, event = EVENT_FIRST_METRIC; i < scopes->count; i++)
    if (!i || !is_same_metric(scopes->rows[i - 1], scopes->rows[i]))
      write(profile->sink, scopes->rows[i], event++);
}

static void write_header(struct profile *profile) {
  struct sink *sink = profile->sink;
  const struct snapshot *snapshot = profile->snapshot;
  sink_text(sink, "# callgrind format\nversion: 1\ncreator: instr " INSTR_VERSION "\n");
  write_notes(profile);
  if (profile->graph.has_estimates)
    write_each_metric(profile, mark_as_estimated);
  if (snapshot->processes.count) {
    sink_text(sink, "cmd: ");
    sink_printable(sink, ((const struct process_row *)snapshot->processes.rows[0])->program);
    sink_text(sink, "\n");
  }
  write_partial_memory(sink, &snapshot->processes, NOTE);
  write_time_notes(sink, "desc: Time: ", &snapshot->scopes);
  sink_text(sink, "positions: line\nevents: Calls");
  write_each_metric(profile, write_metric_event);
  sink_text(sink, snapshot->loops.count ? " Iterations\n" : "\n");
}

/* callgrind_annotate takes the current folder off a path after fl=, but not after cfi=, and then
   lists the callee twice. So the callee's file is the current one while it is named. */
static void write_arc(struct profile *profile, const struct arc *arc) {
  bool is_elsewhere = strcmp(arc->caller->file, arc->callee->file) != 0;
  if (is_elsewhere)
    write_position(profile, "fl=", arc->callee->file);
  write_position(profile, "cfn=", arc->callee->name);
  if (is_elsewhere)
    write_position(profile, "fl=", arc->caller->file);
  sink_text(profile->sink, "calls=");
  sink_unsigned(profile->sink, arc->calls);
  write_numbers(profile->sink, &arc->callee->line, 1);
  write_costs(profile, arc->caller->line, arc->costs);
}

static void write_function(struct profile *profile, const struct node *node) {
  const struct call_graph *graph = &profile->graph;
  write_position(profile, "\nfl=", node->file);
  write_position(profile, "fn=", node->name);
  for (size_t event = 0; event < graph->metrics_end; event++)
    profile->costs[event] = node->costs[event].own;
  write_own_costs(profile, node->line);
  for (const struct loop_cost *loop = node->loops; loop; loop = loop->next) {
    profile->costs[graph->metrics_end] = loop->iterations;
    write_own_costs(profile, loop->line);
  }
  for (const struct arc *arc = node->outgoing; arc; arc = arc->next_outgoing)
    if (arc->calls)
      write_arc(profile, arc);
}

void export_callgrind(struct sink *sink, const struct snapshot *snapshot) {
  struct profile profile = {.sink = sink, .snapshot = snapshot};
  struct call_graph *graph = &profile.graph;
  build_call_graph(graph, snapshot);
  choose_names(graph);
  profile.costs = arena_allocate(&graph->arena, graph->event_count * sizeof *profile.costs);
  profile.totals = arena_allocate(&graph->arena, graph->event_count * sizeof *profile.totals);
  write_header(&profile);
  for (size_t i = 0; i < graph->nodes.count; i++) {
    const struct node *node = graph->nodes.rows[i];
    if (node != graph->unknown_caller || makes_calls(node))
      write_function(&profile, node);
  }
  sink_text(sink, "\ntotals:");
  write_numbers(sink, profile.totals, graph->event_count);
  arena_free(&graph->arena);
}
