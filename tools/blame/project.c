#include "project.h"

#include "base/cli.h"
#include "base/spawn.h"
#include "shared/base/hash.h"
#include "stand_in.h"
#include "shared/base/assertion.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct runner_setup setup;
static struct words build_command;
static bool plain_build_works;

/* Leaving the build as it was */

static pid_t guard;
static int line_to_guard;

/* The build may have given /dev/null as its output. */
static void remove_output(const char *path) {
  struct stat file;
  if (lstat(path, &file) == 0 && S_ISREG(file.st_mode))
    unlink(path);
}

static bool remove_tainted(void) {
  remove_tree(workspace_path(".", "plans"));
  struct words outputs = read_words(workspace_path(".", "tainted"));
  for (size_t i = 0; i < outputs.count; i++)
    remove_output(outputs.items[i]);
  unlink(workspace_path(".", "tainted"));
  return outputs.count > 0;
}

/* A process that outlives even kill -9 of this one's group. */
static void start_guard(void) {
  int line[2];
  if (pipe2(line, O_CLOEXEC) != 0 || (guard = fork()) < 0)
    die("cannot start a process: %s", strerror(errno));
  line_to_guard = line[1];
  close(line[guard ? 0 : 1]);
  if (guard)
    return;
  setsid();
  char farewell;
  if (read(line[0], &farewell, 1) != 1) {
    /* The build may still be running, and about to write an object. */
    struct words outputs = read_words(workspace_path(".", "tainted"));
    remove_tainted();
    sleep(1);
    for (size_t i = 0; i < outputs.count; i++)
      remove_output(outputs.items[i]);
    remove_tainted();
  }
  remove_tree(workspace);
  _exit(0);
}

/* Not as a trial, since those are over, and another Ctrl-C must reach it. */
static bool build_quietly(void) {
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  return spawn_and_wait(&(struct spawn){build_command, .files = {nothing, nothing, nothing}}) == 0;
}

void project_restore(void) {
  if (!guard)
    return;
  if (remove_tainted()) {
    complain("putting the plain build back");
    if (!build_quietly() && plain_build_works)
      complain("that did not finish; the trials' objects are deleted, so build again before you "
               "run anything");
  }
  if (write(line_to_guard, "", 1) == 1)
    waitpid(guard, NULL, 0);
  guard = 0;
}

static void link_into_bin(const char *file, const char *name) {
  if (symlink(file, workspace_path("bin", name)) != 0)
    die("cannot create %s: %s", workspace_path("bin", name), strerror(errno));
}

static void create_workspace(void) {
  const char *plugin = own_file("instr.so");
  if (!(workspace = make_temporary_folder(WORKSPACE_PREFIX)))
    die("cannot create a folder in %s: %s", folder_for_temporaries(), strerror(errno));
  start_guard();
  atexit(project_restore);
  if (strchr(workspace, ':'))
    die("GCC cannot be led to %s; set TMPDIR to a folder without a colon", workspace);
  struct words folders = WORDS("bin", "plans", "commands", "cache");
  for (size_t i = 0; i < folders.count; i++)
    mkdir(workspace_path(".", folders.items[i]), 0700);
  struct words names = words_of_setting("", STAND_IN_NAMES);
  for (size_t i = 0; i < names.count; i++)
    link_into_bin(own_file("instr-gcc"), names.items[i]);
  link_into_bin(plugin, "instr.so");
}

void project_open(struct project *project) {
  create_workspace();
  const char *others = getenv("COMPILER_PATH");
  words_add_all(&build_command, WORDS("env", "CCACHE_DISABLE=1",
                                      format_text("INSTR_BLAME_FLAG=-B%s/bin/", workspace),
                                      format_text("COMPILER_PATH=%s/bin%s%s", workspace,
                                                  others ? ":" : "", others ? others : ""),
                                      "sh", "-c", project->build));
  setup.when_interrupted = project_restore;
  setup.wanted_line = project->failure.by_output ? &project->failure.output : NULL;
  trials_prepare(&setup, &project->trial, 1);
  project->default_plan = "";
}

/* Building */

/* The program has no runtime, and must run just as it does for the user. */
static bool run(struct project *project, struct words command, double timeout) {
  trial_run(&project->trial,
            &(struct trial_settings){command, .library = NO_LIBRARY, .timeout = timeout});
  return outcome_is_ok(project->trial.outcome);
}

bool has_ended(const struct compile *compile, const char *ending) {
  return strcmp(compile->ending, ending) == 0;
}

static bool succeeded(const struct compile *compile) {
  return has_ended(compile, ENDED_CACHED) || has_ended(compile, ENDED_COMPILED);
}

static const char *hash_of(const char *text) { return name_of_hash(hash_string(0, text)); }

void project_plan_all(struct project *project, const char *plan) {
  project->default_plan = plan;
  for (size_t i = 0; i < project->source_count; i++)
    project->sources[i]->plan = plan;
}

