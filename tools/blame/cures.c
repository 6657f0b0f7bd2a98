/* Tries workarounds on the whole bad build. */
#include "finding.h"

#include "base/cli.h"

#include <string.h>

/* When a flag is worth a trial. Those after FORTRAN are then likely to cure it. */
enum occasion { ALWAYS, CXX, X87, FORTRAN, FUSED, FAST_MATH, FORTIFIED };

static const struct remedy {
  const char *flag, *meaning, *checker;
  enum occasion occasion;
} remedies[] = {
    {"-fno-strict-aliasing", .meaning = "accesses an object through a pointer to another type"},
    {"-fwrapv", .meaning = "overflows a signed integer", UNDEFINED_SANITIZER},
    {"-fno-delete-null-pointer-checks",
     .meaning = "passes or uses a null pointer before it tests for one", UNDEFINED_SANITIZER},
    {"-fno-lifetime-dse",
     .meaning = "relies on an object's bytes before its constructor or after its destructor", NULL,
     CXX},
    {"-fno-aggressive-loop-optimizations",
     .meaning = "runs past an array's end, or overflows, in a loop",
     ADDRESS_SANITIZER ",undefined"},
    {"-fstack-reuse=none",
     .meaning = "uses a local variable or a temporary after its scope has ended",
     ADDRESS_SANITIZER},
    {"-ftrivial-auto-var-init=zero", .meaning = "reads a local variable that was never set",
     VALGRIND},
    {"-fno-automatic", .meaning = "expects a local variable without SAVE to keep its value",
     VALGRIND, FORTRAN},
    {"-fno-finite-loops", .meaning = "has a loop with no side effect that never ends", NULL, CXX},
    {"-fwrapv-pointer", .meaning = "lets pointer arithmetic overflow", UNDEFINED_SANITIZER},
    {"-Drestrict= -D__restrict= -D__restrict__=",
     .meaning = "gives overlapping objects to restrict pointers"},
    {"-ffloat-store", "relies on values being rounded to their type in x87 registers", NULL, X87},
    {"-ffp-contract=off", .meaning = "relies on each floating-point step being rounded", NULL,
     FUSED},
    {"-fno-fast-math",
     .meaning = "relies on NaNs, infinities, errno or the order of floating-point steps", NULL,
     FAST_MATH},
    {"-fno-ipa-ra", .meaning = "has inline assembly that changes a register without saying so"},
    {"-U_FORTIFY_SOURCE",
     .meaning = "gives a library function a size that is past its buffer's end", ADDRESS_SANITIZER,
     FORTIFIED},
};
enum { REMEDY_COUNT = sizeof remedies / sizeof *remedies };

static bool has_cure(const struct finding *finding, const char *text) {
  for (size_t i = 0; i < finding->cure_count; i++)
    if (strcmp(finding->cures[i].text, text) == 0)
      return true;
  return false;
}

static void add_cure(struct finding *finding, struct cure cure) {
  finding->cures = make_room(finding->cures, finding->cure_count, sizeof cure);
  finding->cures[finding->cure_count++] = cure;
}

static bool add_if_it_passes(struct finding *finding, struct cure cure) {
  bool passes = passes_for_sure(finding);
  if (passes)
    add_cure(finding, cure);
  return passes;
}

static const char *place_of(struct decisions units) {
  struct words names = {0};
  for (const struct decision *each = units.items; each < units.items + units.count; each++)
    words_add(&names, format_text("%s%s", each->unit->is_link ? "the link of " : "",
                                  short_path(each->unit->path)));
  return join_with_and(names);
}

static char *lines_of(const char *flags) {
  char *lines = format_text("%s\n", flags);
  for (char *space = lines; (space = strstr(space, " -"));)
    *space = '\n';
  return lines;
}

/* All else is as the user builds it. */
static bool try_flags_on(struct finding *finding, struct decisions sources, struct cure cure) {
  const char *plan = lines_of(cure.text);
  project_plan_all(finding->project, "");
  for (size_t i = 0; i < sources.count; i++)
    sources.items[i].unit->plan = plan;
  cure.place = cure.place ? cure.place : place_of(sources);
  return sources.count && add_if_it_passes(finding, cure);
}

/* Not optimising the guilty functions */

static struct cure attribute_for(const struct cause *cause, struct words functions) {
  const char *options = refused_options(cause->culprit.unit, cause->refused_level);
  return (struct cure){.text = format_text("__attribute__((optimize(\"%s\")))", options),
                       join_with_and(functions)};
}

