/* What a sweep found and covered, with nothing of how it ran. A sweep fills this in, and so does
   `instr merge` from the JSON of shards. Both then finish it and write it in the same way. */
#ifndef INSTR_TOOLS_RESULTS_RESULTS_H
#define INSTR_TOOLS_RESULTS_RESULTS_H

#include "base/cli.h"
#include "shared/base/table.h"
#include "trial/stack.h"

#include <string.h>

enum { FRAMES_SHOWN = 4, SHORT_STACK = 3, MOST_SHARDS = 100000 };

/* The failures that sweep finds by comparing a trial's results with the clean runs'. */
#define WRONG_OUTPUT "wrong-output"
#define IGNORED_ERROR "ignored-error"
#define DESCRIPTOR_LEAK "descriptor-leak"
#define CHECK_FAILED "check"

struct group_run {
  int64_t position; /* of its call in the plan, which is the same for all shards */
  int64_t hit;
  int64_t process; /* among the results' processes */
};

struct thread_stack {
  struct words command;
  struct stack stack;
};

/* The one run that a report shows for a group. No text is NULL, but for `kept_output`. */
struct example {
  struct group_run run;
  bool is_joint, is_in_fork;
  const char *outcome;
  const char *site;
  const char *call, *short_call; /* the second is as the group's `calls` have it */
  struct words command;
  struct stack stack;
  struct stack failure_stack, first_free;
  struct words failure_command;
  int64_t leaked_bytes;
  const char *difference; /* what is wrong with a result */
  const char *last_line;
  struct thread_stack *threads;
  size_t thread_count;
  const char *spec, *replay, *gdb;
  const char *kept_output;
};

/* The runs with one bug, or with one orderly outcome at one site. */
struct group {
  const char *failure; /* empty for an orderly outcome */
  const char *place;   /* equal for one bug, in one version of the source */
  const char *path;    /* of a leak, a hash of the stack that allocated it; or empty */
  struct words ids; /* its own; then one for each function that is to blame, and for each group that
                       it has taken in */
  const char *distinct_id; /* of a sighting, once it is known which others there are */
  bool is_known;
  struct group_run *runs;
  size_t count;
  struct words calls; /* the different ones that were failed, described */
  struct words sites; /* the ids of theirs */
  struct example example;
  /* The other blocks that the same failures leak. */
  struct group **other_leaks;
  size_t other_leak_count;
};

struct groups {
  struct group **items;
  size_t count;
  struct table by_key;
};

/* Something that the report must say. */
struct remark {
  const char *text;
  bool leaves_untested; /* and so makes the sweep incomplete */
  bool is_beyond_reach; /* no sweep of this kind could fail that program's calls */
  int64_t hits;         /* of the plan that it concerns */
  struct words command; /* of the first process that it concerns */
};

enum { SITES, SHORT_STACKS, STACKS, COVERAGE_KINDS };

struct coverage {
  int64_t total, tried;
  struct table keys; /* of those that were tried */
};

struct swept_process {
  const char *program;
  struct words command;
  int64_t hits;
  const char *why_not_alone; /* NULL if its trials run only its test, or that is the command */
};

/* A finding of the baseline. */
struct known_finding {
  struct words ids;
  const char *failure, *description;
  struct words sites;
  struct words command; /* of the process whose call failed */
  enum known_state { KNOWN_SEEN, KNOWN_GONE, KNOWN_UNCHECKED } state;
};

/* A zeroed one is empty. Its texts last until exit. */
struct results {
  const char *counter;
  bool heap, io, leaks, by_stack;
  const char *scope; /* the options that decide which calls are failed, and what is a finding */
  struct words command;
  const char *project; /* the folder that SARIF's paths start from */

  int64_t total, planned, runs, runs_alone, failed, crashes, wrong_runs, leaky_runs;
  bool interrupted, clean_run_fails;
  const char *stopped_by; /* an option, or NULL */
  struct coverage coverage[COVERAGE_KINDS];
  /* The ids of the sites that have a planned call, and of those with one that was not seen to be
   * tested. */
  struct table planned_sites, open_sites;

