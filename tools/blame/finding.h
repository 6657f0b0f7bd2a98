/* What `instr blame` finds out, and the steps that do so. */
#ifndef INSTR_TOOLS_BLAME_FINDING_H
#define INSTR_TOOLS_BLAME_FINDING_H

#include "project.h"
#include "stand_in/differences.h"

/* In the order in which they are tried. */
#define BASELINES WORDS("-O0", "-Og", "-O1")

enum { MOST_SETS_IN_MINIMISING = 120 };

struct function {
  const char *name;   /* NULL if there is no function */
  const char *symbol; /* NULL if it stands for several instances of a template */
  const char *file;   /* where it is defined */
  int line, last_line;
  const char *key; /* of the decision to optimise it; or NULL */
};

/* Each search is within the answer of the one before. Hunks take the place of functions and passes
   where no optimisation matters. */
enum level { LEVEL_UNITS, LEVEL_FLAGS, LEVEL_HUNKS, LEVEL_FUNCTIONS, LEVEL_PASSES, LEVEL_COUNT };

struct source_line {
  const char *file;
  int line;
  bool removed;
};

/* To make a unit as the bad build does, to give it one of that build's flags or one hunk of its
   preprocessed text, to optimise one of its functions, or to run one pass on that. */
struct decision {
  struct unit *unit;
  const char *key; /* as a plan has it */
  struct difference difference;
  struct source_line hunk; /* its first line; the file is NULL for the system's headers */
  int last_line;
  struct function function, callee;
  const char *pass; /* or NULL */
  bool is_at_link;  /* lto1 takes it */
};

struct decisions {
  struct decision *items;
  size_t count;
};

struct source_lines {
  struct source_line *items;
  size_t count;
};

struct cause {
  /* What each level offered, and the smallest failing set. A level that told nothing is not used.
   */
  struct decisions offered[LEVEL_COUNT], needed[LEVEL_COUNT];
  bool is_used[LEVEL_COUNT];
  enum level level; /* of the culprit */
  struct decision culprit;
  bool is_minimal;
  const char *limit; /* why the search went no deeper, as a sentence; or NULL */

  bool needs_lto, without_lto;
  bool is_portable;           /* the search of flags took in those that choose a processor */
  const char *refused_level;  /* of a function that is not optimised, such as "-O0" */
  struct decisions functions; /* every instance of each, to look symbols up in */

  struct source_lines changes, assembly;
  struct words before, after; /* the IR */
};

struct cure {
  const char *text;              /* flags, or an attribute */
  const char *place;             /* where it goes */
  const char *meaning, *checker; /* what it points to, and what would find that; or NULL */
};

/* Something that points to a fault in the program. */
struct sign {
  const char *text;
  const char *checker; /* or NULL */
  bool is_warning;     /* of GCC's */
};

#define UNDEFINED_SANITIZER "-fsanitize=undefined"
#define ADDRESS_SANITIZER "-fsanitize=address"
#define VALGRIND "Valgrind"

struct finding {
  struct project *project;
  const char *good_build;     /* or NULL */
  bool has_good_build_passed; /* itself, and not only as a mixture */
  bool wants_all;
  const char *baseline; /* as a plan has it */
  const char *shared; /* lines for every good plan: what the files must agree on, and is harmless */
  bool is_narrowed;
  struct outcome outcome;
  const char *output, *build_output; /* of the failing test, and of the bad build */

  /* Without --all, only the first has more than its units. */
  struct cause **causes;
  size_t cause_count;
  bool is_whole; /* the test passes with all of them set aside */
  /* Of a flaky search: its runs that had the cause, and the chance that each level is right. */
  int failures, misses;
  double confidence;

  struct cure *cures;
  size_t cure_count;
  struct sign *signs;
  size_t sign_count;
};

/* ends.c. Runs the bad build and then a good one, and exits unless the two disagree. */
void check_ends(struct finding *finding);
/* Checks the good end again, with the user's own build. */
void leave_shortcut(struct finding *finding);
/* evidence.c. For a test that fails at -O0: each piece of its code that was not built so. */
struct words find_unseen_code(struct project *project, bool *has_run_own_code);

