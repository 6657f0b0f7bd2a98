/* Three searches, each within the answer of the one before: sources, functions and passes. Each
   finds the first decision with which the failure comes, then the fewest others that it needs. */
#include "finding.h"

#include "base/cli.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SETS_IN_MINIMISING = 120, CONFIRMATIONS = 2 };

static const char *const level_names[] = {"files", "functions", "decisions"};

static void add_decision(struct decisions *list, struct decision decision) {
  list->items = make_room(list->items, list->count, sizeof *list->items);
  list->items[list->count++] = decision;
}

static bool is_same(const struct decision *a, const struct decision *b) {
  return a->source == b->source && strcmp(a->key, b->key) == 0;
}

static bool has_source(struct decisions list, const struct source *source) {
  for (size_t i = 0; i < list.count; i++)
    if (list.items[i].source == source)
      return true;
  return false;
}

void plan_needed(const struct finding *finding, enum level level, const char *more_flags) {
  struct project *project = finding->project;
  project_plan_all(project, format_text("%s-O0\n", finding->flags));
  for (size_t i = 0; i < project->source_count; i++) {
    struct source *source = project->sources[i];
    if (!has_source(finding->needed[LEVEL_SOURCES], source))
      continue;
    struct text plan;
    FILE *out = text_open(&plan);
    /* The plain plan is in the cache already. */
    if (level > LEVEL_SOURCES || *more_flags)
      fprintf(out, "%s%s\n", finding->flags, more_flags);
    else if (finding->without_lto)
      fputs("-fno-lto\n", out);
    if (project->fails_in == FAILS_IN_COMPILER)
      fputs(level > LEVEL_SOURCES || *more_flags ? "trace\n" : "\ntrace\n", out);
    for (enum level each = LEVEL_FUNCTIONS; each <= level; each++) {
      if (finding->is_used[each])
        fputs(each == LEVEL_FUNCTIONS ? "refuse functions\n" : "refuse passes\n", out);
      struct decisions on = finding->needed[each];
      for (size_t j = 0; j < on.count; j++)
        if (on.items[j].source == source)
          fprintf(out, "except %s\n", on.items[j].key);
    }
    source->plan = text_close(&plan);
  }
}

static const char *unless_empty(const char *text) { return *text ? text : NULL; }

static const char *path_in_build(const struct compile *compile, const char *file) {
  const char *path =
      file[0] == '/' ? file : format_text("%s/%s", command_load(compile->command).folder, file);
  const char *real = realpath(path, NULL);
  return real ? real : file;
}

static void offer_from_log(struct decisions *offered, enum level level, struct source *source,
                           const struct compile *compile) {
  enum { KEY, PASS, FUNCTION, FILE_NAME, LINE, CALLEE, FIELD_COUNT };
  size_t earlier = offered->count;
  size_t count;
  const struct words *lines = log_lines(compile, "decision", &count);
  for (size_t i = 0; i < count; i++) {
    const char **field = lines[i].items;
    if (lines[i].count != FIELD_COUNT || (*field[PASS] != '\0') != (level == LEVEL_PASSES))
      continue;
    struct decision decision = {source,
                                field[KEY],
                                field[FUNCTION],
                                unless_empty(field[PASS]),
                                unless_empty(field[CALLEE]),
                                field[FILE_NAME],
                                (int)strtol(field[LINE], NULL, 10)};
    bool is_new = true;
    for (size_t j = 0; j < earlier && is_new; j++)
      is_new = !is_same(&offered->items[j], &decision);
    if (is_new)
      add_decision(offered, decision);
  }
}

/* The plugin lists them while all of them are on. */
static void offer_decisions(struct finding *finding, enum level level) {
  struct decisions sources = finding->needed[LEVEL_SOURCES];
  plan_needed(finding, level, "");
  for (size_t i = 0; i < sources.count; i++) {
    struct source *source = sources.items[i].source;
    /* Any line has the plugin loaded. */
    source->plan = format_text("%sshow\n", source->plan);
    for (size_t j = 0; j < source->compile_count; j++)
      offer_from_log(&finding->offered[level], level, source,
                     project_compile(finding->project, source, j));
  }
}