  /* Runs with the same place and path. results_finish joins them into `groups`. */
  struct groups sightings;
  struct groups groups;
  struct groups clean_groups;
  struct table remarks;
  struct swept_process *processes;
  size_t process_count;
  struct words left_files;

  const char *baseline_scope; /* NULL if there is no baseline */
  struct known_finding *known;
  size_t known_count;

  /* Of a sweep that is not whole, the shards that it has. Otherwise the count is zero. */
  int64_t shard_count;
  struct table shards;
  uint64_t plan; /* a hash of the calls that were dealt out to the shards */

  struct arena arena;
};

static inline bool is_finding(const struct group *group) { return *group->failure; }

static inline bool has_failure(const struct group *group, const char *failure) {
  return strcmp(group->failure, failure) == 0;
}

static inline bool is_any_leak(const struct group *group) {
  return has_failure(group, "leak") || has_failure(group, DESCRIPTOR_LEAK);
}

/* An id is a hash, in hexadecimal. */
const char *id_text(uint64_t hash, struct arena *arena);
uint64_t id_hash(const char *id);

/* results.c */

/* Each text is said once, and is copied. */
struct remark *add_remark(struct results *results, const char *text);
struct remark *add_untested(struct results *results, const char *reason, struct words command,
                            int64_t hits);
/* The caller frees it. */
char *describe_remark(const struct remark *remark);
bool is_complete(const struct results *results);
void cover(struct results *results, int kind, uint64_t key);
enum status status_of_sweep(const struct results *results);
/* "Covered 5 of 9 sites" and "3 findings.", and the like. The caller frees them. */
char *describe_coverage(const struct results *results);
char *describe_verdict(const struct results *results);

/* The one with this model's place and path. If it is new, it has no run yet. */
struct group *sighting_like(struct results *results, struct groups *groups,
                            const struct group *model);
void group_add_run(struct group *group, struct group_run run);
/* Copies those that the list lacks. */
void add_missing(struct results *results, struct words *list, struct words more);
/* Its runs, calls, sites and ids. */
void group_take_in(struct results *results, struct group *group, const struct group *other);
/* Whether they are equal, but for the folders of their words. */
bool is_same_command(struct words a, struct words b);
/* The replay of a joint trial does not depend on which twin starts first. */
bool is_better_example(const struct example *example, const struct group *group);
/* As when a script goes on after a crash. */
bool is_hidden(const struct group *group);
/* Where the bug is, as one line. The caller frees it. */
char *describe_failure(const struct group *group);

/* finish.c: makes the groups, puts the worst first, and compares them with the baseline. */
void results_finish(struct results *results);
bool is_known_id(const struct results *results, const char *id);

/* load.c. These exit if the file is not a sweep's JSON. */

bool is_sweep_json(const char *path);
/* A shard's paths are moved to `project`, unless that is NULL. */
void results_load(struct results *results, const char *path, const char *project);
void results_load_baseline(struct results *results, const char *path);

/* shards.c: loads the files, and joins them. Exits if they are not shards of one sweep. */
void results_merge(struct results *results, char **paths, size_t count);

/* text.c, json.c and sarif.c */

enum results_format { RESULTS_TEXT, RESULTS_JSON, RESULTS_SARIF };
#define RESULTS_FORMATS "text, json, sarif"

void write_results(struct sink *sink, const struct results *results, enum results_format format);
void write_results_text(struct sink *sink, const struct results *results);
void write_results_json(struct sink *sink, const struct results *results);
void write_results_sarif(struct sink *sink, const struct results *results);
/* Its first lines, without the failed call. */
void write_failure(struct sink *sink, const struct group *group, bool names_process);

/* JSON has these under the same names. Shards' counts add up. */
#define COUNTS_OF_RUNS(X)                                                                          \
  X(planned) X(runs) X(runs_alone) X(failed) X(crashes) X(wrong_runs) X(leaky_runs)
#define FLAGS_OF_RESULTS(X) X(heap) X(io) X(leaks) X(by_stack) X(interrupted) X(clean_run_fails)

#define SWEEP_FORMAT "instr-sweep"
enum { SWEEP_VERSION = 1 };
extern const char *const coverage_keys[COVERAGE_KINDS];

#endif
