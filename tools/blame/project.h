/* The user's build and test, run under a plan for each source. However this program ends, the
   build is left with no object that a plan made. */
#ifndef INSTR_TOOLS_BLAME_PROJECT_H
#define INSTR_TOOLS_BLAME_PROJECT_H

#include "trial/failure.h"
#include "workspace.h"

struct source {
  const char *path;
  const char *plan;       /* for the next build; "" is plain */
  const char *built_plan; /* the hash of the plan of its objects */
  /* In the last build that compiled it. A static and a shared library make two. */
  struct compile *compiles;
  size_t compile_count;
  int last_build;
};

struct project {
  const char *build;
  char **test;
  double timeout; /* of the test */
  struct failure failure;

  enum { FAILS_IN_TEST, FAILS_IN_BUILD, FAILS_IN_COMPILER } fails_in;
  const struct source *refused; /* if the build fails: the source that did not compile, if any */
  const char *crash_pass;       /* if the compiler does */
  int failures, misses;         /* how often the build as it is has failed, and passed */

  struct source **sources;
  size_t source_count;
  const char *default_plan;
  struct trial trial; /* the latest */
  int builds, compiles, tests;
};

void project_open(struct project *project);
/* Puts the plain build back. It is also done at exit. */
void project_restore(void);

void project_plan_all(struct project *project, const char *plan);
/* Returns whether it succeeded. */
bool project_build(struct project *project);
enum verdict project_test(struct project *project);
/* Builds and tests by the plans, unless the same code has had a verdict and none is `demanded`.
   Exits if a test that was taken for a steady one changes its verdict. */
enum verdict project_try(struct project *project, bool demanded);
_Noreturn void stop_as_inconsistent(void);

/* Compiles the source by its plan, outside the build, and returns what came of that command. */
const struct compile *project_compile(struct project *project, const struct source *source,
                                      size_t which);
/* The lines of the plugin's log that start with `kind`, each as its other fields. */
struct words *log_lines(const struct compile *compile, const char *kind, size_t *count);
/* The pass and the function, either of which may be "". */
struct words crash_site(const struct compile *compile);

/* Exits unless the plugin can work with the compilers of the last build. */
void project_check_compilers(struct project *project);
bool has_ended(const struct compile *compile, const char *ending);

#endif
