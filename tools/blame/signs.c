/* Looks for anything that points to a fault in the program. Only if there is none is GCC suspected.
 */
#include "finding.h"

#include "base/cli.h"

#include <ctype.h>
#include <string.h>

enum { MOST_WARNINGS = 5, MOST_PLACES = 3, SECONDS_FOR_ANALYZER = 30 };

void add_sign(struct finding *finding, struct sign sign) {
  for (size_t i = 0; i < finding->sign_count; i++)
    if (strcmp(finding->signs[i].text, sign.text) == 0)
      return;
  finding->signs = make_room(finding->signs, finding->sign_count, sizeof sign);
  finding->signs[finding->sign_count++] = sign;
}

bool points_to_program(const struct finding *finding) {
  for (size_t i = 0; i < finding->cure_count; i++)
    if (finding->cures[i].meaning)
      return true;
  return finding->sign_count > 0;
}

/* What the search has seen already */

static void find_complaints_of_glibc(struct finding *finding) {
  struct words starts =
      WORDS("*** buffer overflow detected", "*** stack smashing detected", "*** longjmp causes",
            "double free or corruption",
            "free(): ", "malloc(): ", "realloc(): ", "munmap_chunk(): ", "corrupted size",
            "corrupted double-linked list");
  for (size_t i = 0; i < starts.count; i++) {
    const char *line = strstr(finding->output, starts.items[i]);
    if (line)
      add_sign(finding, (struct sign){.text = format_text("glibc stopped the program: %.*s",
                                                          (int)strcspn(line, "\n"), line),
                                      ADDRESS_SANITIZER});
  }
}

static void find_assembly(struct finding *finding, const struct cause *cause) {
  struct words places = {0};
  struct source_lines lines = cause->assembly;
  for (size_t i = 0; i < lines.count && places.count < MOST_PLACES; i++)
    if (!is_system_file(lines.items[i].file))
      words_add(&places,
                format_text("%s:%d", short_path(lines.items[i].file), lines.items[i].line));
  if (places.count)
    add_sign(finding,
             (struct sign){
                 .text = format_text("The guilty code has inline assembly, at %s. No tool checks "
                                     "its constraints: look for a missing \"&\", \"+\", clobber "
                                     "or volatile.",
                                     join_with_and(places))});
}

static void find_assertions(struct finding *finding, const struct cause *cause) {
  struct decisions flags = cause->needed[LEVEL_FLAGS];
  for (size_t i = 0; is_only_in_the_source(cause) && i < flags.count; i++)
    if (has_prefix(or_else(flags.items[i].difference.bad, ""), "-DNDEBUG"))
      add_sign(finding,
               (struct sign){.text = "NDEBUG removes each assert, and with it whatever its "
                                     "argument does."});
}

/* GCC's warnings */

/* An option also stands for those that end or begin with it, such as -Wmaybe-uninitialized. */
static const struct telling_warning {
  const char *option, *checker;
} telling_warnings[] = {{.option = "return-type", UNDEFINED_SANITIZER},
                        {.option = "clobbered"},
                        {.option = "uninitialized", VALGRIND},
                        {.option = "array-bounds", ADDRESS_SANITIZER},
                        {.option = "strict-aliasing"},
                        {.option = "return-local-addr", ADDRESS_SANITIZER},
                        {.option = "nonnull", UNDEFINED_SANITIZER},
                        {.option = "aggressive-loop-optimizations", UNDEFINED_SANITIZER},
                        {.option = "sequence-point"},
                        {.option = "stringop-overflow", ADDRESS_SANITIZER},
                        {0}},
  analyzer_warnings[] = {{.option = "use-of-uninitialized-value", VALGRIND},
                         {.option = "use-after-free", ADDRESS_SANITIZER},
                         {.option = "double-free", ADDRESS_SANITIZER},
                         {.option = "stale-s", ADDRESS_SANITIZER},
                         {.option = "out-of-bounds", ADDRESS_SANITIZER},
                         {.option = "analyzer-null-", UNDEFINED_SANITIZER},
                         {.option = "analyzer-shift-count", UNDEFINED_SANITIZER},
                         {.option = "analyzer-write-to-"},
                         {0}},
  link_warnings[] = {{.option = "lto-type-mismatch"}, {.option = "-Wodr"}, {0}};

static void add_if_telling(struct finding *finding, const char *line,
                           const struct telling_warning *kinds) {
  size_t warnings = 0;
  for (size_t i = 0; i < finding->sign_count; i++)
    warnings += finding->signs[i].is_warning;
  const char *option = strstr(line, "[-W");
  for (; option && warnings < MOST_WARNINGS && kinds->option; kinds++)
    if (strstr(option, kinds->option))
      add_sign(finding, (struct sign){.text = line, kinds->checker, .is_warning = true});
}

static bool is_word_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

