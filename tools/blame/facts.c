/* What both forms of the answer say. */
#include "finding.h"

#include "base/cli.h"
#include "base/demangle.h"
#include "base/paths.h"

#include <stdlib.h>
#include <string.h>

const char *short_path(const char *path) { return path_below(path, current_folder()); }

struct words paths_of(struct decisions units) {
  struct words paths = {0};
  for (size_t i = 0; i < units.count; i++)
    words_add(&paths, short_path(units.items[i].unit->path));
  return paths;
}

const char *signature_or_name(const struct function *function) {
  static struct arena arena;
  return or_else(function->symbol ? signature_of(function->symbol, &arena) : NULL, function->name);
}

const char *join_with_and(struct words words) {
  const char *text = "";
  for (size_t i = 0; i < words.count; i++)
    text = format_text("%s%s%s", text,
                       !i                    ? ""
                       : i + 1 < words.count ? ", "
                                             : " and ",
                       words.items[i]);
  return text;
}

const char *text_of_line(const struct source_line *line) {
  static const char *file = "";
  static const char *source;
  if (strcmp(file, line->file) != 0) {
    free((char *)source);
    source = read_file(file = line->file).begin;
  }
  const char *at = source;
  for (int i = 1; at && i < line->line; i++)
    at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL;
  if (!at)
    return "";
  struct span text = span_trim((struct span){at, at + strcspn(at, "\r\n")});
  char *copy = format_text("%.*s", (int)span_length(text), text.begin);
  for (char *tab = copy; (tab = strchr(tab, '\t'));)
    *tab = ' ';
  return copy;
}

const char *command_for_replay(const struct project *project) {
  const char *build = shell_command(WORDS("sh", "-c", project->build));
  struct words test = words_until_null(project->test);
  return project->fails_in == FAILS_IN_TEST ? format_text("%s && %s", build, shell_command(test))
                                            : build;
}

/* An optimisation or a compiler must have been shown to matter. */
static bool suspects_gcc(const struct finding *finding) {
  const struct cause *cause = finding->causes[0];
  bool is_suspect =
      finding->project->fails_in == FAILS_IN_COMPILER || cause->level >= LEVEL_FUNCTIONS;
  struct decisions flags = cause->needed[LEVEL_FLAGS];
  for (const struct decision *each = flags.items; each < flags.items + flags.count; each++)
    is_suspect |= each->difference.kind == DIFFERS_IN_COMPILER ||
                  (cause->limit && has_prefix(or_else(each->difference.bad, ""), "-O"));
  return is_suspect && !is_only_in_the_source(cause) && !cause->culprit.unit->is_link &&
         !points_to_program(finding);
}

/* The driver's own command for that one source. It leaves the preprocessed file that a report
 * needs. */
const char *command_for_report(const struct finding *finding) {
  if (!suspects_gcc(finding))
    return NULL;
  struct command command = command_of(finding->causes[0]->culprit.unit);
  struct words driver = command_of_driver(&command);
  struct words line = {0};
  for (size_t i = 0; i < driver.count; i++)
    if (is_among(driver.items[i], "-o -dumpdir -dumpbase -dumpbase-ext -MF -MT -MQ "))
      i++;
    else if (strstr(driver.items[i], workspace))
      line.count -= strcmp(driver.items[i - 1], "-B") == 0;
    else if (!is_among(driver.items[i], "-c -S -MD -MMD -MP -pipe "))
      words_add(&line, driver.items[i]);
  words_add_all(&line, WORDS("-save-temps", "-S", command_source(&command)));
  if (!*short_path(format_text("%s/", command.folder)))
    return shell_command(line);
  return format_text("(%s && %s)", shell_command(WORDS("cd", command.folder)), shell_command(line));
}

static bool is_same_function(const struct function *one, const struct function *other) {
  return one->name && strcmp(one->name, other->name) == 0 &&
         (!one->file || !other->file || one->line == other->line);
}

static bool tells_of(const struct decision *told, const struct decision *need, enum level level) {
  bool is_here = told->unit == need->unit;
  if (level == LEVEL_UNITS)
    return is_here ||
           (told->is_at_link && strcmp(or_else(told->callee.file, ""), need->unit->path) == 0);
  if (level != LEVEL_FUNCTIONS)
    return is_here && strcmp(told->key, need->key) == 0;
  return (is_here && is_same_function(&told->function, &need->function)) ||
         ((is_here || told->is_at_link) && is_same_function(&told->callee, &need->function));
}

/* A function or a file is listed by itself only if none of its passes is. */
struct decisions other_needs(const struct cause *cause) {
  static const enum level levels[] = {LEVEL_PASSES, LEVEL_FUNCTIONS, LEVEL_HUNKS, LEVEL_UNITS};
  struct decisions needs = {0};
  for (const enum level *level = levels; level < levels + sizeof levels / sizeof *levels; level++) {
    size_t finer = needs.count;
    struct decisions needed = cause->needed[*level];
    for (const struct decision *each = needed.items; each < needed.items + needed.count; each++) {
      bool is_told = tells_of(&cause->culprit, each, *level);
      for (size_t i = 0; i < finer; i++)
        is_told |= tells_of(&needs.items[i], each, *level);
      if (!is_told)
        add_decision(&needs, *each);
    }
  }
  return needs;
}

double failure_rate(const struct finding *finding) {
  int misses = finding->project->misses + finding->misses;
  int failures = finding->project->failures + finding->failures;
  return misses ? (double)failures / (failures + misses) : 1;
}

size_t full_causes(const struct finding *finding) {
  return finding->wants_all ? finding->cause_count : 1;
}
