#include "finding.h"

#include "base/cli.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINES_SHOWN = 12, MOST_NEEDS_SHOWN = 20 };

__attribute__((format(printf, 2, 3))) static void say(struct sink *sink, const char *format, ...) {
  va_list values;
  va_start(values, format);
  char *line;
  if (vasprintf(&line, format, values) < 0)
    die("out of memory");
  va_end(values);
  sink_printable(sink, line);
  sink_text(sink, "\n");
  free(line);
}

/* Phrases */

/* `unit` is NULL if it is told elsewhere. */
static const char *describe_function(const struct function *function, const struct unit *unit) {
  const char *name = or_else(signature_or_name(function), "the whole file");
  if (!function->file || (unit && strcmp(function->file, unit->path) == 0))
    return unit ? format_text("%s (%s)", name, short_path(unit->path)) : name;
  return format_text("%s (%s:%d%s%s)", name, short_path(function->file), function->line,
                     unit ? ", compiled in " : "", unit ? short_path(unit->path) : "");
}

static const char *describe_difference(const struct difference *difference) {
  switch (difference->kind) {
  case DIFFERS_IN_COMPILER:
    return format_text("by %s in place of %s", difference->bad, difference->good);
  case DIFFERS_IN_OWN_LEVEL:
    return "with its own #pragma GCC optimize or optimize attribute";
  case DIFFERS_IN_INPUT:
    return format_text("with the bad build's %s", short_path(difference->bad));
  case DIFFERS_IN_FLAG:
    break;
  }
  return difference->bad ? format_text("with %s", difference->bad)
                         : format_text("without %s", difference->good);
}

/* Such as "compiled with -O2 and -ffast-math". */
static const char *how_made(const struct cause *cause, bool is_link) {
  struct words ways = {0};
  bool follows_with = false;
  struct decisions flags = cause->needed[LEVEL_FLAGS];
  for (const struct decision *each = flags.items; each < flags.items + flags.count; each++) {
    if (each->unit->is_link != is_link)
      continue;
    const char *way = describe_difference(&each->difference);
    words_add(&ways, follows_with && has_prefix(way, "with ") ? way + strlen("with ") : way);
    follows_with = has_prefix(way, "with ");
  }
  return format_text("%s %s", is_link ? "linked" : "compiled",
                     ways.count ? join_with_and(ways) : "as in the bad build");
}

static const char *describe_hunk(const struct cause *cause, const struct decision *decision) {
  const char *file = decision->hunk.file;
  const char *place =
      file ? format_text("%s:%d", short_path(file), decision->hunk.line) : "a system header";
  if (decision->function.name)
    place = format_text("%s, in %s,", place, signature_or_name(&decision->function));
  const char *text = format_text("%s is %s", place, how_made(cause, false));
  return file && strcmp(file, decision->unit->path) == 0
             ? text
             : format_text("%s in %s", text, short_path(decision->unit->path));
}

static const char *describe(const struct cause *cause, const struct decision *decision) {
  const char *function = describe_function(&decision->function, decision->unit);
  const char *when = decision->is_at_link ? " at the link" : "";
  const struct function *callee = &decision->callee;
  if (decision->hunk.file || strcmp(decision->key, SYSTEM_HUNKS) == 0)
    return describe_hunk(cause, decision);
  if (callee->name)
    return format_text("%s is inlined into %s%s",
                       callee->file && strcmp(callee->file, decision->unit->path) != 0
                           ? describe_function(callee, NULL)
                           : signature_or_name(callee),
                       function, when);
  if (decision->pass)
    return format_text("pass %s runs on %s%s", decision->pass, function, when);
  return decision->function.name ? format_text("%s is optimised", function)
                                 : format_text("%s is %s", short_path(decision->unit->path),
                                               how_made(cause, decision->unit->is_link));
}

/* One cause */

/* The plugin lists the most telling lines first. */
static void write_lines(struct sink *sink, struct source_lines lines) {
  size_t shown = 0;
  for (int removed = true; removed >= false; removed--) {
    size_t shown_before = shown;
    for (size_t i = 0; i < lines.count && i < MOST_LINES_SHOWN; i++) {
      const struct source_line *line = &lines.items[i];
      if (line->removed != removed)
        continue;
      if (shown++ == shown_before)
        say(sink, removed ? "It removed:" : "It changed:");
      say(sink, "  %s:%d   %s", short_path(line->file), line->line, text_of_line(line));
    }
  }
  if (shown < lines.count)
    say(sink, "  and %zu more lines, which --format=json lists", lines.count - shown);
}

static void write_culprit(struct sink *sink, const struct project *project,
                          const struct cause *cause) {
  const struct decision *culprit = &cause->culprit;
  say(sink, "%s when %s.",
      project->fails_in == FAILS_IN_COMPILER ? "GCC crashes"
      : project->fails_in == FAILS_IN_TEST   ? "The test fails"
                                             : "The build fails",
      describe(cause, culprit));
  if (cause->limit)
    say(sink, "%s", cause->limit);
  else if (project->fails_in == FAILS_IN_COMPILER || culprit->unit->is_link)
    return;
  else if (culprit->pass || cause->level == LEVEL_HUNKS)
    write_lines(sink, cause->changes);
  else if (culprit->function.name)
    say(sink, "It does so with every optional pass skipped. The function is at %s:%d.",
        short_path(culprit->function.file), culprit->function.line);
  else
    say(sink, "No function is named: %s.",
        is_only_in_the_source(cause)
            ? "look at the code that the preprocessor keeps or drops"
            : "it also fails with every optional pass skipped in all of them");
  if (culprit->pass && project->fails_in != FAILS_IN_COMPILER)
    say(sink,
        cause->changes.count
            ? "That is where the harm shows. The fault itself may be in code that runs before."
            : "It changed no line, but what it learnt or rearranged steers the later steps.");
}