static bool names_guilty_function(const struct cause *cause, const char *heading) {
  struct decisions functions = cause->needed[LEVEL_FUNCTIONS];
  for (size_t i = 0; i < functions.count; i++) {
    const char *name = functions.items[i].function.name;
    name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    /* GCC quotes it, in the locale's way. */
    for (const char *at = heading; *name && (at = strstr(at, name)); at++)
      if (at > heading && !is_word_character(at[-1]) && !is_word_character(at[strlen(name)]) &&
          at[strlen(name)] != '.')
        return true;
  }
  return false;
}

static void find_warnings_in(struct finding *finding, const struct cause *cause,
                             const struct unit *source, const struct telling_warning *kinds) {
  char *rest = project_diagnostics(finding->project, source,
                                   kinds == analyzer_warnings ? SECONDS_FOR_ANALYZER : 0);
  bool knows_functions = cause->needed[LEVEL_FUNCTIONS].count;
  bool is_in_guilty_function = false;
  for (const char *line; (line = strsep(&rest, "\n"));) {
    if (has_suffix(line, ":") && !strstr(line, " from "))
      is_in_guilty_function = names_guilty_function(cause, line);
    else if (strstr(line, "inlined from "))
      is_in_guilty_function |= names_guilty_function(cause, line);
    else if (is_in_guilty_function || !knows_functions)
      add_if_telling(finding, line, kinds);
  }
}

#define SHOW_WARNINGS "-fdiagnostics-plain-output\n-Wno-error\n-fno-lto\n"

static void find_warnings(struct finding *finding, const struct cause *cause) {
  const char *flags = SHOW_WARNINGS;
  for (const struct telling_warning *kind = telling_warnings; kind->option; kind++)
    flags = format_text("%s-W%s\n", flags, kind->option);
  plan_guilty_code(finding, cause, flags);
  struct decisions sources = units_of(cause, SOURCES);
  for (size_t i = 0; i < sources.count; i++)
    find_warnings_in(finding, cause, sources.items[i].unit, telling_warnings);
  char *rest = format_text("%s", finding->build_output);
  for (const char *line; cause->needs_lto && (line = strsep(&rest, "\n"));)
    add_if_telling(finding, line, link_warnings);
}

/* GCC's analyzer knows C alone. It runs unoptimised, since a pass may remove the faulty code. */
static void run_analyzer(struct finding *finding, const struct cause *cause) {
  struct decisions sources = units_of(cause, SOURCES);
  for (size_t i = 0; i < sources.count; i++) {
    struct unit *source = sources.items[i].unit;
    struct command command = command_of(source);
    source->plan = SHOW_WARNINGS "-O0\n-fanalyzer\n";
    if (command_runs(&command, "cc1"))
      find_warnings_in(finding, cause, source, analyzer_warnings);
  }
}

/* Checks at run time that need no library */

static void run_checks(struct finding *finding, const struct cause *cause) {
  static const struct {
    const char *flags, *meaning, *checker;
  } checks[] = {
      {"-ftrivial-auto-var-init=pattern\n", "reads a local variable that was never set", VALGRIND},
      {UNDEFINED_SANITIZER ",float-cast-overflow\n-fsanitize-undefined-trap-on-error\n",
       "has undefined behaviour", UNDEFINED_SANITIZER ",float-cast-overflow"}};
  struct project *project = finding->project;
  plan_needed(finding, cause, LEVEL_UNITS, "-O0\n");
  if (project->fails_in != FAILS_IN_TEST || project_try(project, false) != VERDICT_PASSES)
    return;
  for (size_t i = 0; i < sizeof checks / sizeof *checks && !finding->sign_count; i++) {
    plan_needed(finding, cause, LEVEL_UNITS, format_text("-O0\n%s", checks[i].flags));
    if (project_build(project) && project_test(project) != VERDICT_PASSES &&
        project->trial.outcome.kind != OUTCOME_TIMEOUT)
      add_sign(finding,
               (struct sign){
                   .text = format_text("With %.*s the test fails at -O0 too, so the code in %s %s.",
                                       (int)strcspn(checks[i].flags, "\n"), checks[i].flags,
                                       join_with_and(paths_of(units_of(cause, SOURCES))),
                                       checks[i].meaning),
                   checks[i].checker});
  }
}

void find_signs(struct finding *finding) {
  if (finding->project->fails_in == FAILS_IN_COMPILER)
    return;
  find_complaints_of_glibc(finding);
  for (size_t i = 0; i < full_causes(finding); i++) {
    const struct cause *cause = finding->causes[i];
    find_assembly(finding, cause);
    find_assertions(finding, cause);
    if (!is_only_in_the_source(cause))
      find_warnings(finding, cause);
  }
  const struct cause *first = finding->causes[0];
  if (points_to_program(finding) || is_only_in_the_source(first))
    return;
  announce(finding, "looking for a fault in the program");
  /* The analyzer can take longer than the whole build. The sanitizer gives the place by itself. */
  run_checks(finding, first);
  if (!finding->sign_count || strcmp(finding->signs[0].checker, VALGRIND) == 0)
    run_analyzer(finding, first);
}
