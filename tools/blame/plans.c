/* Turns the state of a search into a plan for each unit. */
#include "finding.h"

#include "base/cli.h"
#include "stand_in/stand_in.h"

#include <string.h>

bool is_recorded(const struct finding *finding) { return strcmp(finding->baseline, RECORDED) == 0; }

struct differences differences_of(const struct finding *finding, const struct unit *unit,
                                  bool is_portable) {
  struct plan plan = {.baseline = finding->baseline, .is_portable = is_portable};
  struct differences all = {0};
  for (const struct step *step = unit->steps; step < unit->steps + unit->step_count; step++) {
    struct command bad = command_load(step->command);
    struct command good = good_command(&bad, unit->path, &plan);
    struct differences own = differences_between(&bad, &good);
    for (size_t i = 0; i < own.count; i++)
      if (own.items[i].kind != DIFFERS_IN_OWN_LEVEL || sets_own_level(step))
        add_difference(&all, own.items[i]);
  }
  return all;
}

bool has_good_side(const struct finding *finding, struct unit *unit) {
  if (unit->good_side == GOOD_SIDE_UNKNOWN) {
    bool has_one = unit->is_link ? differences_of(finding, unit, false).count
                                 : !is_recorded(finding) ||
                                       *stamp_of(workspace_path("good", hash_of_text(unit->path)));
    unit->good_side = has_one ? GOOD_SIDE_DIFFERS : GOOD_SIDE_NONE;
  }
  return unit->good_side == GOOD_SIDE_DIFFERS && !(unit->is_link && unit->is_temporary);
}

struct words fast_math_of(const struct unit *source) {
  struct words flags = {0};
  struct words arguments = command_of(source).arguments;
  for (size_t i = 0; i < arguments.count; i++)
    if (is_fast_math(arguments.items[i]))
      words_add_once(&flags, arguments.items[i]);
  return flags;
}

/* The attribute's own level takes the place of -Ofast, and of all that this implies. */
const char *refused_options(const struct unit *unit, const char *level) {
  struct words flags = fast_math_of(unit);
  return flags.count > words_have(flags, "-Ofast") ? format_text("%s,no-fast-math", level + 1)
                                                   : level + 1;
}

/* With passes skipped GCC warns of other things, and -Werror would stop the trial. Debugging
 * information slows each compile, and a test that needs it ends the shortcut. */
static const char *trial_flags(const struct project *project) {
  return project->fails_in == FAILS_IN_BUILD ? "" : project->takes_shortcut ? "-w\n-g0\n" : "-w\n";
}

static const char *good_plan(const struct finding *finding) {
  return format_text("good %s\n%s%s", finding->baseline, finding->shared,
                     trial_flags(finding->project));
}

void plan_good(const struct finding *finding) {
  struct project *project = finding->project;
  project_plan_all(project, good_plan(finding));
  for (size_t i = 0; i < project->unit_count; i++)
    if (!has_good_side(finding, project->units[i]))
      project->units[i]->plan = "";
}

static void write_exceptions(FILE *out, struct decisions on, const struct unit *unit) {
  for (const struct decision *each = on.items; each < on.items + on.count; each++)
    if (!unit || (each->unit == unit && !each->is_at_link))
      fprintf(out, "except %s\n", each->key);
}

/* The plugin's plan, or "" if the source needs no plugin. */
static const char *steering_of(const struct finding *finding, const struct cause *cause,
                               const struct unit *source, enum level level) {
  struct text text;
  FILE *out = text_open(&text);
  if (level >= LEVEL_FUNCTIONS || source->functions_set_aside.count)
    fprintf(out, "baseline %s\n", refused_options(source, cause->refused_level));
  if (finding->project->crash_pass)
    fputs("trace\n", out);
  if (level >= LEVEL_FUNCTIONS && cause->is_used[LEVEL_FUNCTIONS]) {
    fputs("refuse functions\n", out);
    write_exceptions(out, cause->needed[LEVEL_FUNCTIONS], source);
  } else {
    for (size_t i = 0; i < source->functions_set_aside.count; i++)
      fprintf(out, "except %s\n", source->functions_set_aside.items[i]);
  }
  if (level == LEVEL_PASSES && cause->is_used[LEVEL_PASSES]) {
    fputs("refuse passes\n", out);
    write_exceptions(out, cause->needed[LEVEL_PASSES], source);
  }
  return text_close(&text);
}