struct level_search {
  struct finding *finding;
  enum level level;
};

static void choose_set(struct finding *finding, enum level level, const struct hit_set *on) {
  finding->needed[level].count = 0;
  for (size_t i = 0; i < finding->offered[level].count; i++)
    if (hit_set_has(on, (int64_t)i))
      add_decision(&finding->needed[level], finding->offered[level].items[i]);
}

static enum verdict try_set(void *context, const struct hit_set *on) {
  const struct level_search *state = context;
  choose_set(state->finding, state->level, on);
  plan_needed(state->finding, state->level, "");
  return project_try(state->finding->project, false);
}

/* Returns false if unresolved trials hide the answer. */
static bool search_level(struct finding *finding, enum level level) {
  struct level_search state = {finding, level};
  int64_t total = (int64_t)finding->offered[level].count;
  complain("searching the %s: %lld", level_names[level], (long long)total);
  finding->is_used[level] = true;
  enum verdict empty = try_set(&state, &(struct hit_set){0});
  if (empty == VERDICT_FAILS && level > LEVEL_SOURCES)
    return true;
  if (empty == VERDICT_FAILS)
    stop_as_inconsistent();
  int misses = finding->project->misses;
  struct search search = {.run = try_set, .context = &state, .thrifty = !misses, .misses = misses};
  enum search_end end = total ? search_boundary(&search, total, empty) : SEARCH_UNRESOLVED;
  if (end == SEARCH_INCONSISTENT)
    stop_as_inconsistent();
  if (end == SEARCH_FOUND) {
    finding->is_minimal = search_minimise(&search, MOST_SETS_IN_MINIMISING);
    choose_set(finding, level, &search.failing);
    finding->culprit = finding->offered[level].items[search.last];
    finding->level = level;
    finding->failures += search.failures;
    finding->misses += search.misses - misses;
    finding->confidence *= search.confidence;
  } else {
    finding->is_used[level] = false;
    finding->needed[level].count = 0;
  }
  search_free(&search);
  return end == SEARCH_FOUND;
}

static void expect(struct finding *finding, enum verdict wanted) {
  plan_needed(finding, finding->level, "");
  /* A flaky search has confirmed its answer with far more runs. */
  for (int i = 0; i < CONFIRMATIONS && !finding->project->misses; i++) {
    enum verdict verdict = project_try(finding->project, true);
    if ((verdict == VERDICT_FAILS) != (wanted == VERDICT_FAILS))
      stop_as_inconsistent();
  }
}

/* The search has taken verdicts from memory, so both sides of its answer are run in earnest. */
static void confirm(struct finding *finding) {
  struct decisions *needed = &finding->needed[finding->level];
  struct decisions all = *needed;
  *needed = (struct decisions){0};
  for (size_t i = 0; i < all.count; i++)
    if (!is_same(&all.items[i], &finding->culprit))
      add_decision(needed, all.items[i]);
  expect(finding, VERDICT_PASSES);
  *needed = all;
  expect(finding, VERDICT_FAILS);
}

static void add_changed_line(struct finding *finding, struct changed_line line) {
  for (size_t i = 0; i < finding->line_count; i++)
    if (finding->lines[i].line == line.line && strcmp(finding->lines[i].file, line.file) == 0)
      return;
  finding->lines = make_room(finding->lines, finding->line_count, sizeof line);
  finding->lines[finding->line_count++] = line;
}

static struct words ir_in_log(const struct compile *compile, const char *when) {
  struct words ir = {0};
  size_t count;
  const struct words *lines = log_lines(compile, when, &count);
  for (size_t i = 0; i < count; i++)
    words_add_all(&ir, lines[i]);
  return ir;
}

