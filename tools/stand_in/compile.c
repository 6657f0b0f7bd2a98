/* The stand-ins for the compilers and the assembler. A build runs many times, so both keep every
   result. */
#include "differences.h"
#include "stand_in.h"

#include "base/cli.h"
#include "cc/request.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A compile's inputs */

static void add_input(struct words *inputs, const char *path, bool *may_set_level) {
  const char *stamp = stamp_of(path);
  if (!*stamp)
    return;
  struct span bytes = read_file(path);
  words_add_all(inputs, WORDS(path, stamp, hash_of_bytes(bytes)));
  *may_set_level |= may_set_own_level(bytes);
  free((char *)bytes.begin);
}

/* Returns whether any of them may set a level of its own. */
static bool list_inputs(struct words *inputs, const char *stem, const struct command *command) {
  bool may_set_level = may_set_own_level(join_words(command->arguments));
  add_input(inputs, command_path(command, command_source(command)), &may_set_level);
  const char *rule = read_file(format_text("%s.d", stem)).begin;
  const char *at = rule ? strchr(rule, ':') : NULL;
  while (at && *at) {
    struct text path;
    FILE *out = text_open(&path);
    for (at += strspn(at, ": \n"); *at && !strchr(" \n", *at); at++) {
      at += (at[0] == '\\' && at[1] && strchr(" #", at[1])) || (at[0] == '$' && at[1] == '$');
      fputc(*at, out);
    }
    add_input(inputs, command_path(command, text_close(&path)), &may_set_level);
  }
  return may_set_level && !compiles_fortran(command);
}

/* These write files that the cache does not know of, or read them. */
static bool can_be_cached(const struct command *command) {
  static const char *const options[] = {"-ftest-coverage", "-fstack-usage", "-fcallgraph-info",
                                        "-fdump-",         "-aux-info",     "-fmodules",
                                        "-fopt-info",      "-fdeps-"};
  for (size_t i = 0; i < sizeof options / sizeof *options; i++)
    if (command_has(command, options[i]))
      return false;
  return true;
}

bool writes_more_than_code(const struct command *command) {
  return !can_be_cached(command) || compiles_fortran(command);
}

static bool is_in_cache(const struct command *command, const char *stem) {
  return can_be_cached(command) && access(format_text("%s.inputs", stem), F_OK) == 0 &&
         !changed_input(stem);
}

/* Compiling */

static char *mark_of_own_level(const struct step *step) {
  return workspace_path("cache", format_text("%s.level", step->command));
}

bool sets_own_level(const struct step *step) { return access(mark_of_own_level(step), F_OK) == 0; }

static int run_with(struct command command, struct words more) {
  struct words arguments = {0};
  words_add_all(&arguments, command.arguments);
  words_add_all(&arguments, more);
  command.arguments = arguments;
  return run_command(&command, NULL, NULL);
}

/* The text replaces the file at `path`, which stands in for the source. */
static int compile_text(struct command command, const char *text, const char *path,
                        const char *assembly) {
  write_file(path, span_of(text), O_TRUNC);
  const char *source = command_source(&command);
  struct words arguments = {0};
  for (size_t i = 0; i < command.arguments.count; i++)
    words_add(&arguments, command.arguments.items[i] == source ? path : command.arguments.items[i]);
  command.arguments = without(without(without(arguments, "-MF", 1), "-MD", 1), "-MMD", 1);
  command.arguments = without(without(without(command.arguments, "-MT", 1), "-MQ", 1), "-MP", 0);
  return run_with(command, WORDS("-fpreprocessed", "-o", assembly));
}

/* No flag undoes a level that the source sets, so the preprocessed text is changed. */
static int compile_overridden(struct command command, const struct step *step, const char *level,
                              const char *assembly) {
  char *path = format_text("%s.i", assembly);
  int status = run_with(command, WORDS("-E", "-o", path));
  const char *text = status ? NULL : with_level_overridden(read_file(path).begin, level);
  if (text) {
    write_file(mark_of_own_level(step), span_of(""), 0);
    status = compile_text(command, text, path, assembly);
  }
  unlink(path);
  return status;
}

static int compile_mixed(struct command good, struct command bad, const struct step *step,
                         struct words hunks, const char *assembly) {
  const char *paths[] = {format_text("%s.i", assembly), format_text("%s.bad.i", assembly)};
  int status = run_with(bad, WORDS("-E", "-o", paths[1]));
  status = status ? status : run_with(good, WORDS("-E", "-o", paths[0]));
  if (status == 0)
    status =
        compile_text(good, mix_hunks(&good, paths, hunks, format_text("%s.plan.log", step->result)),
                     paths[0], assembly);
  unlink(paths[0]);
  unlink(paths[1]);
  return status;
}

/* The plain plan adds only what leaves no trace in the object. `level` gets the value of any
   OVERRIDE_FLAG. */
