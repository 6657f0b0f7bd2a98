/* Tries workarounds on the whole optimised build, and asks GCC what it can see wrong. */
#include "finding.h"

#include "base/cli.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WARNINGS = 5, RUNS_OF_A_STEADY_CURE = 3, ODDS_AGAINST_A_FALSE_CURE = 2000 };

#define UNDEFINED "-fsanitize=undefined"
#define ADDRESS "-fsanitize=address"

static const struct {
  const char *flag, *meaning, *checker;
  bool is_for_cxx;
} flags[] = {
    {"-fno-strict-aliasing", "accesses an object through a pointer to another type", NULL, false},
    {"-fwrapv", "overflows a signed integer", UNDEFINED, false},
    {"-fno-delete-null-pointer-checks", "passes or uses a null pointer before it tests for one",
     UNDEFINED, false},
    {"-fno-lifetime-dse",
     "relies on an object's bytes before its constructor or after its destructor", NULL, true},
    {"-fno-aggressive-loop-optimizations", "runs past an array's end, or overflows, in a loop",
     ADDRESS ",undefined", false},
    {"-fstack-reuse=none", "uses a local variable or a temporary after its scope has ended",
     ADDRESS, false},
    {"-ftrivial-auto-var-init=zero", "reads a local variable that was never set", "Valgrind",
     false},
    {"-fno-finite-loops", "has a loop with no side effect that never ends", NULL, true},
    {"-fwrapv-pointer", "lets pointer arithmetic overflow", UNDEFINED, false},
    {"-ffp-contract=off", "relies on each floating-point step being rounded", NULL, false},
    {"-fno-fast-math", "relies on NaNs, infinities or the order of floating-point steps", NULL,
     false},
    {"-fno-ipa-ra", "has inline assembly that changes a register without saying so", NULL, false},
};

static const char *const telling_warnings[] = {
    "return-type",     "clobbered",         "uninitialized", "array-bounds",
    "strict-aliasing", "return-local-addr", "nonnull",       "aggressive-loop-optimizations",
    "sequence-point",  "stringop-overflow"};

/* The rarer the failure, the more passes it takes to show that it is gone. */
int runs_of_a_cure(const struct finding *finding) {
  const struct project *project = finding->project;
  if (!project->misses)
    return RUNS_OF_A_STEADY_CURE;
  double failures = project->failures + finding->failures;
  double misses = project->misses + finding->misses;
  int runs = 0;
  /* Laplace's rule gives the chance of each further miss. */
  for (double chance = 1; chance * ODDS_AGAINST_A_FALSE_CURE > 1; runs++)
    chance *= (misses + runs + 1) / (failures + misses + runs + 2);
  return runs;
}

static bool passes(const struct finding *finding) {
  for (int left = runs_of_a_cure(finding); left > 0; left--)
    if (project_try(finding->project, true) != VERDICT_PASSES)
      return false;
  return true;
}

static void add_cure(struct finding *finding, struct cure cure) {
  finding->cures = make_room(finding->cures, finding->cure_count, sizeof cure);
  finding->cures[finding->cure_count++] = cure;
  finding->points_to_program |= cure.meaning != NULL;
}

static const char *guilty_files(const struct finding *finding) {
  struct decisions sources = finding->needed[LEVEL_SOURCES];
  const char *names = "";
  for (size_t i = 0; i < sources.count; i++)
    names =
        format_text("%s%s%s", names, i ? " and " : "", short_path(sources.items[i].source->path));
  return names;
}

/* All else is as the user builds it. */
static bool cures_in_guilty_files(const struct finding *finding, const char *plan) {
  struct decisions sources = finding->needed[LEVEL_SOURCES];
  project_plan_all(finding->project, "");
  for (size_t i = 0; i < sources.count; i++)
    sources.items[i].source->plan = plan;
  return passes(finding);
}

static bool is_cxx(const struct source *source) {
  return strstr(basename(command_load(source->compiles[0].command).compiler), "plus");
}

/* A flag must first cure the guilty functions alone. That is cheaper, and leaves out most flags
   that would only hide the failure by moving code about. */
static void try_flags(struct finding *finding) {
  for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
    if (flags[i].is_for_cxx && !is_cxx(finding->culprit.source))
      continue;
    const char *plan = format_text("%s\n", flags[i].flag);
    plan_needed(finding, finding->needed[LEVEL_FUNCTIONS].count ? LEVEL_FUNCTIONS : LEVEL_SOURCES,
                plan);
    if (project_try(finding->project, false) != VERDICT_PASSES)
      continue;
    struct cure cure = {flags[i].flag, guilty_files(finding), flags[i].meaning, flags[i].checker};
    if (cures_in_guilty_files(finding, plan)) {
      add_cure(finding, cure);
    } else if (finding->has_second_cause) {
      project_plan_all(finding->project, plan);
      cure.place = "every file";
      if (passes(finding))
        add_cure(finding, cure);
    }
  }
}

static bool try_attribute_on(struct finding *finding, const struct decision *function) {
  project_plan_all(finding->project, "");
  function->source->plan = format_text("\nexcept %s\n", function->key);
  if (!passes(finding))
    return false;
  add_cure(finding,
           (struct cure){.text = "__attribute__((optimize(\"O0\")))", .place = function->function});
  return true;
}