/* plans.c */

bool is_recorded(const struct finding *finding);
/* Whether the good build makes the unit in another way. */
bool has_good_side(const struct finding *finding, struct unit *unit);
struct differences differences_of(const struct finding *finding, const struct unit *unit,
                                  bool is_portable);
struct words fast_math_of(const struct unit *source);
/* For the optimize attribute of a function that is refused. */
const char *refused_options(const struct unit *unit, const char *level);
void plan_good(const struct finding *finding);
/* The bad build, apart from what has been set aside. */
void plan_rest(const struct finding *finding);
/* Just the needed decisions are on, down to `level`. Their sources get `more_flags` too. */
void plan_needed(const struct finding *finding, const struct cause *cause, enum level level,
                 const char *more_flags);
/* The same for the guilty functions with all their passes, or the guilty files if none is known. */
void plan_guilty_code(const struct finding *finding, const struct cause *cause,
                      const char *more_flags);

/* decisions.c */

void add_decision(struct decisions *list, struct decision decision);
/* The units that any cause needs, each once. */
enum { SOURCES = 1, LINKS = 2 };
struct decisions guilty_units(const struct finding *finding, int kinds);
struct decisions units_of(const struct cause *cause, int kinds);
/* Whether the cause is in what the preprocessor makes of the source, and in no optimisation. */
bool is_only_in_the_source(const struct cause *cause);
/* Fills in what a level offers, given the answers of those before it. */
void offer_decisions(struct finding *finding, struct cause *cause, enum level level);
/* Fills in the changed lines, the IR and the places of inline assembly. */
void inspect_cause(struct finding *finding, struct cause *cause);

/* causes.c. Exits if no answer can be confirmed. */
void find_causes(struct finding *finding);
/* Exits if what passed during the search does not pass now. */
void check_steadiness(const struct finding *finding);
/* The one that a workaround should keep from being optimised, or NULL. */
const struct decision *function_to_set_aside(const struct cause *cause);
/* Whether the plans pass in so many runs in a row that it is no luck, and how many that is. */
bool passes_for_sure(const struct finding *finding);
int runs_of_a_cure(const struct finding *finding);
/* Says on stderr what is being done, and how many builds there have been. */
void announce(const struct finding *finding, const char *work);

/* mixing.c */

/* Returns whether it has taken any of the units out of the search. It does so at most once. */
bool narrow_from_bad_end(struct finding *finding, struct decisions units);
/* For the latest cause, if the bad build fails without it too. If so, that cause is forgotten. */
bool was_mere_disagreement(struct finding *finding, const struct cause *cause);

/* cures.c */
void find_cures(struct finding *finding);
void find_cure_against_pass(struct finding *finding);

/* signs.c */
void find_signs(struct finding *finding);
void add_sign(struct finding *finding, struct sign sign);
bool points_to_program(const struct finding *finding);

/* facts.c: what both forms of the answer say */

/* From the current folder, if it is below that. */
const char *short_path(const char *path);
struct words paths_of(struct decisions units);
/* With its parameters in C++. */
const char *signature_or_name(const struct function *function);
/* "a", "a and b", "a, b and c". */
const char *join_with_and(struct words words);
const char *text_of_line(const struct source_line *line);
const char *command_for_replay(const struct project *project);
/* NULL unless GCC is the last suspect. */
const char *command_for_report(const struct finding *finding);
/* All that the failure needs apart from the culprit and the flags. */
struct decisions other_needs(const struct cause *cause);
double failure_rate(const struct finding *finding);
/* How many causes the search has followed past their files. */
size_t full_causes(const struct finding *finding);

/* write_text.c and write_json.c */
void write_finding_as_text(struct sink *sink, const struct finding *finding, bool with_ir);
void write_finding_as_json(struct sink *sink, const struct finding *finding, bool with_ir);

#endif