/* A function that sets its own level, or is in Fortran, has had its passes skipped instead. */
static bool plans_mean_attribute(struct finding *finding) {
  struct decisions sources = guilty_units(finding, SOURCES);
  size_t count = 0;
  for (size_t i = 0; i < sources.count && !count; i++)
    log_lines(log_of(project_known_step(finding->project, sources.items[i].unit, 0)),
              "no attribute", &count);
  return !count;
}

static bool try_attribute(struct finding *finding) {
  const struct cause *first = finding->causes[0];
  struct words names = {0};
  bool is_tried = finding->is_whole;
  for (size_t i = 0; i < finding->cause_count; i++) {
    const struct decision *function = function_to_set_aside(finding->causes[i]);
    is_tried &= !finding->causes[i]->culprit.unit->is_set_aside;
    if (function)
      words_add_once(&names, signature_or_name(&function->function));
  }
  if (is_tried) {
    plan_rest(finding);
    if (plans_mean_attribute(finding))
      add_cure(finding, attribute_for(first, names));
    return finding->cure_count;
  }
  /* The other causes may be the same function of a header, in other files. */
  const struct decision *function = function_to_set_aside(first);
  if (!function || finding->cause_count == 1 || names.count > 1)
    return false;
  struct decisions sources = guilty_units(finding, SOURCES);
  project_plan_all(finding->project, "");
  for (size_t i = 0; i < sources.count; i++)
    sources.items[i].unit->plan =
        format_text("\nbaseline %s\nexcept %s\n",
                    refused_options(sources.items[i].unit, first->refused_level), function->key);
  return plans_mean_attribute(finding) && add_if_it_passes(finding, attribute_for(first, names));
}

/* Flags that each make one kind of fault harmless */

static bool is_occasion(const struct finding *finding, const struct cause *cause,
                        enum occasion occasion) {
  struct command command = command_of(cause->culprit.unit);
  const char *pass = cause->culprit.pass;
  switch (occasion) {
  case CXX:
    return command_runs(&command, "cc1plus");
  case X87:
    return command_has(&command, "-m32") || command_has(&command, "-mfpmath=387");
  case FORTRAN:
    return compiles_fortran(&command);
  case FUSED:
    return pass && strcmp(pass, "widening_mul") == 0;
  case FAST_MATH:
    return fast_math_of(cause->culprit.unit).count;
  case FORTIFIED:
    return strstr(finding->output, "*** ");
  case ALWAYS:
    break;
  }
  return true;
}

struct remedy_list {
  const struct remedy *items[REMEDY_COUNT];
  size_t count;
};

/* Halves a group for as long as it may hold a cure. If `is_implied`, it is known to. */
static void sift(struct finding *finding, const struct cause *cause, const struct remedy **group,
                 size_t count, bool is_implied, struct remedy_list *found) {
  const char *flags = "";
  for (size_t i = 0; i < count; i++)
    flags = format_text("%s%s", flags, lines_of(group[i]->flag));
  plan_guilty_code(finding, cause, flags);
  enum verdict verdict =
      is_implied && count > 1 ? VERDICT_PASSES : project_try(finding->project, false);
  if (count == 1 && verdict == VERDICT_PASSES)
    found->items[found->count++] = *group;
  if (count == 1 || verdict == VERDICT_FAILS)
    return;
  size_t known = found->count;
  sift(finding, cause, group, count / 2, false, found);
  sift(finding, cause, group + count / 2, count - count / 2,
       verdict == VERDICT_PASSES && found->count == known, found);
}

/* A flag must first cure the guilty functions alone. That is cheaper, and leaves out most flags
   that would only hide the failure by moving code about. */
static struct remedy_list remedies_for(struct finding *finding, const struct cause *cause) {
  struct remedy_list found = {0};
  struct remedy_list others = {0};
  if (cause->culprit.unit->is_link || is_only_in_the_source(cause))
    return found;
  for (const struct remedy *remedy = remedies; remedy < remedies + REMEDY_COUNT; remedy++) {
    bool is_due = is_occasion(finding, cause, remedy->occasion);
    if (is_due && remedy->occasion > FORTRAN)
      sift(finding, cause, &remedy, 1, false, &found);
    else if (is_due || remedy->occasion == FUSED)
      others.items[others.count++] = remedy;
  }
  sift(finding, cause, others.items, others.count, false, &found);
  return found;
}

static struct cure cure_of(const struct remedy *remedy) {
  return (struct cure){.text = remedy->flag, NULL, remedy->meaning, remedy->checker};
}

