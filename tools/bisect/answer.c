/* What bisect prints: its answer, or else how far it got and what to try next. */
#include "abi/abi.h"
#include "bisection.h"
#include "shared/render/report.h"
#include "shared/base/assertion.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HITS_TO_STOP_AT = 8, MOST_SUGGESTIONS = 4 };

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
  json_text(&object, "counter", bisection->experiment.typed_counter);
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

static void suggest_return(const struct call *call) {
  const char *name = call->site.function;
  int parameter = fitting_parameter(call);
  if (parameter)
    complain("a skipped %s returns zero. If it returns its argument when it changes nothing, build "
             "with return=%s:arg%d, or set INSTR_RETURN=%s:arg%d",
             name, name, parameter, name, parameter);
  else if (*call->signature == ABI_HAS_RESULT)
    complain("a skipped %s returns zero. If another value means that it did nothing, build with "
             "return=%s:VALUE, or set INSTR_RETURN=%s:VALUE",
             name, name, name);
  else
    complain("if the program cannot do without %s, leave it out of --counter", name);
}

/* The calls to suspect are those that an unresolved run was the first to skip. */
void advise_on_skipping(const struct bisection *bisection) {
  struct outcome outcome = bisection->other_outcome;
  bool crashes = bisection->other_crashed || outcome_is_crash(outcome);
  complain("%s hits %s (%s)", bisection->space.on_executes ? "skipping" : "executing",
           crashes                           ? "crashes the program"
           : outcome.kind == OUTCOME_TIMEOUT ? "makes the command hang"
                                             : "makes the command go wrong in another way",
           name_outcome(outcome).text);
  const struct call *named[MOST_SUGGESTIONS];
  size_t count = 0;
  for (size_t i = bisection->sighting_count; i-- > 0 && count < MOST_SUGGESTIONS;) {
    const struct sighting *sighting = &bisection->sightings[i];
    bool is_new = bisection->space.on_executes && sighting->verdict == VERDICT_UNRESOLVED &&
                  sighting->decision == sighting->limit;
    for (size_t j = 0; j < count; j++)
      is_new &= strcmp(named[j]->site.function, sighting->call.site.function) != 0;
    if (is_new)
      suggest_return(named[count++] = &sighting->call);
  }
  if (!crashes && outcome.kind == OUTCOME_EXIT &&
      outcome.number != bisection->failure.unresolved_status)
    complain("if that status is a pass, say so with --pass-status=%d", outcome.number);
}

/* A context is there already. An argument that varied is what the threads were dealt. */
static int worth_as_key(const struct fact *fact, const char *present_key) {
  if (fact->is_address || (present_key && !strcmp(fact->name, present_key)) ||
      (fact->is_context && !strcmp(fact->name, "function")))
    return 1;
  return 2 + fact->is_context + 2 * fact->varies;
}

void advise_on_races(const struct bisection *bisection, const struct call *example) {
  const char *key = bisection->space.key;
  const struct fact *best = NULL;
  for (const struct fact *fact = example->facts; fact < example->facts + example->fact_count;
       fact++)
    if (!best || worth_as_key(fact, key) > worth_as_key(best, key))
      best = fact;
  const char *advice = "number the hits within something that one thread does at a time";
  bool is_usable = best && worth_as_key(best, key) > 1;
  if (is_usable && best->is_context) {
    complain("%s: try --by=%s", advice, best->name);
    return;
  }
  char *expression = best && best->is_address && !best->is_context
                         ? format_text("%s->FIELD", best->name)
                         : format_text("%s", is_usable ? best->name : "PARAMETER");
  complain("%s: build with key=%s:%s, and give --by=%s", advice,
           best ? example->site.function : "FUNCTION", expression, expression);
  free(expression);
}

void advise_on_inconsistency(void) {
  complain("remove what varies between runs (threads, time, random seeds, files left behind), or "
           "say which failure you mean with --exit-status, --signal or --match");
}
