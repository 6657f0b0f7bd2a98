/* One run of the command for bisect: its verdict, and the hits that it showed. */
#include "bisection.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_SPEC_SHOWN = 60 };

static int count_crashes(const struct trace *trace) {
  int count = 0;
  for (size_t i = 0; i < trace->count; i++) {
    const struct traced_process *process = trace->processes[i];
    count += has_hits(process) && died_of_crash(process);
  }
  return count;
}

void use_counter(struct bisection *bisection, const char *counter) {
  bisection->space.counter = bisection->experiment.settings.variables[VARIABLE_TRACED] = counter;
  bisection->space.count = bisection->sighting_count = 0;
  bisection->threads_share_hits = false;
  bisection->usual_crashes = INT32_MAX;
  search_free(&bisection->search);
  bisection->search = (struct search){bisection->search.run, .context = bisection};
}

enum verdict run_aside(struct bisection *bisection, struct trial_settings settings,
                       const char *spec, const char *watch) {
  char *counters = with_users_counters(spec);
  settings.variables[VARIABLE_COUNTER] = counters;
  settings.variables[VARIABLE_WATCH] = watch && *watch ? watch : NULL;
  trial_run(&bisection->latest.trial, &settings);
  free(counters);
  snapshot_free(&bisection->latest.run);
  trial_load(&bisection->latest.trial, &bisection->latest.run);
  bisection->latest.crashes = count_crashes(&bisection->latest.trial.trace);
  enum verdict verdict = failure_judge(&bisection->failure, &bisection->latest.trial);
  bool is_named = verdict == VERDICT_FAILS && bisection->failure.by_output;
  return bisection->latest.crashes > bisection->usual_crashes && !is_named ? VERDICT_UNRESOLVED
                                                                           : verdict;
}

void note_other_outcome(struct bisection *bisection, const char *spec) {
  free(bisection->other_spec);
  bisection->other_spec = format_text("%s", spec);
  bisection->other_outcome = bisection->latest.trial.outcome;
  bisection->other_crashed = bisection->latest.crashes > 0;
}

enum verdict run_once(struct bisection *bisection, const char *spec, const char *watch) {
  enum verdict verdict = run_aside(bisection, bisection->experiment.settings, spec, watch);
  if (verdict == VERDICT_UNRESOLVED)
    note_other_outcome(bisection, spec);
  /* The end is what changes from run to run. */
  size_t cut = strlen(spec) > LONGEST_SPEC_SHOWN ? strlen(spec) - LONGEST_SPEC_SHOWN : 0;
  complain("run %d: %s%s %s (%s)", ++bisection->runs, cut ? "..." : "", spec + cut,
           verdict_text(verdict), name_outcome(bisection->latest.trial.outcome).text);
  return verdict;
}

enum verdict run_repeatedly(struct bisection *bisection, const char *spec, const char *watch) {
  enum verdict verdict = run_once(bisection, spec, watch);
  for (int i = 1; i < bisection->failure.repeats; i++)
    if (run_once(bisection, spec, watch) != verdict) {
      complain("the command is inconsistent: two runs with %s disagree", spec);
      advise_on_inconsistency();
      exit(STATUS_NO_ANSWER);
    }
  return verdict;
}

struct call latest_call(struct bisection *bisection, int64_t decision) {
  return find_call(&bisection->space, decision, &bisection->latest.run,
                   &bisection->latest.trial.trace, &bisection->arena);
}

void add_sighting(struct bisection *bisection, int64_t decision, enum verdict verdict,
                  int64_t limit) {
  struct sighting sighting = {decision, latest_call(bisection, decision), verdict, limit};
  if (!sighting.call.processes)
    return;
  bisection->sightings =
      make_room(bisection->sightings, bisection->sighting_count, sizeof sighting);
  bisection->sightings[bisection->sighting_count++] = sighting;
}

enum verdict run_watching(struct bisection *bisection, const struct hit_set *on,
                          const struct hit_set *watched) {
  char *spec = decisions_spec(&bisection->space, on);
  char *watch = decisions_watch(&bisection->space, watched);
  enum verdict verdict = run_repeatedly(bisection, spec, watch);
  free(watch);
  free(spec);
  return verdict;
}

/* Takes the hits of the latest run, which had this counter. */
void survey(struct bisection *bisection, const char *spec) {
  struct trial *trial = &bisection->latest.trial;
  size_t with_hits = 0;
  for (size_t i = 0; i < trial->trace.count; i++)
    with_hits += has_hits(trial->trace.processes[i]);
  if (!with_hits && hits_seen(&bisection->latest.run, spec))
    die("%s", UNRECORDED_HITS);
  struct snapshot run = bisection->latest.run;
  bisection->latest.run = (struct snapshot){0};
  struct trace trace;
  trial_copy_trace(trial, &trace);
  /* A second run shows which words of a command line vary. */
  if (with_hits > 1)
    run_once(bisection, spec, NULL);
  trace_choose_selectors(&trace, &trial->trace);
  hit_space_fill(&bisection->space, &run, &trace);
  bisection->sighting_count = 0;
  trace_free(&trace);
  snapshot_free(&run);
}