static struct command command_under(const char *plan_text, const struct command *bad,
                                    const struct step *step, const char **level) {
  struct plan plan = plan_parse(plan_text);
  struct command command = planned_command(bad, step->unit, &plan);
  struct words given = command.arguments;
  struct words line = {0};
  /* A precompiled header would bring its own options back. Only the first header can be one. */
  if (*plan_text && !compiles_fortran(bad))
    words_add_all(&line, WORDS("-include", "/dev/null"));
  for (const char **word = given.items; word < given.items + given.count; word++) {
    if (has_prefix(*word, OVERRIDE_FLAG))
      *level = *word + strlen(OVERRIDE_FLAG);
    else if (strcmp(*word, "-cpp=") == 0)
      words_add(&line, format_text("-cpp=%s.%d.f90", step->result, getpid()));
    else
      words_add(&line, *word);
  }
  if (!compiles_fortran(bad) || words_have(given, "-cpp="))
    words_add_all(&line, WORDS(value_of(given, "-MD -MMD ") ? "-MF" : "-MD",
                               format_text("%s.d", step->result)));
  /* So that the same code is the same assembly. */
  if (*plan_text)
    words_add(&line, "-gno-record-gcc-switches");
  if (*plan_text && command_has(&command, "-flto"))
    words_add(&line, format_text("-frandom-seed=0x%s", step->command));
  words_add_all(&line, plan.flags);
  if (*plan.steering && strcmp(command.program, bad->program) == 0) {
    char *path = format_text("%s.plan", step->result);
    replace_file(path, span_of(plan.steering));
    words_add_all(&line, steering_flags(path));
  }
  /* Nothing on a command line undoes -w. */
  command.arguments = words_have(plan.flags, "-Wno-error") ? without(line, "-w", 0) : line;
  return command;
}

static int compile_into_cache(const struct command *bad, const char *plan,
                              const struct step *step) {
  const char *stem = step->result;
  const char *level = NULL;
  struct command command = command_under(plan, bad, step, &level);
  char *draft = format_text("%s.%d.s", stem, getpid());
  unlink(format_text("%s.inputs", stem));
  struct words hunks = plan_parse(plan).hunks;
  int status =
      hunks.count && !compiles_fortran(bad)
          ? compile_mixed(command, command_under("-w\n", bad, step, &level), step, hunks, draft)
          : run_with(command, WORDS("-o", draft));
  struct words inputs = {0};
  if (status == 0 && list_inputs(&inputs, stem, &command) && level)
    status = compile_overridden(command, step, level, draft);
  if (status != 0)
    return status;
  if (rename(draft, format_text("%s.s", stem)) != 0)
    die("cannot keep %s: %s", draft, strerror(errno));
  replace_file(format_text("%s.inputs", stem), join_words(inputs));
  return 0;
}

static const char *output_of(const struct command *command) {
  struct words driver = command_of_driver(command);
  const char *name = basename(command_source(command));
  int stem = (int)(strrchr(name, '.') ? (size_t)(strrchr(name, '.') - name) : strlen(name));
  const char *output = value_of(driver, "-o ");
  if (!output && has_any_of(driver, "-S -c "))
    output = format_text("%.*s.%c", stem, name, has_any_of(driver, "-S ") ? 's' : 'o');
  return command_path(command, output ? output : "a.out");
}

static char *stem_of(const char *command, const char *plan) {
  return workspace_path("cache", hash_of_text(format_text("%s%s", command, plan)));
}

/* The good build's own result is used as it was, since that build may have made other headers. */
static const struct step *recorded_result(const struct command *command, const char *unit,
                                          const struct plan *plan) {
  bool is_wanted = plan->is_good && strcmp(plan->baseline, RECORDED) == 0 && !plan->swaps.count &&
                   !plan->hunks.count;
  const struct step *step = is_wanted ? recorded_step(command, unit) : NULL;
  if (!step)
    return NULL;
  struct command good = command_load(step->command);
  return fits_bad_link(command, &good) ? step : NULL;
}

/* Returns the status, as waitpid gives it. */
static int compile_by_plan(const struct command *command, struct step *step,
                           const char **plan_text) {
  struct words identity = {0};
  words_add_all(&identity, WORDS(command->folder, command->program));
  words_add_all(&identity, command->arguments);
  *step = (struct step){.unit = realpath(command_source(command), NULL),
                        .command = hash_of_bytes(join_words(identity)),
                        .ending = ENDED_CACHED,
                        .output = output_of(command)};
  if (!step->unit)
    die("cannot find %s: %s", command_source(command), strerror(errno));
  *plan_text = plan_for(step->unit);
  struct plan plan = plan_parse(*plan_text);
  const struct step *recorded = recorded_result(command, step->unit, &plan);
  step->plan = hash_of_text(*plan_text);
  step->result = recorded ? recorded->result : stem_of(step->command, *plan_text);
  command_save(step->command, command);

  int status = 0;
  double start = seconds_now();
  if (!recorded && !is_in_cache(command, step->result)) {
    status = compile_into_cache(command, *plan_text, step);
    step->ending = ending_of(status);
  }
  step->seconds = format_text("%.3f", seconds_now() - start);
  step->code = hash_of_bytes(status ? span_of("") : read_file(format_text("%s.s", step->result)));
  step_append(workspace_path(".", "journal"), step);
  return status;
}