static void find_changes(struct finding *finding) {
  struct source *source = finding->culprit.source;
  plan_needed(finding, LEVEL_PASSES, "");
  source->plan = format_text("%sshow %s\n", source->plan, finding->culprit.key);
  for (size_t i = 0; i < source->compile_count && !finding->before.count; i++) {
    const struct compile *compile = project_compile(finding->project, source, i);
    size_t count;
    const struct words *lines = log_lines(compile, "line", &count);
    for (size_t j = 0; j < count; j++)
      add_changed_line(finding, (struct changed_line){path_in_build(compile, lines[j].items[1]),
                                                      (int)strtol(lines[j].items[2], NULL, 10),
                                                      strcmp(lines[j].items[0], "removed") == 0});
    finding->before = ir_in_log(compile, "before");
    finding->after = ir_in_log(compile, "after");
  }
}

/* The culprit is where it crashed, whatever led there. */
static void locate_crash(struct finding *finding, struct source *source) {
  source->plan = "\ntrace\n";
  const struct compile *compile = NULL;
  for (size_t i = 0; i < source->compile_count && !(compile && has_ended(compile, ENDED_CRASHED));
       i++)
    compile = project_compile(finding->project, source, i);
  if (!compile || !has_ended(compile, ENDED_CRASHED)) {
    complain("GCC crashed on %s, but not a second time; it may have run out of memory",
             short_path(source->path));
    exit(STATUS_NO_ANSWER);
  }
  struct words site = crash_site(compile);
  if (!*site.items[0]) {
    trial_show_output(&finding->project->trial);
    complain("GCC crashes on %s outside any pass, as in the front end, so no optimisation is to "
             "blame; add -freport-bug to that compile for a report to GCC",
             short_path(source->path));
    exit(STATUS_NO_ANSWER);
  }
  finding->project->crash_pass = site.items[0];
  finding->culprit = (struct decision){
      .source = source, .key = "", .pass = site.items[0], .function = unless_empty(site.items[1])};
}

static void find_way_to_crash(struct finding *finding) {
  struct source *source = (struct source *)finding->project->refused;
  locate_crash(finding, source);
  struct decision site = finding->culprit;
  add_decision(&finding->needed[LEVEL_SOURCES], (struct decision){.source = source, .key = ""});
  for (enum level level = LEVEL_FUNCTIONS; level <= LEVEL_PASSES; level++) {
    offer_decisions(finding, level);
    search_level(finding, level);
  }
  finding->culprit = site;
  struct decisions passes = finding->offered[LEVEL_PASSES];
  const struct decision *last = passes.count ? &passes.items[passes.count - 1] : NULL;
  if (last && site.function && strcmp(last->pass, site.pass) == 0 &&
      strcmp(last->function, site.function) == 0)
    finding->culprit.key = last->key;
}

void find_culprit(struct finding *finding) {
  struct project *project = finding->project;
  if (project->fails_in == FAILS_IN_COMPILER) {
    find_way_to_crash(finding);
    return;
  }
  for (size_t i = 0; i < project->source_count; i++)
    add_decision(&finding->offered[LEVEL_SOURCES],
                 (struct decision){.source = project->sources[i], .key = ""});
  if (!search_level(finding, LEVEL_SOURCES)) {
    complain(
        "too many mixtures of optimised and unoptimised files do not build, or fail in another "
        "way; say which failure you mean with --exit-status, --signal or --match");
    exit(STATUS_NO_ANSWER);
  }
  for (enum level level = LEVEL_FUNCTIONS; level <= LEVEL_PASSES; level++) {
    offer_decisions(finding, level);
    finding->passes_are_unresolved = !search_level(finding, level);
  }
  confirm(finding);
  if (finding->culprit.file)
    finding->culprit.file = path_in_build(finding->culprit.source->compiles, finding->culprit.file);
  if (finding->level == LEVEL_PASSES)
    find_changes(finding);
}