static void try_on_every_file(struct finding *finding, struct cure cure) {
  struct decisions sources = {0};
  for (size_t i = 0; i < finding->project->unit_count; i++)
    if (!finding->project->units[i]->is_link)
      add_decision(&sources, (struct decision){.unit = finding->project->units[i]});
  cure.place =
      finding->project->takes_shortcut ? "every file of the tested programs" : "every file";
  try_flags_on(finding, sources, cure);
}

/* Each cause may be a fault of another kind. */
static void try_combination(struct finding *finding, const struct remedy *first) {
  struct cure cure = cure_of(first);
  for (size_t i = 1; i < finding->cause_count; i++) {
    struct remedy_list found = remedies_for(finding, finding->causes[i]);
    if (!found.count)
      return;
    const struct remedy *remedy = found.items[0];
    if (strstr(cure.meaning, remedy->meaning))
      continue;
    cure.text = format_text("%s %s", cure.text, remedy->flag);
    cure.meaning = format_text("%s, and %s", cure.meaning, remedy->meaning);
    cure.checker = or_else(cure.checker, remedy->checker);
  }
  if (cure.text != first->flag)
    try_flags_on(finding, guilty_units(finding, SOURCES), cure);
}

static void try_remedies(struct finding *finding) {
  size_t known = finding->cure_count;
  struct remedy_list found = remedies_for(finding, finding->causes[0]);
  for (size_t i = 0; i < found.count; i++)
    if (!try_flags_on(finding, guilty_units(finding, SOURCES), cure_of(found.items[i])) &&
        !finding->is_whole)
      try_on_every_file(finding, cure_of(found.items[i]));
  if (!found.count || finding->cure_count > known || finding->cause_count == 1)
    return;
  const struct remedy *partial = found.items[0];
  try_combination(finding, partial);
  if (finding->cure_count == known)
    add_sign(finding, (struct sign){.text = format_text(
                                        "%s cures the first cause alone: the code probably %s",
                                        partial->flag, partial->meaning),
                                    partial->checker});
}

/* Undoing a difference between the builds */

/* The flag that cancels this one, or NULL. */
static const char *opposite_of(const char *flag) {
  if (has_prefix(flag, "-D"))
    return format_text("-U%.*s", (int)strcspn(flag + 2, "=("), flag + 2);
  if (has_prefix(flag, "-flto"))
    return "-fno-lto";
  if (!has_prefix(flag, "-f") || strchr(flag, '='))
    return NULL;
  return has_prefix(flag, "-fno-") ? format_text("-f%s", flag + strlen("-fno-"))
                                   : format_text("-fno-%s", flag + 2);
}

static struct cure meaning_of_undoing(const struct decision *needed) {
  const char *flag = needed->difference.kind == DIFFERS_IN_FLAG ? needed->difference.bad : NULL;
  if (flag && is_fast_math(flag) && needed->unit->is_link)
    return (struct cure){
        .meaning =
            "relies on subnormal numbers, which that flag turns to zero in the whole program"};
  const char *opposite =
      or_else(needed->difference.good, flag ? or_else(opposite_of(flag), "") : "");
  for (const struct remedy *remedy = remedies; remedy < remedies + REMEDY_COUNT; remedy++)
    if (strcmp(remedy->flag, opposite) == 0)
      return cure_of(remedy);
  return (struct cure){0};
}

/* Returns the units that have that difference. */
static struct decisions plan_undoing(struct finding *finding, const struct cause *cause,
                                     const struct difference *wanted) {
  struct decisions changed = {0};
  struct decisions units = guilty_units(finding, SOURCES | LINKS);
  project_plan_all(finding->project, "");
  for (const struct decision *each = units.items; each < units.items + units.count; each++) {
    struct differences own = differences_of(finding, each->unit, cause->is_portable);
    for (const struct difference *its = own.items; its < own.items + own.count; its++) {
      if (*each->unit->plan || (strcmp(its->key, wanted->key) != 0 &&
                                !(its->bad && wanted->bad && strcmp(its->bad, wanted->bad) == 0)))
        continue;
      each->unit->plan = format_text("bad %s\n%sswap %s\n", finding->baseline,
                                     cause->is_portable ? "portable\n" : "", its->key);
      add_decision(&changed, *each);
    }
  }
  return changed;
}

static bool try_opposite(struct finding *finding, struct cure cure) {
  struct decisions sources = guilty_units(finding, SOURCES);
  /* Two files must meet for LTO to do harm, so it is often enough to keep one of them out. */
  for (size_t i = sources.count; strcmp(cure.text, "-fno-lto") == 0 && i-- > 0;)
    if (try_flags_on(finding, (struct decisions){&sources.items[i], 1}, cure))
      return true;
  return has_cure(finding, cure.text) || try_flags_on(finding, sources, cure);
}