static void write_plan(const struct source *source) {
  write_file(workspace_path("plans", hash_of(source->path)), span_of(source->plan), O_TRUNC);
}

static bool is_built(const struct source *source) {
  return strcmp(source->built_plan, hash_of(source->plan)) == 0;
}

/* Every compile so far, to tell what code a plan gives without a build. */
static struct table known_compiles;
static struct arena known_memory;

static int compile_order(const void *left, const void *right) {
  const struct compile *a = left;
  const struct compile *b = right;
  return strcmp(a->command, b->command) != 0 || strcmp(a->plan, b->plan) != 0;
}

static struct compile *find_known(const struct compile *like) {
  return table_find(&known_compiles, hash_string(hash_string(0, like->command), like->plan), like,
                    compile_order);
}

static struct compile *take_journal(struct project *project, size_t *count) {
  struct compile *compiles = journal_take(count);
  for (const struct compile *compile = compiles; compile < compiles + *count; compile++) {
    project->compiles += !has_ended(compile, ENDED_CACHED);
    if (!find_known(compile))
      table_add(&known_compiles, &known_memory,
                hash_string(hash_string(0, compile->command), compile->plan), compile,
                sizeof *compile);
  }
  return compiles;
}

static struct source *source_at(struct project *project, const char *path) {
  for (size_t i = 0; i < project->source_count; i++)
    if (strcmp(project->sources[i]->path, path) == 0)
      return project->sources[i];
  struct source *source = allocate(1, sizeof *source);
  *source = (struct source){.path = path, .plan = project->default_plan};
  project->sources = make_room(project->sources, project->source_count, sizeof(struct source *));
  return project->sources[project->source_count++] = source;
}

static int source_order(const void *left, const void *right) {
  return strcmp(((const struct source *)left)->path, ((const struct source *)right)->path);
}

static void note_compiles_of_build(struct project *project) {
  size_t count;
  size_t known = project->source_count;
  struct compile *compiles = take_journal(project, &count);
  for (size_t i = 0; i < count; i++) {
    struct source *source = source_at(project, compiles[i].source);
    if (source->last_build != project->builds)
      source->compile_count = 0;
    source->last_build = project->builds;
    source->built_plan = compiles[i].plan;
    source->compiles = make_room(source->compiles, source->compile_count, sizeof *compiles);
    source->compiles[source->compile_count++] = compiles[i];
  }
  /* A parallel build must give the same answer each time. */
  sort_rows((void **)project->sources + known, project->source_count - known, source_order);
}

/* What must change is deleted first, so that even a plain `make` compiles it again. */
bool project_build(struct project *project) {
  write_file(workspace_path("plans", "default"), span_of(project->default_plan), O_TRUNC);
  for (size_t i = 0; i < project->source_count; i++) {
    struct source *source = project->sources[i];
    write_plan(source);
    if (is_built(source))
      continue;
    source->built_plan = "";
    for (size_t j = 0; j < source->compile_count; j++) {
      remove_output(source->compiles[j].output);
      remove_output(source->compiles[j].target);
    }
  }
  bool is_done = run(project, build_command, 0);
  plain_build_works |= is_done && !project->builds;
  project->builds++;
  note_compiles_of_build(project);
  for (size_t i = 0; is_done && i < project->source_count; i++)
    if (!is_built(project->sources[i]))
      die("the build did not compile %s again; give one that compiles everything each time, such "
          "as 'make -B', and clean this build before you trust it",
          project->sources[i]->path);
  return is_done;
}

const struct compile *project_compile(struct project *project, const struct source *source,
                                      size_t which) {
  ASSERT(which < source->compile_count);
  struct compile like = source->compiles[which];
  like.plan = hash_of(source->plan);
  write_plan(source);
  run(project, WORDS(workspace_path("bin", "cc1"), AGAIN_OPTION, like.command), 0);
  size_t count;
  struct compile *compiles = take_journal(project, &count);
  if (!count) {
    /* The source was there only while the build ran. */
    project_build(project);
    compiles = &source->compiles[which < source->compile_count ? which : 0];
  }
  return compiles;
}

void project_check_compilers(struct project *project) {
  const char *checked = "";
  for (size_t i = 0; i < project->source_count; i++) {
    struct command command = command_load(project->sources[i]->compiles[0].command);
    for (size_t j = 0; j < command.arguments.count; j++)
      if (has_prefix(command.arguments.items[j], "-fplugin=") &&
          is_among(basename(strchr(command.arguments.items[j], '=') + 1), "instr instr.so "))
        die("the build loads instr's plugin already; blame needs a build with plain GCC");
    if (strcmp(command.compiler, checked) == 0)
      continue;
    checked = command.compiler;
    const char *plugin = format_text("-fplugin=%s", own_file("instr.so"));
    if (!run(project, WORDS(checked, "-quiet", "-nostdinc", plugin, "-E", "/dev/null"), 0)) {
      trial_show_output(&project->trial);
      die("the build uses %s, which is not the GCC that this instr was built for",
          command_of_driver(&command).items[0]);
    }
  }
}

