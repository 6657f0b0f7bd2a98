/* What each level of the search has to choose from, and what the plugin's logs say of the answer.
 */
#include "finding.h"

#include "base/cli.h"
#include "base/keyed.h"
#include "shared/base/hash.h"

#include <stdlib.h>
#include <string.h>

void add_decision(struct decisions *list, struct decision decision) {
  list->items = make_room(list->items, list->count, sizeof *list->items);
  list->items[list->count++] = decision;
}

static void add_needed_units(struct decisions *list, const struct cause *cause, int kinds) {
  struct decisions units = cause->needed[LEVEL_UNITS];
  for (const struct decision *each = units.items; each < units.items + units.count; each++) {
    bool is_wanted = kinds & (each->unit->is_link ? LINKS : SOURCES);
    for (size_t i = 0; i < list->count; i++)
      is_wanted &= list->items[i].unit != each->unit;
    if (is_wanted)
      add_decision(list, *each);
  }
}

struct decisions units_of(const struct cause *cause, int kinds) {
  struct decisions units = {0};
  add_needed_units(&units, cause, kinds);
  return units;
}

struct decisions guilty_units(const struct finding *finding, int kinds) {
  struct decisions units = {0};
  for (size_t i = 0; i < finding->cause_count; i++)
    add_needed_units(&units, finding->causes[i], kinds);
  return units;
}

bool is_only_in_the_source(const struct cause *cause) {
  if (cause->level >= LEVEL_HUNKS)
    return cause->level == LEVEL_HUNKS;
  struct decisions flags = cause->needed[LEVEL_FLAGS];
  for (const struct decision *each = flags.items; each < flags.items + flags.count; each++) {
    const char *flag = or_else(each->difference.bad, each->difference.good);
    if (each->difference.kind != DIFFERS_IN_INPUT &&
        (each->difference.kind != DIFFERS_IN_FLAG || !strchr("DUIi", flag[1])))
      return false;
  }
  return flags.count;
}

/* Units */

static void add_units(const struct finding *finding, struct decisions *list, bool links) {
  const struct project *project = finding->project;
  for (size_t i = 0; i < project->unit_count; i++) {
    struct unit *unit = project->units[i];
    if (unit->is_link == links && !unit->is_temporary && !unit->is_set_aside &&
        has_good_side(finding, unit))
      add_decision(list, (struct decision){.unit = unit, .key = ""});
  }
}

/* The search turns decisions on in their order, and an object may need its own build's link, as
   with a sanitizer. So the links come first only if they can take the good objects. */
static void offer_units(struct finding *finding, struct cause *cause) {
  struct decisions *offered = &cause->offered[LEVEL_UNITS];
  add_units(finding, offered, true);
  cause->needed[LEVEL_UNITS] = *offered;
  plan_needed(finding, cause, LEVEL_UNITS, "");
  cause->needed[LEVEL_UNITS] = (struct decisions){0};
  bool links_come_last =
      offered->count && project_try(finding->project, false) == VERDICT_UNRESOLVED;
  offered->count = links_come_last ? 0 : offered->count;
  add_units(finding, offered, false);
  if (links_come_last)
    add_units(finding, offered, true);
}

/* Flags */

static void add_differences(struct decisions *offered, const struct finding *finding,
                            const struct cause *cause) {
  struct decisions units = cause->needed[LEVEL_UNITS];
  for (const struct decision *each = units.items; each < units.items + units.count; each++) {
    struct differences own = differences_of(finding, each->unit, cause->is_portable);
    for (const struct difference *new = own.items; new < own.items + own.count; new ++) {
      bool is_known = (cause->without_lto && new->bad &&has_prefix(new->bad, "-flto")) ||
                      strstr(finding->shared, new->key);
      for (size_t i = 0; i < offered->count; i++)
        is_known |= strcmp(offered->items[i].key, new->key) == 0 &&
                    offered->items[i].unit->is_link == each->unit->is_link;
      if (!is_known)
        add_decision(offered, (struct decision){each->unit, new->key, .difference = *new});
    }
  }
}

/* The good side of a unit is what the good build made of it. With any flag changed it is compiled
   anew, from the bad build's headers, and that flag would get the blame for what they do. */