/* A flag is easier to add to one file than to take away from it, but it may have no opposite. */
static void try_undoing(struct finding *finding, const struct decision *needed) {
  const struct difference *difference = &needed->difference;
  struct cure cure = meaning_of_undoing(needed);
  bool is_compiler = difference->kind == DIFFERS_IN_COMPILER;
  cure.text = difference->good ? difference->good : opposite_of(difference->bad);
  if (cure.text && !is_compiler && !needed->unit->is_link && !strchr(cure.text, ' ') &&
      try_opposite(finding, cure))
    return;
  cure.text = is_compiler         ? difference->good
              : !difference->good ? format_text("no %s", difference->bad)
              : difference->bad
                  ? format_text("%s in place of %s", difference->good, difference->bad)
                  : format_text("%s, where the good build has it,", difference->good);
  if (has_cure(finding, cure.text))
    return;
  cure.place = place_of(plan_undoing(finding, finding->causes[0], difference));
  add_if_it_passes(finding, cure);
}

static void try_undoing_each(struct finding *finding, bool skips_level) {
  struct decisions needed = finding->causes[0]->needed[LEVEL_FLAGS];
  for (const struct decision *each = needed.items; each < needed.items + needed.count; each++) {
    const struct difference *difference = &each->difference;
    bool is_level = !each->unit->is_link && has_prefix(or_else(difference->good, ""), "-O");
    if (difference->kind == DIFFERS_IN_COMPILER ||
        (difference->kind == DIFFERS_IN_FLAG && !(is_level && skips_level)))
      try_undoing(finding, each);
  }
}

static void add_good_side(struct finding *finding) {
  struct decisions units = {0};
  for (size_t i = 0; i < finding->project->unit_count; i++) {
    struct unit *unit = finding->project->units[i];
    if (unit->is_set_aside || unit->functions_set_aside.count)
      add_decision(&units, (struct decision){.unit = unit});
    unit->is_set_aside |= unit->functions_set_aside.count > 0;
  }
  plan_rest(finding);
  add_if_it_passes(finding,
                   (struct cure){.text = is_recorded(finding) ? "what the good build does"
                                                              : "no optimisation of any kind",
                                 place_of(units)});
}

void find_cures(struct finding *finding) {
  announce(finding, "trying workarounds");
  bool has_attribute = try_attribute(finding);
  if (finding->project->fails_in != FAILS_IN_COMPILER)
    try_remedies(finding);
  /* An attribute is better than -O0 for a file, unless it is for a header that is not the user's to
     change. */
  const struct decision *function = function_to_set_aside(finding->causes[0]);
  try_undoing_each(finding, has_attribute && function && !is_recorded(finding) &&
                                strcmp(function->function.file, function->unit->path) == 0);
  if (!finding->cure_count && finding->is_whole)
    add_good_side(finding);
}

/* Turning the guilty pass off */

/* A key is GCC's own name for the pass's instance, then the symbol. */
static const char *flag_against(const struct decision *decision) {
  const char *symbol = strrchr(decision->key, ' ');
  if (has_prefix(decision->pass, "ipa-") || decision->callee.name)
    return format_text("-fno-%s", decision->pass);
  if (strcmp(decision->pass, "vect") == 0)
    return "-fno-tree-loop-vectorize";
  if (strcmp(decision->pass, "bbro") == 0)
    return "-fno-reorder-blocks";
  return format_text("-fdisable-%.*s=%s", (int)(symbol - decision->key), decision->key, symbol + 1);
}

/* A later instance of the pass often does the same again. */
void find_cure_against_pass(struct finding *finding) {
  const struct cause *cause = finding->causes[0];
  const struct decision *culprit = &cause->culprit;
  if (!culprit->pass || !*culprit->key)
    return;
  struct decisions sources = guilty_units(finding, SOURCES);
  const char *alone = flag_against(culprit);
  if (try_flags_on(finding, sources, (struct cure){.text = alone}))
    return;
  const char *all = alone;
  struct decisions offered = cause->offered[LEVEL_PASSES];
  for (const struct decision *each = offered.items; each < offered.items + offered.count; each++)
    if (strcmp(each->pass, culprit->pass) == 0 &&
        strcmp(each->function.name, culprit->function.name) == 0 &&
        !strstr(all, flag_against(each)))
      all = format_text("%s %s", all, flag_against(each));
  if (all != alone)
    try_flags_on(finding, sources, (struct cure){.text = all});
}
