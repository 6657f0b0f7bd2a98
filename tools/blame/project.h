/* The user's build and test, run under a plan for each unit. */
#ifndef INSTR_TOOLS_BLAME_PROJECT_H
#define INSTR_TOOLS_BLAME_PROJECT_H

#include "stand_in/workspace.h"
#include "trial/failure.h"

/* A source, or the output of a link. */
struct unit {
  const char *path;
  bool is_link;
  const char *plan;       /* for the next build; "" is plain */
  const char *built_plan; /* the hash of the plan of its outputs */
  /* In the last build that made it. A source of a static and a shared library has two. */
  struct step *steps;
  size_t step_count;
  int last_build;
  /* The build made it for its own use, as config.guess does, and need not make it again. */
  bool is_temporary;
  /* These two are worked out when first needed. */
  enum { GOOD_SIDE_UNKNOWN, GOOD_SIDE_NONE, GOOD_SIDE_DIFFERS } good_side;
  struct words *inputs; /* of a link: its objects and archives */

  /* What the search has put back as the good build has it, to look for another cause: the whole
     unit, or the functions with these keys. */
  bool is_set_aside;
  struct words functions_set_aside;
};

static inline bool is_source(const struct unit *unit) {
  return !unit->is_link && !unit->is_temporary;
}

struct project {
  const char *build;
  char **test;
  double timeout; /* of the test */
  struct failure failure;

  enum { FAILS_IN_TEST, FAILS_IN_BUILD, FAILS_IN_COMPILER } fails_in;
  struct unit *refused;   /* if the build fails: the source that did not compile, if any */
  const char *crash_pass; /* if the compiler does, and it is known where */
  int failures, misses;   /* how often the build as it is has failed, and passed */

  struct unit **units;
  size_t unit_count;
  const char *default_plan;
  const char *lto_plan; /* the plugin's, for every link; or "" */
  /* Delete every output before a build, and run the user's command as it was given. */
  bool is_thorough;
  /* Trials do without the user's build, and the units are only those of the test's code. */
  bool takes_shortcut;
  int jobs;           /* how many compiles the user's build runs at once */
  struct trial trial; /* the latest */
  int builds, compiles, tests;
};

/* project.c: building */

void project_open(struct project *project);
/* Puts the plain build back. It is also done at exit. */
void project_restore(void);

void project_add_unit(struct project *project, struct unit *unit);
void project_sort_units(struct project *project, size_t from);
void project_plan_all(struct project *project, const char *plan);
/* Returns whether it succeeded. */
bool project_build(struct project *project);
/* Whether the tree holds a whole build by the plans. */
bool project_is_built(const struct project *project);
/* Runs the good build, and keeps its steps for the plans that say RECORDED. Returns whether it has
   written over any output of the bad build. Exits if it fails. */
bool project_record(struct project *project, const char *build);

/* Runs a command that is not the build, and returns whether its status was 0. */
bool project_run(struct project *project, struct words command, double timeout);
/* The same for GCC's programs and the like. Exits if they run out of space. */
bool project_run_tools(struct project *project, struct words command, double timeout);
/* The same for shell commands that can run side by side. */
bool project_run_jobs(struct project *project, struct words commands);
/* Compiles, outside the build, each source that has not been compiled by its plan. */
void project_compile_all(struct project *project);
/* Compiles the source by its plan, outside the build, and returns what came of that command. */
const struct step *project_compile(struct project *project, const struct unit *source,
                                   size_t which);
/* The same, but it runs no compiler for a plan that has been seen before. */
const struct step *project_known_step(struct project *project, const struct unit *source,
                                      size_t which);
/* What GCC says as it compiles the source by a new plan, until that time is up. */
char *project_diagnostics(struct project *project, const struct unit *source, double timeout);
/* Links again by the plans, and returns the path of the plugin's log of that. */
const char *project_link_log(struct project *project);

bool has_succeeded(const struct step *step);
struct command command_of(const struct unit *unit);
char *text_of_output(const struct project *project);
const char *log_of(const struct step *step);
/* The lines of a plugin's log that start with `kind`, each as its other fields. */
struct words *log_lines(const char *log, const char *kind, size_t *count);

/* tested_code.c */

struct tested_code {
  struct words files;       /* the programs and libraries, apart from the system's */
  struct words blind_spots; /* the programs whose libraries and children could not be seen */
};

struct tested_code project_trace_test(struct project *project);

/* shortcut.c */

enum shortcut_change { SHORTCUT_IMPOSSIBLE, SHORTCUT_GROWN, SHORTCUT_WHOLE };

/* Runs the test, and takes in the links that it has not run before. The first call needs the plain
   build in the tree. */
enum shortcut_change shortcut_follow_test(struct project *project);
bool shortcut_build(struct project *project, bool links_all);
/* Whether the trial's files are still in the tree, as they are not if the test runs make. */
bool shortcut_is_intact(void);
/* Goes back to the user's build and all its units. The shortcut cannot be taken again. */
void shortcut_leave(struct project *project);

/* verdicts.c */

enum verdict project_test(struct project *project);
/* Builds and tests by the plans, unless the same code has had a verdict and none is `demanded`.
   Exits if a test that was taken for a steady one changes its verdict. */
enum verdict project_try(struct project *project, bool demanded);
_Noreturn void stop_as_inconsistent(void);
/* The pass and the function, either of which may be "". */
struct words crash_site(const struct step *step);

#endif
