#include "project.h"

#include "base/cli.h"
#include "base/keyed.h"
#include "base/progress.h"
#include "base/spawn.h"
#include "shared/base/assertion.h"
#include "shared/base/hash.h"
#include "stand_in/link_inputs.h"
#include "stand_in/stand_in.h"
#include "tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SECONDS_TO_TIDY_UP = 10, NEARLY_FULL = 64 << 10 };

static struct runner_setup setup = {.grace = SECONDS_TO_TIDY_UP,
                                    .when_interrupted = project_restore};

static struct {
  const struct project *project;
  const char *short_build; /* the user's command without its cleaning */
  /* The whole command must run until it has succeeded once, and again after the good build. */
  bool needs_whole_build;
  bool short_build_has_worked, plain_build_works, last_build_worked;
  const char *built_lto_plan;
  /* Every compile so far, to tell what code a plan gives without a build; and the units by path. */
  struct table steps, units;
  struct arena memory;
} state = {.needs_whole_build = true, .built_lto_plan = ""};

struct known_step {
  uint64_t key;
  const struct step *step;
};

struct known_unit {
  uint64_t key;
  struct unit *unit;
};

/* Running */

static struct words under_stand_ins(const char *build) {
  const char *others = getenv("COMPILER_PATH");
  struct words command = {0};
  words_add_all(&command, WORDS("env", "CCACHE_DISABLE=1",
                                format_text("INSTR_BLAME_FLAG=-B%s/bin/", workspace),
                                format_text("COMPILER_PATH=%s/bin%s%s", workspace,
                                            others ? ":" : "", or_else(others, "")),
                                "sh", "-c", build));
  return command;
}

static const char *next_build(const struct project *project) {
  return project->is_thorough || state.needs_whole_build ? project->build : state.short_build;
}

/* This build does not go through the runner of trials, which has stopped by now. So a second Ctrl-C
   reaches it. */
void project_restore(void) {
  if (workspace && tree_put_back()) {
    complain("putting the plain build back");
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    state.needs_whole_build |= !state.short_build_has_worked;
    struct spawn build = {under_stand_ins(next_build(state.project)),
                          .files = {nothing, nothing, nothing}};
    if (spawn_and_wait(&build) != 0 && state.plain_build_works)
      complain("that did not finish; the trials' files are gone, so build again before you run "
               "anything");
  }
  tree_close();
  workspace = NULL;
}

void project_open(struct project *project) {
  state.project = project;
  state.short_build = without_cleaning(project->build);
  project->default_plan = project->lto_plan = "";
  atexit(project_restore);
  tree_open();
  setup.folder = workspace_path(".", "trials");
  setup.wanted_line = project->failure.by_output ? &project->failure.output : NULL;
  trials_prepare(&setup, &project->trial, 1);
}

/* A tool that runs out of space deletes what it was writing, so the disk need not be full now. */
static bool complains_of_space(const struct project *project) {
  struct span output = capture_text(&project->trial.output);
  return contains(output, strerror(ENOSPC)) || contains(output, strerror(EDQUOT));
}

static _Noreturn void stop_for_space(const struct project *project) {
  trial_show_output(&project->trial);
  die("a disk is full, so that failure says nothing of the code; blame keeps each compile's result "
      "in %s, so make space there and in the build's folder, or set TMPDIR",
      folder_for_temporaries());
}

/* The program has no runtime, and must run just as it does for the user. */
bool project_run(struct project *project, struct words command, double timeout) {
  progress_note(format_text("instr: builds: %d, compiles: %d, tests: %d", project->builds,
                            project->compiles, project->tests));
  trial_run(&project->trial,
            &(struct trial_settings){command, .library = NO_LIBRARY, .timeout = timeout});
  progress_clear();
  bool is_ok = outcome_is_ok(project->trial.outcome);
  if (!is_ok && (is_disk_full(workspace, NEARLY_FULL) || is_disk_full(".", NEARLY_FULL)))
    stop_for_space(project);
  return is_ok;
}

bool project_run_tools(struct project *project, struct words command, double timeout) {
  bool is_ok = project_run(project, command, timeout);
  if (!is_ok && complains_of_space(project))
    stop_for_space(project);
  return is_ok;
}

bool project_run_jobs(struct project *project, struct words commands) {
  if (!commands.count)
    return true;
  char *list = workspace_path("cache", "jobs");
  replace_file(list, join_words(commands));
  return project_run_tools(
      project,
      WORDS("xargs", "-0", "-n1", "-a", list, format_text("-P%d", project->jobs), "sh", "-c"), 0);
}