static bool blame_inputs(struct finding *finding, struct cause *cause) {
  struct decisions units = cause->needed[LEVEL_UNITS];
  struct decisions *offered = &cause->offered[LEVEL_FLAGS];
  for (const struct decision *each = units.items; each < units.items + units.count; each++) {
    struct command bad = command_of(each->unit);
    const struct step *good = each->unit->is_link ? NULL : recorded_step(&bad, each->unit->path);
    const char *input = good ? changed_input(good->result) : NULL;
    if (!input)
      continue;
    struct decision inputs = {each->unit, "inputs",
                              .difference = {DIFFERS_IN_INPUT, "inputs", .bad = input}};
    struct cause alone = *cause;
    alone.needed[LEVEL_FLAGS] = (struct decisions){&inputs, 1};
    alone.offered[LEVEL_FLAGS].count = 0;
    plan_needed(finding, &alone, LEVEL_FLAGS, "");
    if (project_try(finding->project, false) != VERDICT_FAILS)
      return false;
    add_decision(offered, inputs);
    return true;
  }
  return false;
}

/* The flags that choose a processor are the same in both builds, but a failure may need them, as
   with fused multiply-add. They are searched too if the guilty files can do without them. */
static void offer_flags(struct finding *finding, struct cause *cause) {
  struct decisions *offered = &cause->offered[LEVEL_FLAGS];
  if (is_recorded(finding) && blame_inputs(finding, cause))
    return;
  add_differences(offered, finding, cause);
  struct decisions more = {0};
  cause->is_portable = true;
  add_differences(&more, finding, cause);
  plan_needed(finding, cause, LEVEL_FLAGS, "");
  cause->is_portable =
      more.count > offered->count && project_try(finding->project, false) == VERDICT_PASSES;
  *offered = cause->is_portable ? more : *offered;
}

/* Hunks */

static void offer_hunks_of(struct finding *finding, struct decisions *offered, struct unit *source,
                           size_t which) {
  enum { HUNK_KEY, FILE_NAME, FIRST, LAST, IS_REMOVED, FIELDS };
  size_t count;
  const struct words *lines =
      log_lines(log_of(project_known_step(finding->project, source, which)), "hunk", &count);
  for (const struct words *line = lines; line < lines + count; line++) {
    const char **fields = line->items;
    bool is_known = line->count != FIELDS || strstr(finding->shared, fields[HUNK_KEY]);
    for (size_t i = 0; i < offered->count; i++)
      is_known |=
          offered->items[i].unit == source && strcmp(offered->items[i].key, fields[HUNK_KEY]) == 0;
    if (!is_known)
      add_decision(offered, (struct decision){source, fields[HUNK_KEY],
                                              .hunk = {fields[FILE_NAME],
                                                       (int)strtol(fields[FIRST], NULL, 10),
                                                       *fields[IS_REMOVED] == '1'},
                                              .last_line = (int)strtol(fields[LAST], NULL, 10)});
  }
}

/* A line of the good build may need an earlier one that the bad build drops, as an assert needs its
   header. So such hunks come last, from the end backwards, and then the system's headers. */
static void offer_hunks(struct finding *finding, struct cause *cause) {
  struct decisions sources = units_of(cause, SOURCES);
  struct decisions all = {0};
  plan_needed(finding, cause, LEVEL_HUNKS, "");
  for (size_t i = 0; i < sources.count; i++)
    for (size_t j = 0; j < sources.items[i].unit->step_count; j++)
      offer_hunks_of(finding, &all, sources.items[i].unit, j);
  for (size_t i = 0; i < all.count; i++)
    if (!all.items[i].hunk.removed)
      add_decision(&cause->offered[LEVEL_HUNKS], all.items[i]);
  for (size_t i = all.count; i-- > 0;)
    if (all.items[i].hunk.removed)
      add_decision(&cause->offered[LEVEL_HUNKS], all.items[i]);
  for (size_t i = 0; i < sources.count; i++)
    add_decision(&cause->offered[LEVEL_HUNKS],
                 (struct decision){sources.items[i].unit, .key = SYSTEM_HUNKS});
}

/* Functions and passes */

enum { KEY, PASS, FUNCTION, FUNCTION_FIELDS = 5, CALLEE = FUNCTION + FUNCTION_FIELDS };

static const char *path_in_build(const struct unit *source, const char *file) {
  struct command command = command_of(source);
  return or_else(realpath(command_path(&command, file), NULL), file);
}

static struct function read_function(const char **fields) {
  enum { NAME, FILE_NAME, LINE, SYMBOL, LAST_LINE };
  return (struct function){fields[NAME], fields[SYMBOL], fields[FILE_NAME],
                           .line = (int)strtol(fields[LINE], NULL, 10),
                           .last_line = (int)strtol(fields[LAST_LINE], NULL, 10)};
}