int compile_again(const char *name) {
  struct command command = command_load(name);
  if (chdir(command.folder) != 0)
    die("cannot enter %s: %s", command.folder, strerror(errno));
  if (writes_more_than_code(&command))
    taint(output_of(&command), &(struct plan){0});
  return end_as(compile_by_plan(&command, &(struct step){0}, &(const char *){0}));
}

/* The build must go on seeing the plain compile's headers, whatever a trial includes. */
static void write_dependencies(const struct command *command, const struct step *step) {
  struct span rule = read_file(format_text("%s.d", stem_of(step->command, "")));
  write_file(value_of(command->arguments, "-MD -MMD -MF "),
             rule.begin ? rule : read_file(format_text("%s.d", step->result)), O_TRUNC);
}

int stand_in_for_compiler(struct command given) {
  struct words arguments = words_with_response_files(given.arguments);
  struct command command = given;
  command.arguments = without(arguments, "-o", 1);
  /* The driver gives each compile of Fortran a new temporary name here. */
  for (size_t i = 0; i < command.arguments.count; i++)
    if (has_prefix(command.arguments.items[i], "-cpp="))
      command.arguments.items[i] = "-cpp=";
  const char *source = command_source(&command);
  const char *assembly = value_of(arguments, "-o ");
  if (!source || !assembly || !*stamp_of(source) || has_any_of(arguments, "-E -fsyntax-only ") ||
      command_has(&command, "--output-pch") || read_request(WORDS(source)).is_feature_check)
    become(&given);

  struct step step;
  const char *plan_text;
  int status = compile_by_plan(&command, &step, &plan_text);
  /* A Fortran compile also writes a file for each module, which the cache does not have. */
  if (status == 0 && compiles_fortran(&command) && (*plan_text || has_ended(&step, ENDED_CACHED)))
    status = run_with(given, WORDS("-fsyntax-only", "-w"));
  if (status != 0)
    return end_as(status);
  if (*plan_text && access(workspace_path(".", "plans"), F_OK) != 0)
    die("the search that ran this build has ended");
  struct plan plan = plan_parse(plan_text);
  if (*plan_text)
    taint(step.output, &plan);
  if (value_of(command.arguments, "-MD -MMD "))
    write_dependencies(&command, &step);
  struct span code = read_file(format_text("%s.s", step.result));
  /* With -save-temps, the source has been preprocessed with the bad build's flags. */
  if (plan.is_good && !command_has(&command, "-fpreprocessed"))
    note_as_seen(code);
  write_file(assembly, code, O_TRUNC);
  return 0;
}

/* Assembling */

static bool is_from_compiler(struct span code) { return contains(code, "\t.file\t\""); }

static bool depends_only_on_itself(struct span code) {
  return is_from_compiler(code) && !contains(code, ".incbin") && !contains(code, ".include");
}

int stand_in_for_assembler(struct command given) {
  struct words arguments = given.arguments;
  const char *object = value_of(arguments, "-o ");
  struct words options = without(arguments, "-o", 1);
  const char *last = arguments.count ? arguments.items[arguments.count - 1] : "";
  /* GCC puts the input last, unless that is a pipe. */
  bool is_piped = object == last || strcmp(last, "-") == 0;
  bool writes_more = false;
  for (size_t i = 0; i < options.count; i++)
    writes_more |= has_prefix(options.items[i], "-a") || has_prefix(options.items[i], "--MD");
  if (!object || writes_more || !getenv("COLLECT_GCC") || strstr(object, ".ltrans"))
    become(&given);

  struct span code = is_piped ? read_all(STDIN_FILENO, SIZE_MAX) : read_file(last);
  options.count -= object != last;
  struct command assembler = given;
  assembler.arguments = options;
  const char *name = hash_of_text(
      format_text("%s%s%s", given.folder, given.program, hash_of_bytes(join_words(options))));
  const char *code_hash = hash_of_bytes(code);
  const char *kept = cached_object(name, code_hash);
  struct span made = depends_only_on_itself(code) ? read_file(kept) : (struct span){0};
  note_unfinished(command_path(&given, object));
  if (made.begin) {
    /* As the assembler does, so that another link to the old object keeps it. */
    if (*stamp_of(object))
      unlink(object);
    write_file(object, made, O_TRUNC);
  } else {
    char *input = is_piped ? format_text("%s.s", kept) : NULL;
    if (input)
      replace_file(input, code);
    int status = run_command(&given, input, NULL);
    if (status != 0 || !*stamp_of(object))
      return end_as(status);
    made = read_file(object);
    replace_file(kept, made);
  }
  note_finished(command_path(&given, object));
  command_save(name, &assembler);
  append_words(workspace_path(".", "objects"),
               WORDS(command_path(&given, object), hash_of_bytes(made), name, code_hash));
  /* Nothing optimises assembly that a person wrote. */
  if (gathers_evidence() && (!is_from_compiler(code) || was_seen(code_hash)))
    note_as_seen(made);
  return 0;
}