char *text_of_output(const struct project *project) {
  struct span output = capture_text(&project->trial.output);
  return format_text("%.*s", (int)span_length(output), output.begin);
}

/* Steps and units */

bool has_succeeded(const struct step *step) {
  return has_ended(step, ENDED_CACHED) || has_ended(step, ENDED_DONE);
}

static bool is_link(const struct step *step) { return !*step->result; }

struct command command_of(const struct unit *unit) {
  return command_load(unit->steps[0].command);
}

static struct known_step *known_step(const char *command, const char *plan) {
  return keyed_row(&state.steps, hash_string(hash_string(0, command), plan),
                   sizeof(struct known_step), &state.memory);
}

static struct step *take_journal(struct project *project, size_t *count) {
  struct step *steps = steps_read(workspace_path(".", "journal"), count);
  unlink(workspace_path(".", "journal"));
  for (const struct step *step = steps; step < steps + *count; step++) {
    project->compiles += !is_link(step) && !has_ended(step, ENDED_CACHED);
    struct known_step *known = known_step(step->command, step->plan);
    known->step = known->step ? known->step : step;
  }
  return steps;
}

static struct known_unit *known_unit(const char *path) {
  return keyed_row(&state.units, hash_string(0, path), sizeof(struct known_unit), &state.memory);
}

void project_add_unit(struct project *project, struct unit *unit) {
  project->units = make_room(project->units, project->unit_count, sizeof(struct unit *));
  project->units[project->unit_count++] = unit;
}

static struct unit *unit_of(struct project *project, const struct step *step) {
  struct known_unit *known = known_unit(step->unit);
  if (!known->unit) {
    known->unit = allocate(1, sizeof *known->unit);
    *known->unit = (struct unit){step->unit, is_link(step), .plan = project->default_plan};
    project_add_unit(project, known->unit);
  }
  return known->unit;
}

static int unit_order(const void *left, const void *right) {
  return strcmp(((const struct unit *)left)->path, ((const struct unit *)right)->path);
}

/* A parallel build must give the same answer each time. */
void project_sort_units(struct project *project, size_t from) {
  if (project->unit_count)
    sort_rows((void **)project->units + from, project->unit_count - from, unit_order);
}

static void note_steps_of_build(struct project *project) {
  size_t count;
  size_t known = project->unit_count;
  struct step *steps = take_journal(project, &count);
  for (size_t i = 0; i < count; i++) {
    struct unit *unit = unit_of(project, &steps[i]);
    if (unit->last_build != project->builds)
      unit->step_count = 0;
    unit->last_build = project->builds;
    unit->built_plan = steps[i].plan;
    unit->steps = make_room(unit->steps, unit->step_count, sizeof *steps);
    unit->steps[unit->step_count++] = steps[i];
    unit->is_temporary = access(parent_of(unit->path), F_OK) != 0;
  }
  project_sort_units(project, known);
}

/* Building */

void project_plan_all(struct project *project, const char *plan) {
  project->default_plan = plan;
  project->lto_plan = "";
  for (size_t i = 0; i < project->unit_count; i++)
    project->units[i]->plan = plan;
}

static void write_plan(const char *name, const char *plan) {
  write_file(workspace_path("plans", name), span_of(plan), O_TRUNC);
}

static bool is_built(const struct unit *unit) {
  return unit->is_temporary || strcmp(unit->built_plan, hash_of_text(unit->plan)) == 0;
}

bool project_is_built(const struct project *project) {
  bool is_whole = !project->takes_shortcut && state.last_build_worked &&
                  strcmp(project->lto_plan, state.built_lto_plan) == 0;
  for (size_t i = 0; i < project->unit_count; i++)
    is_whole &= is_built(project->units[i]);
  return is_whole;
}

/* What must change is deleted, so that even a plain `make` makes it again. make may know a link by
   another file, as with libtool, so the sure way to a new link is to delete its objects too. */
static void prepare_tree(struct project *project) {
  bool removes_all = project->is_thorough;
  bool has_new_lto_plan = strcmp(project->lto_plan, state.built_lto_plan) != 0;
  for (size_t i = 0; i < project->unit_count; i++)
    removes_all |= project->units[i]->is_link && !is_built(project->units[i]);
  for (size_t i = 0; i < project->unit_count; i++) {
    struct unit *unit = project->units[i];
    write_plan(hash_of_text(unit->path), unit->plan);
    bool must_link_again = has_new_lto_plan && *plan_parse(unit->plan).steering;
    if (unit->is_temporary || (is_built(unit) && !removes_all && !must_link_again))
      continue;
    unit->built_plan = "";
    for (size_t j = 0; j < unit->step_count; j++)
      tree_remove(unit->steps[j].output);
  }
  write_plan("default", project->default_plan);
  write_plan("lto", state.built_lto_plan = project->lto_plan);
}