/* Static functions of two files may share a symbol, so those that the failure needs go first. */
static const struct decision *known_function(const struct cause *cause, const char *symbol,
                                             const struct unit *unit) {
  const struct decision *found = NULL;
  struct decisions all = cause->functions;
  struct decisions needed = cause->needed[LEVEL_FUNCTIONS];
  for (const struct decision *each = all.items; each < all.items + all.count; each++) {
    if ((unit && each->unit != unit) || strcmp(each->function.symbol, symbol) != 0)
      continue;
    found = found ? found : each;
    for (size_t i = 0; i < needed.count; i++)
      if (needed.items[i].unit == each->unit && strcmp(needed.items[i].key, each->key) == 0)
        return each;
  }
  return found;
}

/* `source` is NULL for the log of a link, which has only symbols. */
static struct decision read_decision(const struct cause *cause, struct words line,
                                     struct unit *source) {
  struct decision decision = {.unit = source ? source : cause->needed[LEVEL_UNITS].items[0].unit,
                              .key = line.items[KEY],
                              .function = read_function(line.items + FUNCTION),
                              .pass = *line.items[PASS] ? line.items[PASS] : NULL,
                              .is_at_link = !source};
  if (!decision.pass) {
    decision.function.key = decision.key;
    return decision;
  }
  const struct decision *known = known_function(cause, decision.function.symbol, source);
  if (known) {
    decision.unit = known->unit;
    decision.function = known->function;
  }
  if (line.count >= CALLEE + FUNCTION_FIELDS) {
    decision.callee = read_function(line.items + CALLEE);
    known = source ? NULL : known_function(cause, decision.callee.symbol, NULL);
    if (known) {
      decision.callee = known->function;
      decision.callee.file = path_in_build(known->unit, known->function.file);
    }
  }
  return decision;
}

struct offered_key {
  uint64_t key;
  size_t number; /* its position among the offered, from 1 */
};

struct offer {
  struct cause *cause;
  enum level level;
  struct table keys;
  struct arena arena;
};

static struct offered_key *key_in(struct offer *offer, const struct unit *unit, const char *key) {
  return keyed_row(&offer->keys, hash_string((uintptr_t)unit, key), sizeof(struct offered_key),
                   &offer->arena);
}

static void offer_from_log(struct offer *offer, const char *log, struct unit *source) {
  struct decisions *offered = &offer->cause->offered[offer->level];
  size_t count;
  const struct words *lines = log_lines(log, "decision", &count);
  for (size_t i = 0; i < count; i++) {
    if (lines[i].count < CALLEE ||
        (*lines[i].items[PASS] != '\0') != (offer->level == LEVEL_PASSES))
      continue;
    struct decision decision = read_decision(offer->cause, lines[i], source);
    if (offer->level == LEVEL_FUNCTIONS)
      add_decision(&offer->cause->functions, decision);
    if (words_have(decision.unit->functions_set_aside, decision.key))
      continue;
    struct offered_key *known = key_in(offer, decision.unit, decision.key);
    if (!known->number) {
      add_decision(offered, decision);
      known->number = offered->count;
    }
    struct function *first = &offered->items[known->number - 1].function;
    if (first->symbol && strcmp(first->symbol, decision.function.symbol) != 0)
      first->symbol = NULL;
  }
}

/* The plugin lists the functions even if it refuses them all, which is the quickest compile. It
   lists the passes while all of them are on. */
static void offer_from_plugin(struct finding *finding, struct cause *cause, enum level level) {
  struct offer offer = {cause, .level = level};
  struct decisions units = cause->needed[LEVEL_UNITS];
  cause->is_used[level] = level == LEVEL_FUNCTIONS;
  plan_needed(finding, cause, level, "");
  for (size_t i = 0; i < units.count; i++) {
    struct unit *unit = units.items[i].unit;
    for (size_t j = 0; !unit->is_link && j < unit->step_count; j++)
      offer_from_log(&offer, log_of(project_known_step(finding->project, unit, j)), unit);
  }
  if (*finding->project->lto_plan)
    offer_from_log(&offer, project_link_log(finding->project), NULL);
  arena_free(&offer.arena);
}

