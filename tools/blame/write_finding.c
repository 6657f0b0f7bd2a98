#include "finding.h"

#include "base/cli.h"
#include "shared/render/json.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINES_SHOWN = 12, MOST_NEEDS_SHOWN = 20 };

const char *short_path(const char *path) {
  static const char *here;
  if (!here) {
    const char *folder = getcwd(NULL, 0);
    here = format_text("%s/", folder ? folder : "?");
  }
  return has_prefix(path, here) ? path + strlen(here) : path;
}

static const char *text_of_line(const struct changed_line *line) {
  const char *at = read_file(line->file).begin;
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

static const char *replay_of(const struct project *project) {
  const char *build = shell_command(WORDS("sh", "-c", project->build));
  struct words test = words_until_null(project->test);
  return project->fails_in == FAILS_IN_TEST ? format_text("%s && %s", build, shell_command(test))
                                            : build;
}

/* The driver's own command for that one source. It leaves the preprocessed file that a report
 * needs. */
static const char *command_for_report(const struct finding *finding) {
  struct command command = command_load(finding->culprit.source->compiles[0].command);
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

/* All that the failure needs apart from the culprit. A function or a file is listed by itself only
   if none of its passes is. */
static struct decisions other_needs(const struct finding *finding) {
  struct decisions needs = {0};
  const struct decision *culprit = &finding->culprit;
  for (int level = LEVEL_PASSES; level >= LEVEL_SOURCES; level--) {
    size_t finer = needs.count;
    for (size_t i = 0; i < finding->needed[level].count; i++) {
      const struct decision *each = &finding->needed[level].items[i];
      bool is_told = false;
      for (size_t j = 0; j <= finer; j++) {
        const struct decision *told = j < finer ? &needs.items[j] : culprit;
        is_told |= told->source == each->source &&
                   (level == LEVEL_PASSES
                        ? strcmp(told->key, each->key) == 0
                        : level == LEVEL_SOURCES ||
                              (told->function && strcmp(told->function, each->function) == 0) ||
                              (told->callee && strcmp(told->callee, each->function) == 0));
      }
      if (!is_told) {
        needs.items = make_room(needs.items, needs.count, sizeof *each);
        needs.items[needs.count++] = *each;
      }
    }
  }
  return needs;
}

static double failure_rate(const struct finding *finding) {
  int misses = finding->project->misses + finding->misses;
  int failures = finding->project->failures + finding->failures;
  return misses ? (double)failures / (failures + misses) : 1;
}

/* JSON */

static void text_or_null(struct json *json, const char *key, const char *text) {
  if (text)
    json_text(json, key, text);
  else
    sink_text(json_item(json, key), "null");
}

static void json_words(struct json *json, const char *key, struct words words) {
  struct json list = JSON_LIST(json_item(json, key));
  for (size_t i = 0; i < words.count; i++)
    json_text(&list, NULL, words.items[i]);
  json_end(&list);
}

static void json_decision(struct json *object, const struct decision *decision) {
  json_text(object, "file", short_path(decision->source->path));
  text_or_null(object, "function", decision->function);
  text_or_null(object, "pass", decision->pass);
  if (decision->callee)
    json_text(object, "callee", decision->callee);
}

static void json_cures(struct json *document, const struct finding *finding) {
  struct json list = JSON_LIST(json_item(document, "workarounds"));
  for (size_t i = 0; i < finding->cure_count; i++)
    json_text(&list, NULL, finding->cures[i].text);
  json_end(&list);
  list = JSON_LIST(json_item(document, "advice"));
  for (const struct cure *cure = finding->cures; cure < finding->cures + finding->cure_count;
       cure++) {
    struct json object = JSON_OBJECT(json_item(&list, NULL));
    json_text(&object, "workaround", cure->text);
    json_text(&object, "for", cure->place);
    text_or_null(&object, "meaning", cure->meaning);
    text_or_null(&object, "checker", cure->checker);
    json_end(&object);
  }
  json_end(&list);
}

static void write_json(struct sink *sink, const struct finding *finding, bool with_ir) {
  static const char *const places[] = {"test", "build", "compiler"};
  const struct project *project = finding->project;
  struct json document = JSON_DOCUMENT(sink);
  json_decision(&document, &finding->culprit);
  struct json list = JSON_LIST(json_item(&document, "lines"));
  for (size_t i = 0; i < finding->line_count; i++) {
    struct json object = JSON_OBJECT(json_item(&list, NULL));
    json_text(&object, "file", short_path(finding->lines[i].file));
    json_whole(&object, "line", finding->lines[i].line);
    json_flag(&object, "removed", finding->lines[i].removed);
    json_text(&object, "text", text_of_line(&finding->lines[i]));
    json_end(&object);
  }
  json_end(&list);
  list = JSON_LIST(json_item(&document, "needed"));
  struct decisions needs = other_needs(finding);
  for (size_t i = 0; i < needs.count; i++) {
    struct json object = JSON_OBJECT(json_item(&list, NULL));
    json_decision(&object, &needs.items[i]);
    json_end(&object);
  }
  json_end(&list);
  json_flag(&document, "minimal", finding->is_minimal);
  sink_text(json_item(&document, "failure_rate"), format_text("%.3g", failure_rate(finding)));
  sink_text(json_item(&document, "confidence"),
            project->misses ? format_text("%.4f", stated_confidence(finding->confidence)) : "null");
  json_cures(&document, finding);
  json_words(&document, "warnings", finding->warnings);
  json_text(&document, "fails_in", places[project->fails_in]);
  json_flag(&document, "second_cause", finding->has_second_cause);
  json_flag(&document, "without_lto", finding->without_lto);
  text_or_null(&document, "gcc_command",
               finding->points_to_program ? NULL : command_for_report(finding));
  json_text(&document, "replay", replay_of(project));
  if (with_ir) {
    json_words(&document, "ir_before", finding->before);
    json_words(&document, "ir_after", finding->after);
  }
  json_whole(&document, "builds", project->builds);
  json_whole(&document, "compiles", project->compiles);
  json_whole(&document, "tests", project->tests);
  json_end(&document);
  sink_text(sink, "\n");
}

/* Text */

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

static const char *describe(const struct decision *decision) {
  const char *file = short_path(decision->source->path);
  if (decision->callee)
    return format_text("%s is inlined into %s (%s)", decision->callee, decision->function, file);
  if (decision->pass)
    return format_text("pass %s runs on %s (%s)", decision->pass,
                       decision->function ? decision->function : "the whole file", file);
  return decision->function ? format_text("%s (%s) is optimised", decision->function, file)
                            : format_text("%s is optimised", file);
}

/* Lines that lost all their code say most, so the rest are shown only if there is room. */
static void write_lines(struct sink *sink, const struct finding *finding) {
  size_t shown = 0;
  for (int removed = true; removed >= false; removed--) {
    size_t shown_before = shown;
    for (size_t i = 0; i < finding->line_count && shown < MOST_LINES_SHOWN; i++) {
      const struct changed_line *line = &finding->lines[i];
      if (line->removed != removed)
        continue;
      if (shown++ == shown_before)
        say(sink, removed ? "It removed:" : "It changed:");
      say(sink, "  %s:%d   %s", short_path(line->file), line->line, text_of_line(line));
    }
  }
  if (shown < finding->line_count)
    say(sink, "  and %zu more lines, which --format=json lists", finding->line_count - shown);
  say(sink, shown
                ? "That is where the harm shows. The fault itself may be in code that runs before."
                : "It changed no line, but what it learnt or rearranged steers the later steps.");
}

static void write_culprit(struct sink *sink, const struct finding *finding) {
  const struct project *project = finding->project;
  const struct decision *culprit = &finding->culprit;
  if (project->fails_in == FAILS_IN_COMPILER) {
    say(sink, "GCC crashes when %s.", describe(culprit));
    return;
  }
  say(sink, "The %s fails when %s.", project->fails_in == FAILS_IN_TEST ? "test" : "build",
      describe(culprit));
  if (culprit->pass)
    write_lines(sink, finding);
  else if (finding->passes_are_unresolved)
    say(sink, "No pass is named: with some skipped, it does not build, or fails in another way.");
  else if (culprit->function)
    say(sink, "It does so with every optional pass skipped. The function is at %s:%d.",
        short_path(culprit->file), culprit->line);
  else
    say(sink, "No function is named: look at __OPTIMIZE__, and at the order and merging of data.");
}

static void write_needs(struct sink *sink, const struct finding *finding) {
  struct decisions needs = other_needs(finding);
  if (needs.count)
    say(sink, finding->is_minimal ? "The failure also needs that:"
                                  : "The failure also needs some or all of these:");
  for (size_t i = 0; i < needs.count && i < MOST_NEEDS_SHOWN; i++)
    say(sink, "  %s", describe(&needs.items[i]));
  if (needs.count > MOST_NEEDS_SHOWN)
    say(sink, "  and %zu more, which --format=json lists", needs.count - MOST_NEEDS_SHOWN);
  if (finding->has_second_cause)
    say(sink,
        "That is enough for it, but it also fails with %s at -O0: another file has the same "
        "code, or a second cause.",
        short_path(finding->culprit.source->path));
}

static void write_advice(struct sink *sink, const struct finding *finding) {
  if (finding->warnings.count)
    say(sink, "GCC can warn about this code:");
  for (size_t i = 0; i < finding->warnings.count; i++)
    say(sink, "  %s", finding->warnings.items[i]);
  say(sink, finding->cure_count ? "Each of these was tried, and cures it:"
                                : "No workaround that was tried cures it.");
  for (size_t i = finding->cure_count; i-- > 0;) {
    const struct cure *cure = &finding->cures[i];
    say(sink, "  %s for %s%s%s", cure->text, cure->place,
        cure->meaning ? ": the code probably " : "", cure->meaning ? cure->meaning : "");
    if (cure->checker)
      say(sink, "    %s is worth trying: it can find the place.", cure->checker);
  }
  if (finding->points_to_program)
    return;
  if (finding->project->fails_in == FAILS_IN_TEST)
    say(sink, "Nothing here points to a fault in the program, but -fsanitize=address,undefined is "
              "worth trying first.");
  say(sink, "For a report to GCC, this %s without instr, and keeps the preprocessed source:",
      finding->project->fails_in == FAILS_IN_COMPILER ? "crashes" : "makes the same code");
  say(sink, "  %s", command_for_report(finding));
}

static void write_ir(struct sink *sink, const char *when, struct words ir) {
  say(sink,
      ir.count ? "The IR %s the pass:"
               : "There is no IR from %s it: the culprit is no pass on one function.",
      when);
  for (size_t i = 0; i < ir.count; i++)
    say(sink, "%s%s", *ir.items[i] ? "  " : "", ir.items[i]);
}

char *describe_finding(const struct finding *finding, bool as_json, bool with_ir) {
  struct text text;
  struct output output;
  struct sink *sink = output_to_stream(&output, text_open(&text), "memory");
  if (as_json) {
    write_json(sink, finding, with_ir);
  } else {
    write_culprit(sink, finding);
    write_needs(sink, finding);
    if (finding->project->misses)
      say(sink,
          "The failure is flaky: it shows in about %.0f%% of runs. The confidence in this cause "
          "is %.2f%%, and a workaround had to pass %d runs in a row.",
          100 * failure_rate(finding), 100 * stated_confidence(finding->confidence),
          runs_of_a_cure(finding));
    if (finding->without_lto)
      say(sink, "It fails without LTO too, and the search was made so.");
    write_advice(sink, finding);
    say(sink, "Replay: %s", replay_of(finding->project));
    if (with_ir)
      write_ir(sink, "before", finding->before);
    if (with_ir && finding->after.count)
      write_ir(sink, "after", finding->after);
  }
  sink_flush(sink);
  return text_close(&text);
}