static bool build_once(struct project *project) {
  const char *build = next_build(project);
  prepare_tree(project);
  state.last_build_worked = project_run_tools(project, under_stand_ins(build), 0);
  project->builds++;
  note_steps_of_build(project);
  state.needs_whole_build &= !state.last_build_worked;
  bool is_all_plain = state.last_build_worked;
  for (size_t i = 0; i < project->unit_count; i++) {
    const struct unit *unit = project->units[i];
    is_all_plain &= unit->is_temporary || (!*unit->plan && unit->last_build == project->builds);
  }
  if (is_all_plain)
    tree_note_plain();
  return state.last_build_worked;
}

/* A unit that the build should have made, and has not. */
static const struct unit *first_left_out(const struct project *project) {
  for (size_t i = 0; i < project->unit_count; i++)
    if (!is_built(project->units[i]))
      return project->units[i];
  return NULL;
}

static struct words inputs_of(struct unit *link) {
  if (link->inputs)
    return *link->inputs;
  link->inputs = allocate(1, sizeof *link->inputs);
  struct command command = command_of(link);
  size_t count;
  const struct link_input *inputs = link_inputs(&command, &count);
  for (size_t i = 0; i < count; i++)
    if (inputs[i].object_count)
      words_add(link->inputs, inputs[i].path);
  return *link->inputs;
}

/* A makefile may lack the dependency of a program on its library. */
static bool has_stale_link(struct project *project) {
  for (size_t i = 0; i < project->unit_count; i++) {
    struct unit *unit = project->units[i];
    if (!unit->is_link || unit->is_temporary || unit->last_build == project->builds)
      continue;
    struct words inputs = inputs_of(unit);
    for (size_t j = 0; j < inputs.count; j++)
      if (has_changed_since(inputs.items[j], unit->path))
        return true;
  }
  return false;
}

static void keep_plain_build(struct project *project) {
  state.plain_build_works = state.last_build_worked;
  double busy = 0;
  for (size_t i = 0; i < project->unit_count; i++) {
    struct unit *unit = project->units[i];
    for (size_t j = 0; j < unit->step_count; j++)
      busy += strtod(unit->steps[j].seconds, NULL);
    if (unit->is_link)
      tree_claim(unit->path);
    for (size_t j = 0; !unit->is_link && j < unit->step_count; j++)
      if (has_suffix(unit->steps[j].output, ".o") || has_suffix(unit->steps[j].output, "obj"))
        tree_keep(&unit->steps[j]);
  }
  project->jobs = 1 + (int)(busy / project->trial.seconds);
}

bool project_build(struct project *project) {
  if (project->takes_shortcut)
    return shortcut_build(project, false);
  bool is_short = strcmp(next_build(project), project->build) != 0;
  bool is_done = build_once(project);
  if (project->builds == 1) {
    keep_plain_build(project);
    return is_done;
  }
  bool is_in_doubt = is_done ? first_left_out(project) || has_stale_link(project)
                             : is_short && !state.short_build_has_worked;
  state.short_build_has_worked |= is_short && is_done && !is_in_doubt;
  if (is_in_doubt && !project->is_thorough) {
    project->is_thorough = true;
    bool was_done = is_done;
    is_done = build_once(project);
    project->is_thorough = was_done || is_done;
  }
  for (const struct unit *unit; is_done && (unit = first_left_out(project));) {
    if (!unit->is_link && *stamp_of(unit->path))
      die("the build did not compile %s again; give one that compiles everything each time, such "
          "as 'make -B', and clean this build before you trust it",
          unit->path);
    known_unit(unit->path)->unit->is_temporary = true;
  }
  return is_done;
}

/* Each build may make a source of its own, or a program, in a folder of its own. */
static struct unit *counterpart_of(const struct project *project, const struct step *good) {
  struct unit *found = known_unit(good->unit)->unit;
  size_t namesakes = 0;
  for (size_t i = 0; !known_unit(good->unit)->unit && i < project->unit_count; i++)
    if (strcmp(basename(project->units[i]->path), basename(good->unit)) == 0 && !namesakes++)
      found = project->units[i];
  return namesakes > 1 ? NULL : found;
}