/* The plain plan is in the cache already, so it is used wherever it will do. */
static const char *source_plan(const struct finding *finding, const char *lines,
                               const char *steering) {
  return *lines || *steering
             ? format_text("%s%s\n%s", lines, trial_flags(finding->project), steering)
             : "";
}

void plan_rest(const struct finding *finding) {
  struct project *project = finding->project;
  const struct cause *latest = finding->causes[finding->cause_count - 1];
  project_plan_all(project, "");
  for (size_t i = 0; i < project->unit_count; i++) {
    struct unit *unit = project->units[i];
    if (unit->is_set_aside)
      unit->plan = good_plan(finding);
    else if (unit->functions_set_aside.count)
      unit->plan = source_plan(finding, "", steering_of(finding, latest, unit, LEVEL_UNITS));
  }
}

/* The lines that give a unit just the needed flags, or NULL if that is none of them. */
static const char *lines_for_flags(const struct finding *finding, const struct cause *cause,
                                   const struct unit *unit) {
  struct decisions on = cause->needed[LEVEL_FLAGS];
  if (on.count && on.count == cause->offered[LEVEL_FLAGS].count)
    return "";
  const char *swaps = "";
  for (size_t i = 0; i < on.count; i++)
    if (on.items[i].unit->is_link == unit->is_link)
      swaps = format_text("%sswap %s\n", swaps, on.items[i].key);
  if (!*swaps && !cause->is_portable)
    return NULL;
  return format_text("good %s\n%s%s%s", finding->baseline, finding->shared,
                     cause->is_portable ? "portable\n" : "", swaps);
}

/* A key that no hunk has still makes the stand-in list them. */
static const char *lines_for_hunks(const struct finding *finding, const struct cause *cause,
                                   const struct unit *source) {
  const char *lines = format_text("good %s\n%shunk none\n", finding->baseline, finding->shared);
  struct decisions on = cause->needed[LEVEL_HUNKS];
  for (size_t i = 0; i < on.count; i++)
    if (on.items[i].unit == source)
      lines = format_text("%shunk %s\n", lines, on.items[i].key);
  return lines;
}

void plan_needed(const struct finding *finding, const struct cause *cause, enum level level,
                 const char *more_flags) {
  struct project *project = finding->project;
  plan_good(finding);
  struct decisions units = cause->needed[LEVEL_UNITS];
  for (size_t i = 0; i < units.count; i++) {
    struct unit *unit = units.items[i].unit;
    const char *lines = level == LEVEL_FLAGS ? lines_for_flags(finding, cause, unit)
                        : level == LEVEL_HUNKS && !unit->is_link
                            ? lines_for_hunks(finding, cause, unit)
                            : "";
    if (!lines)
      continue;
    unit->plan = unit->is_link
                     ? lines
                     : source_plan(finding,
                                   format_text("%s%s%s", lines,
                                               cause->without_lto ? "-fno-lto\n" : "", more_flags),
                                   steering_of(finding, cause, unit, level));
  }
  if (level == LEVEL_PASSES && cause->needs_lto) {
    struct text text;
    FILE *out = text_open(&text);
    fputs(cause->is_used[LEVEL_PASSES] ? "refuse passes\n" : "\n", out);
    write_exceptions(out, cause->needed[LEVEL_PASSES], NULL);
    project->lto_plan = text_close(&text);
  }
}

void plan_guilty_code(const struct finding *finding, const struct cause *cause,
                      const char *more_flags) {
  plan_needed(finding, cause, cause->needed[LEVEL_FUNCTIONS].count ? LEVEL_FUNCTIONS : LEVEL_UNITS,
              more_flags);
}