static void try_without_optimising(struct finding *finding) {
  struct decisions functions = finding->needed[LEVEL_FUNCTIONS];
  const char *culprit = finding->culprit.function;
  for (size_t i = 0; culprit && i < functions.count; i++)
    if (strcmp(functions.items[i].function, culprit) == 0 &&
        try_attribute_on(finding, &functions.items[i]))
      return;
  if (cures_in_guilty_files(finding, "-O0\n"))
    add_cure(finding, (struct cure){.text = "-O0", .place = guilty_files(finding)});
  else
    finding->has_second_cause = finding->project->fails_in != FAILS_IN_COMPILER;
}

/* A key is GCC's own name for the pass's instance, then the symbol. */
static const char *flag_against(const struct decision *decision) {
  const char *symbol = strrchr(decision->key, ' ');
  if (has_prefix(decision->pass, "ipa-") || decision->callee)
    return format_text("-fno-%s", decision->pass);
  if (strcmp(decision->pass, "vect") == 0)
    return "-fno-tree-loop-vectorize";
  if (strcmp(decision->pass, "bbro") == 0)
    return "-fno-reorder-blocks";
  return format_text("-fdisable-%.*s=%s", (int)(symbol - decision->key), decision->key, symbol + 1);
}

static bool try_flags_against_pass(struct finding *finding, const char *plan) {
  if (!cures_in_guilty_files(finding, plan))
    return false;
  char *text = format_text("%.*s", (int)strlen(plan) - 1, plan);
  for (char *end = text; (end = strchr(end, '\n'));)
    *end = ' ';
  add_cure(finding, (struct cure){.text = text, .place = guilty_files(finding)});
  return true;
}

/* A later instance of the pass often does the same again. */
static void try_without_pass(struct finding *finding) {
  const struct decision *culprit = &finding->culprit;
  const char *alone = format_text("%s\n", flag_against(culprit));
  if (try_flags_against_pass(finding, alone))
    return;
  const char *all = alone;
  struct decisions offered = finding->offered[LEVEL_PASSES];
  for (const struct decision *each = offered.items; each < offered.items + offered.count; each++)
    if (strcmp(each->pass, culprit->pass) == 0 && strcmp(each->function, culprit->function) == 0 &&
        !strstr(all, flag_against(each)))
      all = format_text("%s%s\n", all, flag_against(each));
  if (all != alone)
    try_flags_against_pass(finding, all);
}

static bool is_word_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool names_guilty_function(const struct finding *finding, const char *heading) {
  struct decisions functions = finding->needed[LEVEL_FUNCTIONS];
  for (size_t i = 0; i < functions.count; i++) {
    const char *name = functions.items[i].function;
    name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    /* GCC quotes it, in the locale's way. */
    for (const char *at = heading; *name && (at = strstr(at, name)); at++)
      if (at > heading && !is_word_character(at[-1]) && !is_word_character(at[strlen(name)]) &&
          at[strlen(name)] != '.')
        return true;
  }
  return false;
}

static bool is_telling(const char *line) {
  const char *option = strstr(line, "[-W");
  for (size_t i = 0; option && i < sizeof telling_warnings / sizeof *telling_warnings; i++)
    if (strstr(option, telling_warnings[i]))
      return true;
  return false;
}

static void find_warnings_in(struct finding *finding, struct source *source) {
  const char *plan = "-fdiagnostics-plain-output\n-Wno-error\n-fno-lto\n";
  for (size_t i = 0; i < sizeof telling_warnings / sizeof *telling_warnings; i++)
    plan = format_text("%s-W%s\n", plan, telling_warnings[i]);
  plan_needed(finding, LEVEL_FUNCTIONS, plan);
  /* The search's own flags come first, and would silence these. */
  source->plan += strlen(finding->flags);
  project_compile(finding->project, source, 0);
  const struct capture *output = &finding->project->trial.output;
  char *rest = format_text("%.*s", (int)output->size, output->size ? output->bytes : "");
  bool is_in_guilty_function = false;
  for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
    if (line[strlen(line) - 1] == ':' && !strstr(line, " from "))
      is_in_guilty_function = names_guilty_function(finding, line);
    else if (strstr(line, "inlined from "))
      is_in_guilty_function |= names_guilty_function(finding, line);
    else if (is_in_guilty_function && is_telling(line) && finding->warnings.count < MOST_WARNINGS)
      words_add(&finding->warnings, line);
  }
  finding->points_to_program |= finding->warnings.count > 0;
}

void find_cures(struct finding *finding) {
  complain("trying workarounds");
  try_without_optimising(finding);
  if (finding->project->fails_in != FAILS_IN_COMPILER) {
    try_flags(finding);
    struct decisions sources = finding->needed[LEVEL_SOURCES];
    for (size_t i = 0; i < sources.count; i++)
      find_warnings_in(finding, sources.items[i].source);
  }
  if (!finding->points_to_program && finding->culprit.pass && *finding->culprit.key)
    try_without_pass(finding);
}