static void write_needs(struct sink *sink, const struct cause *cause) {
  struct decisions needs = other_needs(cause);
  if (needs.count)
    say(sink, cause->is_minimal ? "The failure also needs that:"
                                : "The failure also needs some or all of these:");
  for (size_t i = 0; i < needs.count && i < MOST_NEEDS_SHOWN; i++)
    say(sink, "  %s", describe(cause, &needs.items[i]));
  if (needs.count > MOST_NEEDS_SHOWN)
    say(sink, "  and %zu more, which --format=json lists", needs.count - MOST_NEEDS_SHOWN);
  if (cause->level != LEVEL_HUNKS && (cause->culprit.function.name || cause->culprit.pass))
    say(sink, "It needs %s to be %s.", join_with_and(paths_of(units_of(cause, SOURCES))),
        how_made(cause, false));
  if (cause->needs_lto)
    say(sink, "It needs LTO, so the search and the workarounds were made under LTO.");
  if (cause->without_lto)
    say(sink, "It fails without LTO too, and the search was made so.");
}

/* All of them */

static void write_causes(struct sink *sink, const struct finding *finding) {
  size_t count = full_causes(finding);
  for (size_t i = 0; i < count; i++) {
    if (count > 1)
      say(sink, "Cause %zu of %zu:", i + 1, count);
    write_culprit(sink, finding->project, finding->causes[i]);
    write_needs(sink, finding->causes[i]);
    if (count > 1)
      say(sink, "%s", "");
  }
  struct decisions others = {0};
  for (size_t i = count; i < finding->cause_count; i++)
    add_decision(&others, finding->causes[i]->culprit);
  if (others.count)
    say(sink,
        "That is enough for it, but it also fails through %s: the same code of a header, or "
        "another cause. --all follows each.",
        join_with_and(paths_of(others)));
  if (!finding->is_whole && finding->project->fails_in != FAILS_IN_COMPILER)
    say(sink, "There may be more: it was not seen to pass with %s set aside.",
        finding->cause_count > 1 ? "all of these" : "that");
}

static void write_checker(struct sink *sink, const char *checker, struct words *told) {
  if (!checker || words_have(*told, checker))
    return;
  words_add(told, checker);
  say(sink, "    %s is worth trying: it can find the place.", checker);
}

static void write_advice(struct sink *sink, const struct finding *finding) {
  struct words checkers = {0};
  if (finding->sign_count)
    say(sink, "This points to a fault in the program:");
  for (size_t i = 0; i < finding->sign_count; i++) {
    say(sink, "  %s", finding->signs[i].text);
    write_checker(sink, finding->signs[i].checker, &checkers);
  }
  say(sink, finding->cure_count ? "Each of these was tried, and cures it:"
                                : "No workaround that was tried cures it.");
  /* Those that say what is wrong go first. */
  for (int has_meaning = true; has_meaning >= false; has_meaning--) {
    for (const struct cure *cure = finding->cures; cure < finding->cures + finding->cure_count;
         cure++) {
      if ((cure->meaning != NULL) != has_meaning)
        continue;
      say(sink, "  %s for %s%s%s", cure->text, cure->place,
          cure->meaning ? ": the code probably " : "", or_else(cure->meaning, ""));
      write_checker(sink, cure->checker, &checkers);
    }
  }
}

static void write_report_to_gcc(struct sink *sink, const struct finding *finding) {
  const char *command = command_for_report(finding);
  const struct cause *cause = finding->causes[0];
  if (!command)
    return;
  struct command compile = command_of(cause->culprit.unit);
  if (finding->project->fails_in == FAILS_IN_TEST)
    say(sink, "Nothing here points to a fault in the program, but first %s.",
        compiles_fortran(&compile)
            ? "try -fcheck=all, and see that no caller passes one variable as two arguments"
            : "try " ADDRESS_SANITIZER ",undefined and " VALGRIND
              " on all of it, and look for what they miss: a race, a missing volatile, or a const "
              "or pure attribute that is not true");
  say(sink, "For a report to GCC, this %s without instr, and keeps the preprocessed source:",
      finding->project->fails_in == FAILS_IN_COMPILER ? "crashes" : "makes the same code");
  say(sink, "  %s", command);
  if (cause->needs_lto && units_of(cause, SOURCES).count > 1)
    say(sink, "The report also needs the other files above, and the command that links them.");
}

static void write_ir(struct sink *sink, const char *when, struct words ir) {
  say(sink,
      ir.count ? "The IR %s the pass:"
               : "There is no IR from %s it: the culprit is no pass on one function.",
      when);
  for (size_t i = 0; i < ir.count; i++)
    say(sink, "%s%s", *ir.items[i] ? "  " : "", ir.items[i]);
}

void write_finding_as_text(struct sink *sink, const struct finding *finding, bool with_ir) {
  write_causes(sink, finding);
  if (finding->project->misses)
    say(sink,
        "The failure is flaky: it shows in about %.0f%% of runs. The confidence in this cause "
        "is %.2f%%, and a workaround had to pass %d runs in a row.",
        100 * failure_rate(finding), 100 * stated_confidence(finding->confidence),
        runs_of_a_cure(finding));
  write_advice(sink, finding);
  write_report_to_gcc(sink, finding);
  say(sink, "Replay: %s", command_for_replay(finding->project));
  for (size_t i = 0; with_ir && i < full_causes(finding); i++) {
    write_ir(sink, "before", finding->causes[i]->before);
    if (finding->causes[i]->after.count)
      write_ir(sink, "after", finding->causes[i]->after);
  }
}
