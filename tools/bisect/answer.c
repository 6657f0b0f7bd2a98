/* What bisect prints: its answer, or else how far it got. */
#include "bisection.h"
#include "shared/render/report.h"
#include "shared/base/assertion.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HITS_TO_STOP_AT = 8 };

/* NOLINTBEGIN(bugprone-macro-parentheses): these are being declared. */
#define FOR_EACH_DECISION(decision, set)                                                           \
  for (const struct hit_range *range_ = (set).ranges; range_ < (set).ranges + (set).count;         \
       range_++)                                                                                   \
    for (int64_t decision = range_->first; decision <= range_->last; decision++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Takes text that was made for it. */
static void put(struct sink *sink, char *text) {
  sink_text(sink, text);
  free(text);
}

static double failure_rate(const struct search *search) {
  return (double)search->failures / (search->failures + search->misses);
}

static void write_culprit(struct sink *sink, const struct bisection *bisection) {
  const struct search *search = &bisection->search;
  sink_text(sink, "\nThe command first fails when ");
  put_printable(sink, describe_hit(&bisection->space, search->last));
  sink_text(sink, bisection->space.on_executes ? " runs:\n" : " is skipped:\n");
  write_call(sink, &bisection->culprit);
  if (bisection->culprit.processes > 1)
    sink_text(sink, "This is the likeliest call: other processes had that hit too.\n"
                    "Narrow the command, the counter or --program to be sure.\n");
  if (bisection->candidates.count)
    sink_text(sink, "Bisect chose this function because skipping it cures the command. The fault "
                    "is in this call,\n"
                    "or in code that the call leads the program to.\n");
  if (search->misses)
    put(sink,
        format_text("The failure is flaky: it showed in about %.0f%% of the runs that had its "
                    "cause (%d of %d).\nThe confidence in this hit is %.2f%%.\n",
                    100 * failure_rate(search), search->failures, search->failures + search->misses,
                    100 * stated_confidence(search->confidence)));
}

void tell_culprit(const struct bisection *bisection) {
  struct output output;
  FILE *stream = bisection->experiment.as_json ? stderr : stdout;
  write_culprit(output_to_stream(&output, stream, "the output"), bisection);
  sink_flush(&output.sink);
  fflush(stream);
}

/* The call that is number `position` of the failing set, or NULL if it was not watched. */
static const struct call *member_at(const struct bisection *bisection, int64_t position) {
  int64_t unwatched = hit_set_size(&bisection->search.failing) - bisection->member_count;
  return position < unwatched ? NULL : &bisection->members[position - unwatched];
}

/* `breaks` is an INSTR_BREAK value, or NULL. */
static char *command_line(const struct bisection *bisection, const char *breaks) {
  const struct call *culprit = &bisection->culprit;
  struct trial_settings settings = bisection->experiment.settings;
  char *spec = decisions_spec(&bisection->space, &bisection->search.failing);
  char *counters = with_users_counters(spec);
  settings.variables[VARIABLE_COUNTER] = counters;
  settings.variables[VARIABLE_BREAK] = breaks;
  settings.is_wrapped =
      !culprit->command.count || strcmp(culprit->command.items[0], settings.command.items[0]) != 0;
  /* A program may do more while statev is on, as it was in every run. */
  bool has_contexts = culprit->fact_count && culprit->facts[culprit->fact_count - 1].is_context;
  if (!has_contexts || bisection->space.key)
    settings.variables[VARIABLE_DETAILS] = NULL;
  char *line = replay_line(&settings);
  free(counters);
  free(spec);
  return line;
}

static char *gdb_line(const struct bisection *bisection) {
  const struct search *search = &bisection->search;
  bool stops_at_all =
      bisection->shortfall == IS_MINIMAL && hit_set_size(&search->failing) <= MOST_HITS_TO_STOP_AT;
  struct text breaks;
  FILE *out = text_open(&breaks);
  FOR_EACH_DECISION (decision, search->failing) {
    if (!stops_at_all && decision != search->last)
      continue;
    char *item = decision_break(&bisection->space, decision);
    fprintf(out, "%s%s", ftell(out) ? "," : "", item);
    free(item);
  }
  char *line = command_line(bisection, text_close(&breaks));
  free(breaks.string);
  return line;
}

/* The command line that searches the function which a screening chose. */
static char *direct_search(const struct bisection *bisection) {
  const struct trial_settings *settings = &bisection->experiment.settings;
  const char *returns = settings->variables[VARIABLE_RETURN];
  struct arena scratch = {0};
  struct words words = {0};
  words_add_all(&words, WORDS(program_invocation_name, "bisect",
                              ARENA_JOIN(&scratch, "--counter=", bisection->space.counter)));
  words_add_all(&words, bisection->options);
  words_add(&words, "--");
  words_add_all(&words, settings->command);
  struct text line;
  FILE *out = text_open(&line);
  char *parts[] = {command_text(WORDS(returns ? returns : "")), command_text(words)};
  if (returns)
    fprintf(out, "INSTR_RETURN=%s ", parts[0]);
  fputs(parts[1], out);
  write_input(out, settings);
  free(parts[0]);
  free(parts[1]);
  free(words.items);
  arena_free(&scratch);
  return text_close(&line);
}

static void write_candidates(struct sink *sink, const struct bisection *bisection) {
  const struct words *candidates = &bisection->candidates;
  if (!candidates->count)
    return;
  sink_text(sink,
            "\nSkipping any one of these functions cures the command. The likeliest is first:\n");
  for (size_t i = 0; i < candidates->count; i++) {
    sink_text(sink, "  ");
    sink_printable(sink, candidates->items[i]);
    sink_text(sink, "\n");
  }
  sink_text(sink, "Search that one directly:\n  ");
  put(sink, direct_search(bisection));
  sink_text(sink, "\n");
}

void tell_candidates(const struct bisection *bisection) {
  struct output output;
  write_candidates(output_to_stream(&output, stderr, "the output"), bisection);
  sink_flush(&output.sink);
}

void tell_call(const struct call *call) {
  struct output output;
  write_call(output_to_stream(&output, stderr, "the output"), call);
  sink_flush(&output.sink);
}

enum set_list { LIST_HITS, LIST_FUNCTIONS, LIST_SITES, LIST_VALUES };

static void json_set(struct json *object, const char *key, const struct bisection *bisection,
                     enum set_list what) {
  struct json list = JSON_LIST(json_item(object, key));
  int64_t position = 0;
  FOR_EACH_DECISION (decision, bisection->search.failing) {
    const struct call *call = member_at(bisection, position++);
    struct hit hit = hit_of(&bisection->space, decision);
    char *site = what == LIST_SITES && call ? describe_site(&call->site, false) : NULL;
    if (what == LIST_HITS)
      json_whole(&list, NULL, hit.number);
    else
      json_text(&list, NULL,
                what == LIST_VALUES ? hit.sequence->value
                : !call             ? "?"
                : site              ? site
                                    : call->site.function);
    free(site);
  }
  json_end(&list);
}

static void write_json(struct sink *sink, const struct bisection *bisection) {
  const struct search *search = &bisection->search;
  struct json object = JSON_OBJECT(sink);
  json_text(&object, "counter",
            bisection->candidates.count ? bisection->space.counter
                                        : bisection->experiment.typed_counter);
  if (bisection->candidates.count) {
    const char *returns = bisection->experiment.settings.variables[VARIABLE_RETURN];
    json_words(&object, "candidates", bisection->candidates);
    json_text_or_null(&object, "return", returns ? returns : "");
    char *line = direct_search(bisection);
    json_text(&object, "search", line);
    free(line);
  }
  json_set(&object, "hits", bisection, LIST_HITS);
  json_set(&object, "functions", bisection, LIST_FUNCTIONS);
  json_set(&object, "sites", bisection, LIST_SITES);
  if (bisection->space.key) {
    json_text(&object, "by", bisection->space.key);
    json_set(&object, "values", bisection, LIST_VALUES);
  }
  char *spec = decisions_spec(&bisection->space, &search->failing);
  char *texts[] = {with_users_counters(spec), command_line(bisection, NULL), gdb_line(bisection),
                   spec};
  json_text(&object, "spec", texts[0]);
  json_text(&object, "cause", bisection->space.on_executes ? "executing" : "skipping");
  json_whole(&object, "runs", bisection->runs);
  json_flag(&object, "minimal", bisection->shortfall == IS_MINIMAL);
  json_text(&object, "replay", texts[1]);
  json_text(&object, "gdb", texts[2]);
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
    free(texts[i]);
  put(json_item(&object, "failure_rate"), format_text("%.3g", failure_rate(search)));
  put(json_item(&object, "confidence"), format_text("%.4f", stated_confidence(search->confidence)));
  struct json culprit = JSON_OBJECT(json_item(&object, "culprit"));
  json_whole(&culprit, "hit", hit_of(&bisection->space, search->last).number);
  json_call(&culprit, &bisection->culprit);
  json_end(&culprit);
  json_end(&object);
  sink_text(sink, "\n");
}

static void write_members(struct sink *sink, const struct bisection *bisection) {
  int64_t position = 0;
  FOR_EACH_DECISION (decision, bisection->search.failing) {
    const struct call *call = member_at(bisection, position++);
    sink_text(sink, "  ");
    put_printable(sink, describe_hit(&bisection->space, decision));
    if (call) {
      sink_text(sink, ": ");
      put_printable(sink, describe_site(&call->site, true));
    }
    if (call && hit_of(&bisection->space, decision).sequence->process) {
      sink_text(sink, ", in `");
      put_printable(sink, command_text(call->command));
      sink_text(sink, "`");
    }
    sink_text(sink, "\n");
  }
}

static void write_text(struct sink *sink, const struct bisection *bisection) {
  static const char *const reasons[] = {
      [HITS_ARE_RENUMBERED] = "leaving them out gives later calls other numbers",
      [RUNS_WERE_UNRESOLVED] = "runs without them were unresolved, or failed in any case",
      [BUDGET_IS_SPENT] = "the --budget is spent"};
  int64_t count = hit_set_size(&bisection->search.failing);
  put(sink, format_text("\nFound in %d runs: the command fails (%s) when ", bisection->runs,
                        outcome_is_ok(bisection->outcome) ? "by its output"
                                                          : name_outcome(bisection->outcome).text));
  const char *verb = bisection->space.on_executes ? "executed" : "skipped";
  if (bisection->shortfall == IS_MINIMAL) {
    put(sink, format_text("%s %s\n\n", count == 1 ? "this hit alone is" : "these hits together are",
                          verb));
    write_members(sink, bisection);
  } else {
    put(sink,
        format_text("that hit and %" PRId64 " more are %s.\nThose may not be needed, but %s.\n",
                    count - 1, verb, reasons[bisection->shortfall]));
  }
  sink_text(sink, "\nReplay the failure:\n  ");
  put(sink, command_line(bisection, NULL));
  sink_text(sink, "\nStop there in gdb:\n  ");
  put(sink, gdb_line(bisection));
  sink_text(sink, "\n");
  write_candidates(sink, bisection);
  if (stdin_has_brought_bytes())
    sink_text(sink, "\nThe command read from a pipe, so give these lines the same input.\n");
}

void tell_answer(const struct bisection *bisection) {
  ASSERT(bisection->has_culprit && hit_set_has(&bisection->search.failing, bisection->search.last));
  struct output output;
  (bisection->experiment.as_json ? write_json : write_text)(output_open(&output, NULL), bisection);
  output_close(&output);
}

void tell_range(const struct bisection *bisection) {
  const struct search *search = &bisection->search;
  if (!search->failing.count)
    return;
  int64_t last = search->failing.ranges[search->failing.count - 1].last;
  char *ends[] = {describe_hit(&bisection->space, search->first),
                  describe_hit(&bisection->space, last)};
  bool spans_processes = hit_of(&bisection->space, search->first).sequence->process !=
                         hit_of(&bisection->space, last).sequence->process;
  if (!bisection->has_culprit)
    complain("the range reached: the command first fails somewhere from %s to %s%s", ends[0],
             ends[1], spans_processes ? " in a later process" : "");
  char *replay = command_line(bisection, NULL);
  complain("the least that was seen to fail: %s", replay);
  free(replay);
  free(ends[0]);
  free(ends[1]);
}
