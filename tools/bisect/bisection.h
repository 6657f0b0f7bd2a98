/* The state of instr bisect, and its steps. */
#ifndef INSTR_TOOLS_BISECT_BISECTION_H
#define INSTR_TOOLS_BISECT_BISECTION_H

#include "call.h"
#include "census.h"
#include "trial/experiment.h"
#include "trial/failure.h"

/* A watched hit in one run. */
struct sighting {
  int64_t decision;
  struct call call;
  enum verdict verdict;
  int64_t limit; /* the run's first decision that was off */
};

/* Why the failing set may hold hits that it does not need. */
enum shortfall { IS_MINIMAL, HITS_ARE_RENUMBERED, RUNS_WERE_UNRESOLVED, BUDGET_IS_SPENT };

struct bisection {
  struct experiment experiment;
  struct failure failure;
  int budget;
  struct words options;    /* as they were typed, but for --counter and --format */
  struct words candidates; /* after a screening, the functions that cure, likeliest first */

  struct hit_space space;
  struct search search;
  int runs;
  struct sighting *sightings;
  size_t sighting_count;
  struct arena arena;
  bool threads_share_hits;

  struct {
    struct trial trial;
    struct snapshot run;
    int crashes; /* of processes that had hits */
  } latest;
  /* A script can hide a crash. There may be as many as in the ends; any number before that is
     known. */
  int usual_crashes;
  double untouched_seconds; /* known only while advice is tried */

  /* The latest run that was unresolved. */
  struct outcome other_outcome;
  char *other_spec;
  bool other_crashed; /* a process with hits did, whatever the command's status */

  /* Once the boundary is known. */
  bool has_culprit;
  struct call culprit;
  struct outcome outcome;
  enum shortfall shortfall;
  bool was_cut_short; /* a run ended before the culprit, with its hits as usual until then */
  /* The last of the failing set's calls, in a run of that very set. */
  struct call *members;
  int64_t member_count;
};

static inline const char *with_item(const char *list, const char *item, struct arena *arena) {
  return list ? ARENA_JOIN(arena, list, ",", item) : item;
}

/* Forgets what was learnt of any other counter. The name must last. */
void use_counter(struct bisection *bisection, const char *counter);

/* Each of these becomes the latest run. The first logs nothing, and leaves no other mark. */
enum verdict run_aside(struct bisection *bisection, struct trial_settings settings,
                       const char *spec, const char *watch);
enum verdict run_once(struct bisection *bisection, const char *spec, const char *watch);
enum verdict run_repeatedly(struct bisection *bisection, const char *spec, const char *watch);
enum verdict run_watching(struct bisection *bisection, const struct hit_set *on,
                          const struct hit_set *watched);

/* And these take what it showed. */
struct call latest_call(struct bisection *bisection, int64_t decision);
void add_sighting(struct bisection *bisection, int64_t decision, enum verdict verdict,
                  int64_t limit);
void note_other_outcome(struct bisection *bisection, const char *spec);
void survey(struct bisection *bisection, const char *spec);

/* Decides whether executing or skipping causes the failure, and gives the other end's verdict.
   Returns false, having said why, unless just one end fails. */
bool choose_direction(struct bisection *bisection, enum verdict *empty);

/* Chooses a function to search, among those of the counter if there is one. Returns false, having
   said why, if none will do. */
bool screen_functions(struct bisection *bisection);

/* Whether the culprit may fail only because its callees are skipped, or because one of them runs.
 */
bool may_blame_callees(struct bisection *bisection);

void minimise(struct bisection *bisection);
void watch_members(struct bisection *bisection);

/* These go to stdout, except that with JSON the first goes to stderr. */
void tell_culprit(const struct bisection *bisection);
void tell_answer(const struct bisection *bisection);

/* And these to stderr. */
void tell_call(const struct call *call);
void tell_range(const struct bisection *bisection);
void tell_candidates(const struct bisection *bisection);

/* Advice goes to stderr too. The first two run the command, to see that theirs works. */
void advise_on_skipping(struct bisection *bisection);
void advise_on_races(struct bisection *bisection, const struct call *example);
void advise_on_inconsistency(void);

#endif
