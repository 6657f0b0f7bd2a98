#include "finding.h"

#include "base/cli.h"
#include "shared/render/json.h"

static void json_decision(struct json *object, const struct decision *decision) {
  const struct function *function = &decision->function;
  json_text(object, "file", short_path(decision->unit->path));
  json_text_or_null(object, "function", function->name);
  json_text_or_null(object, "pass", decision->pass);
  if (decision->callee.name)
    json_text(object, "callee", decision->callee.name);
  if (decision->hunk.file)
    json_text(object, "hunk",
              format_text("%s:%d", short_path(decision->hunk.file), decision->hunk.line));
  json_text_or_null(object, "signature", signature_or_name(function));
  json_text_or_null(
      object, "defined_at",
      function->file ? format_text("%s:%d", short_path(function->file), function->line) : NULL);
}

/* What these causes need of the bad build. */
static void json_needs_of_build(struct json *object, const struct finding *causes) {
  struct words flags = {0};
  struct words missing = {0};
  const char *texts[] = {
      [DIFFERS_IN_COMPILER] = NULL, [DIFFERS_IN_OWN_LEVEL] = NULL, [DIFFERS_IN_INPUT] = NULL};
  bool needs_lto = false;
  for (size_t i = 0; i < causes->cause_count; i++) {
    needs_lto |= causes->causes[i]->needs_lto;
    struct decisions needed = causes->causes[i]->needed[LEVEL_FLAGS];
    for (const struct decision *each = needed.items; each < needed.items + needed.count; each++) {
      const struct difference *difference = &each->difference;
      if (difference->kind == DIFFERS_IN_FLAG)
        words_add_once(difference->bad ? &flags : &missing,
                       or_else(difference->bad, difference->good));
      else
        texts[difference->kind] = or_else(difference->bad, "");
    }
  }
  json_words(object, "files", paths_of(guilty_units(causes, SOURCES)));
  json_words(object, "links", paths_of(guilty_units(causes, LINKS)));
  json_words(object, "flags", flags);
  json_words(object, "missing_flags", missing);
  json_text_or_null(object, "compiler", texts[DIFFERS_IN_COMPILER]);
  json_text_or_null(object, "input",
                    texts[DIFFERS_IN_INPUT] ? short_path(texts[DIFFERS_IN_INPUT]) : NULL);
  json_flag(object, "own_level", texts[DIFFERS_IN_OWN_LEVEL]);
  json_flag(object, "needs_lto", needs_lto);
}

static void json_cause(struct json *object, const struct cause *cause) {
  json_decision(object, &cause->culprit);
  struct json list = JSON_LIST(json_item(object, "lines"));
  struct source_lines lines = cause->changes;
  for (const struct source_line *line = lines.items; line < lines.items + lines.count; line++) {
    struct json item = JSON_OBJECT(json_item(&list, NULL));
    json_text(&item, "file", short_path(line->file));
    json_whole(&item, "line", line->line);
    json_flag(&item, "removed", line->removed);
    json_text(&item, "text", text_of_line(line));
    json_end(&item);
  }
  json_end(&list);
  list = JSON_LIST(json_item(object, "needed"));
  struct decisions needs = other_needs(cause);
  for (size_t i = 0; i < needs.count; i++) {
    struct json item = JSON_OBJECT(json_item(&list, NULL));
    json_decision(&item, &needs.items[i]);
    json_end(&item);
  }
  json_end(&list);
  json_flag(object, "minimal", cause->is_minimal);
  json_flag(object, "without_lto", cause->without_lto);
  json_text_or_null(object, "limit", cause->limit);
}

static void json_causes(struct json *document, const struct finding *finding) {
  json_cause(document, finding->causes[0]);
  json_needs_of_build(
      document, &(struct finding){.causes = finding->causes, .cause_count = full_causes(finding)});
  if (!finding->wants_all)
    return;
  struct json list = JSON_LIST(json_item(document, "causes"));
  for (size_t i = 0; i < finding->cause_count; i++) {
    struct json object = JSON_OBJECT(json_item(&list, NULL));
    json_cause(&object, finding->causes[i]);
    json_needs_of_build(&object,
                        &(struct finding){.causes = finding->causes + i, .cause_count = 1});
    json_end(&object);
  }
  json_end(&list);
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
    json_text_or_null(&object, "meaning", cure->meaning);
    json_text_or_null(&object, "checker", cure->checker);
    json_end(&object);
  }
  json_end(&list);
}

static void json_signs(struct json *document, const struct finding *finding) {
  struct words warnings = {0};
  struct json list = JSON_LIST(json_item(document, "signs"));
  for (const struct sign *sign = finding->signs; sign < finding->signs + finding->sign_count;
       sign++) {
    struct json object = JSON_OBJECT(json_item(&list, NULL));
    json_text(&object, "text", sign->text);
    json_text_or_null(&object, "checker", sign->checker);
    json_end(&object);
    if (sign->is_warning)
      words_add(&warnings, sign->text);
  }
  json_end(&list);
  json_words(document, "warnings", warnings);
}

void write_finding_as_json(struct sink *sink, const struct finding *finding, bool with_ir) {
  static const char *const places[] = {"test", "build", "compiler"};
  const struct project *project = finding->project;
  struct json document = JSON_DOCUMENT(sink);
  json_causes(&document, finding);
  sink_text(json_item(&document, "failure_rate"), format_text("%.3g", failure_rate(finding)));
  sink_text(json_item(&document, "confidence"),
            project->misses ? format_text("%.4f", stated_confidence(finding->confidence)) : "null");
  json_cures(&document, finding);
  json_signs(&document, finding);
  json_text(&document, "fails_in", places[project->fails_in]);
  json_text(&document, "baseline", finding->good_build ? "--good" : finding->baseline);
  json_flag(&document, "second_cause",
            project->fails_in != FAILS_IN_COMPILER &&
                (finding->cause_count > 1 || !finding->is_whole));
  json_flag(&document, "complete", finding->is_whole);
  json_text_or_null(&document, "gcc_command", command_for_report(finding));
  json_text(&document, "replay", command_for_replay(project));
  if (with_ir) {
    json_words(&document, "ir_before", finding->causes[0]->before);
    json_words(&document, "ir_after", finding->causes[0]->after);
  }
  json_whole(&document, "builds", project->builds);
  json_whole(&document, "compiles", project->compiles);
  json_whole(&document, "tests", project->tests);
  json_end(&document);
  sink_text(sink, "\n");
}