bool project_record(struct project *project, const char *build) {
  project_plan_all(project, "record\n");
  prepare_tree(project);
  state.needs_whole_build = true;
  state.last_build_worked = false;
  bool is_done = project_run_tools(project, under_stand_ins(build), 0);
  project->builds++;
  if (!is_done) {
    trial_show_output(&project->trial);
    die("the good build fails (%s)", name_outcome(project->trial.outcome).text);
  }
  size_t count;
  const struct step *steps = take_journal(project, &count);
  bool shares_outputs = false;
  /* A unit's own steps go first, and a namesake's count only if it has none. */
  for (int is_own = true; is_own >= false; is_own--) {
    for (const struct step *step = steps; step < steps + count; step++) {
      struct unit *unit = counterpart_of(project, step);
      /* The bad build may have failed before it came to this one. */
      if (!unit && is_own)
        step_append(workspace_path("good", hash_of_text(step->unit)), step);
      if (!unit || (strcmp(unit->path, step->unit) == 0) != is_own ||
          (!is_own && unit->last_build == project->builds))
        continue;
      unit->last_build = is_own ? project->builds : unit->last_build;
      step_append(workspace_path("good", hash_of_text(unit->path)), step);
      shares_outputs |= strcmp(unit->steps[0].output, step->output) == 0;
    }
  }
  if (!shares_outputs)
    tree_forget_good_build();
  return shares_outputs;
}

/* Steps outside the build */

static struct step *compile_outside_build(struct project *project, const struct unit *source,
                                          size_t which, double timeout, size_t *count) {
  ASSERT(!source->is_link && which < source->step_count);
  write_plan(hash_of_text(source->path), source->plan);
  project_run_tools(project,
                    WORDS(workspace_path("bin", "cc1"), AGAIN_OPTION, source->steps[which].command),
                    timeout);
  return take_journal(project, count);
}

const struct step *project_compile(struct project *project, const struct unit *source,
                                   size_t which) {
  static const struct step impossible = {.result = "none", .code = "", .ending = ENDED_REFUSED};
  size_t count;
  const struct step *steps = compile_outside_build(project, source, which, 0, &count);
  if (count)
    return steps;
  if (project->takes_shortcut)
    return &impossible;
  /* The source was there only while the build ran. */
  project_build(project);
  return &source->steps[which < source->step_count ? which : 0];
}

const struct step *project_known_step(struct project *project, const struct unit *source,
                                      size_t which) {
  const struct step *step =
      known_step(source->steps[which].command, hash_of_text(source->plan))->step;
  return step ? step : project_compile(project, source, which);
}

void project_compile_all(struct project *project) {
  struct words jobs = {0};
  for (size_t i = 0; i < project->unit_count; i++) {
    const struct unit *unit = project->units[i];
    for (size_t j = 0; is_source(unit) && j < unit->step_count; j++) {
      if (known_step(unit->steps[j].command, hash_of_text(unit->plan))->step)
        continue;
      write_plan(hash_of_text(unit->path), unit->plan);
      words_add(&jobs, shell_command(WORDS("exec", workspace_path("bin", "cc1"), AGAIN_OPTION,
                                           unit->steps[j].command)));
    }
  }
  project_run_jobs(project, jobs);
  take_journal(project, &(size_t){0});
}

char *project_diagnostics(struct project *project, const struct unit *source, double timeout) {
  compile_outside_build(project, source, 0, timeout, &(size_t){0});
  return text_of_output(project);
}

const char *project_link_log(struct project *project) {
  const char *log = workspace_path("plans", "lto.log");
  unlink(log);
  if (project->takes_shortcut) {
    shortcut_build(project, true);
  } else {
    state.built_lto_plan = "none";
    project_build(project);
  }
  return log;
}

const char *log_of(const struct step *step) { return format_text("%s.plan.log", step->result); }

struct words *log_lines(const char *log, const char *kind, size_t *count) {
  struct words *lines = NULL;
  *count = 0;
  char *rest = (char *)read_file(log).begin;
  for (char *line; (line = strsep(&rest, "\n"));) {
    if (strcmp(strsep(&line, "\t"), kind) != 0)
      continue;
    lines = make_room(lines, *count, sizeof *lines);
    struct words *fields = &lines[(*count)++];
    *fields = (struct words){0};
    for (const char *field; (field = strsep(&line, "\t"));)
      words_add(fields, field);
  }
  return lines;
}