/* Verdicts */

struct words *log_lines(const struct compile *compile, const char *kind, size_t *count) {
  struct words *lines = NULL;
  *count = 0;
  char *rest = (char *)read_file(format_text("%s.plan.log", compile->result)).begin;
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

/* The plugin says where GCC stopped, unless a signal killed it outright. */
struct words crash_site(const struct compile *compile) {
  static const char *nowhere[] = {"", ""};
  size_t count;
  struct words *lines = log_lines(compile, "stopped", &count);
  if (!count)
    lines = log_lines(compile, "running", &count);
  return count && lines[count - 1].count == 2 ? lines[count - 1] : (struct words){nowhere, 2};
}

static enum verdict judge_compiler(struct project *project) {
  const struct source *source = project->refused;
  enum verdict verdict = VERDICT_PASSES;
  for (size_t i = 0; i < source->compile_count && verdict == VERDICT_PASSES; i++) {
    const struct compile *compile = project_compile(project, source, i);
    if (has_ended(compile, ENDED_CRASHED) &&
        strcmp(crash_site(compile).items[0], project->crash_pass) == 0)
      verdict = VERDICT_FAILS;
    else if (!succeeded(compile))
      verdict = VERDICT_UNRESOLVED;
  }
  return verdict;
}

/* A failure of the build is the same one if it is in the same source, or in none. */
static enum verdict judge_build(const struct project *project) {
  enum verdict verdict = failure_judge(&project->failure, &project->trial);
  bool any_refused = false;
  for (size_t i = 0; verdict == VERDICT_FAILS && i < project->source_count; i++) {
    const struct source *source = project->sources[i];
    for (size_t j = 0; source->last_build == project->builds && j < source->compile_count; j++) {
      if (succeeded(&source->compiles[j]))
        continue;
      if (source == project->refused)
        return VERDICT_FAILS;
      any_refused = true;
    }
  }
  return verdict == VERDICT_FAILS && (any_refused || project->refused) ? VERDICT_UNRESOLVED
                                                                       : verdict;
}

enum verdict project_test(struct project *project) {
  enum verdict verdict = VERDICT_UNRESOLVED;
  for (int i = 0; i == 0 || i < project->failure.repeats; i++) {
    run(project, words_until_null(project->test), project->timeout);
    project->tests++;
    enum verdict next = failure_judge(&project->failure, &project->trial);
    if (i > 0 && next != verdict) {
      complain("the test is inconsistent: with one build it %s and %s", verdict_text(verdict),
               verdict_text(next));
      exit(STATUS_NO_ANSWER);
    }
    verdict = next;
  }
  return verdict;
}

static uint64_t hash_of_code(struct project *project) {
  uint64_t hash = 0;
  for (size_t i = 0; i < project->source_count; i++) {
    const struct source *source = project->sources[i];
    for (size_t j = 0; j < source->compile_count; j++) {
      struct compile like = source->compiles[j];
      like.plan = hash_of(source->plan);
      const struct compile *compile = find_known(&like);
      compile = compile ? compile : project_compile(project, source, j);
      hash +=
          hash_string(hash_string(0, source->path), succeeded(compile) ? compile->code : like.plan);
    }
  }
  return hash;
}

static enum verdict build_and_test(struct project *project) {
  bool is_current = project->fails_in == FAILS_IN_TEST;
  for (size_t i = 0; i < project->source_count; i++)
    is_current &= is_built(project->sources[i]);
  static bool last_build_failed;
  if (!is_current || last_build_failed)
    last_build_failed = !project_build(project);
  if (project->fails_in == FAILS_IN_BUILD)
    return judge_build(project);
  return last_build_failed ? VERDICT_UNRESOLVED : project_test(project);
}

void stop_as_inconsistent(void) {
  complain("the test is inconsistent: the same code both failed and passed, so no cause is named");
  complain("remove what varies between runs (threads, time, random seeds, files left behind), or "
           "have the test repeat itself until it fails");
  exit(STATUS_NO_ANSWER);
}

enum verdict project_try(struct project *project, bool demanded) {
  static struct tried {
    uint64_t code;
    enum verdict verdict;
  } * tried;
  static size_t tried_count;
  if (project->fails_in == FAILS_IN_COMPILER)
    return judge_compiler(project);
  uint64_t code = hash_of_code(project);
  bool is_steady = project->failures && !project->misses;
  const struct tried *earlier = NULL;
  for (size_t i = 0; is_steady && i < tried_count; i++)
    if (tried[i].code == code)
      earlier = &tried[i];
  if (earlier && !demanded)
    return earlier->verdict;
  enum verdict verdict = build_and_test(project);
  if (earlier && (earlier->verdict == VERDICT_FAILS) != (verdict == VERDICT_FAILS))
    stop_as_inconsistent();
  tried = make_room(tried, tried_count, sizeof *tried);
  tried[tried_count++] = (struct tried){code, verdict};
  return verdict;
}