void offer_decisions(struct finding *finding, struct cause *cause, enum level level) {
  cause->offered[level] = cause->needed[level] = (struct decisions){0};
  if (level == LEVEL_UNITS)
    offer_units(finding, cause);
  else if (level == LEVEL_FLAGS)
    offer_flags(finding, cause);
  else if (level == LEVEL_HUNKS)
    offer_hunks(finding, cause);
  else
    offer_from_plugin(finding, cause, level);
}

/* Looking at the answer */

static void add_line(struct source_lines *list, const struct unit *source, const char **place,
                     bool removed) {
  struct source_line line = {path_in_build(source, place[0]), (int)strtol(place[1], NULL, 10),
                             removed};
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i].line == line.line && strcmp(list->items[i].file, line.file) == 0)
      return;
  list->items = make_room(list->items, list->count, sizeof line);
  list->items[list->count++] = line;
}

static struct words ir_in_log(const char *log, const char *when) {
  struct words ir = {0};
  size_t count;
  const struct words *lines = log_lines(log, when, &count);
  for (size_t i = 0; i < count; i++)
    words_add_all(&ir, lines[i]);
  return ir;
}

static bool is_guilty(const struct cause *cause, const char *symbol) {
  for (enum level level = LEVEL_FUNCTIONS; level <= LEVEL_PASSES; level++) {
    struct decisions needed = cause->needed[level];
    for (const struct decision *each = needed.items; each < needed.items + needed.count; each++)
      if (!each->function.symbol || strcmp(each->function.symbol, symbol) == 0)
        return true;
  }
  return false;
}

static void read_inspection(struct cause *cause, const char *log, const struct unit *source) {
  enum { FIELDS = 3 }; /* a word, and a place */
  size_t count;
  const struct words *lines = log_lines(log, "asm", &count);
  for (size_t i = 0; i < count; i++)
    if (lines[i].count == FIELDS && is_guilty(cause, lines[i].items[0]))
      add_line(&cause->assembly, source, lines[i].items + 1, false);
  if (cause->before.count)
    return;
  lines = log_lines(log, "line", &count);
  for (size_t i = 0; i < count; i++)
    if (lines[i].count == FIELDS)
      add_line(&cause->changes, source, lines[i].items + 1,
               strcmp(lines[i].items[0], "removed") == 0);
  cause->before = ir_in_log(log, "before");
  cause->after = ir_in_log(log, "after");
}

static void find_places(struct decision *decision) {
  if (decision->function.file)
    decision->function.file = path_in_build(decision->unit, decision->function.file);
  if (decision->callee.file)
    decision->callee.file = path_in_build(decision->unit, decision->callee.file);
}

static void inspect_hunk(struct cause *cause) {
  struct decision *culprit = &cause->culprit;
  struct source_line line = culprit->hunk;
  for (; line.file && line.line <= culprit->last_line; line.line++)
    add_line(&cause->changes, culprit->unit,
             (const char *[]){line.file, format_text("%d", line.line)}, line.removed);
  struct decisions all = cause->functions;
  for (const struct decision *each = all.items; line.file && each < all.items + all.count; each++)
    if (each->unit == culprit->unit && each->function.line <= culprit->hunk.line &&
        each->function.last_line >= culprit->hunk.line &&
        strcmp(path_in_build(each->unit, each->function.file), line.file) == 0)
      culprit->function = each->function;
}

void inspect_cause(struct finding *finding, struct cause *cause) {
  struct project *project = finding->project;
  struct decision *culprit = &cause->culprit;
  if (cause->level == LEVEL_HUNKS)
    inspect_hunk(cause);
  find_places(culprit);
  for (enum level level = LEVEL_FUNCTIONS; level <= LEVEL_PASSES; level++)
    for (size_t i = 0; i < cause->needed[level].count; i++)
      find_places(&cause->needed[level].items[i]);
  if (cause->level < LEVEL_FUNCTIONS || project->fails_in == FAILS_IN_COMPILER)
    return;
  plan_needed(finding, cause, LEVEL_PASSES, "");
  const char **shown = culprit->is_at_link ? &project->lto_plan : &culprit->unit->plan;
  if (culprit->pass)
    *shown = format_text("%sshow %s\n", *shown, culprit->key);
  struct decisions units = cause->needed[LEVEL_UNITS];
  for (size_t i = 0; i < units.count; i++) {
    const struct unit *unit = units.items[i].unit;
    for (size_t j = 0; !unit->is_link && j < unit->step_count; j++)
      read_inspection(cause, log_of(project_known_step(project, unit, j)), unit);
  }
  if (cause->needs_lto)
    read_inspection(cause, project_link_log(project), culprit->unit);
}
