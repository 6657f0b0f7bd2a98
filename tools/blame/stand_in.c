#include "stand_in.h"

#include "cc/request.h"
#include "base/cli.h"
#include "base/spawn.h"
#include "shared/base/hash.h"
#include "workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GCC_CRASH_STATUS = 4 };

bool is_stand_in(const char *program) {
  return strstr(program, "/" WORKSPACE_PREFIX) && is_among(basename(program), STAND_IN_NAMES);
}

static uint64_t hash_span(uint64_t seed, struct span bytes) {
  return hash_bytes(seed, bytes.begin, span_length(bytes));
}

static const char *setting(const char *name) { return getenv(name) ? getenv(name) : ""; }

/* The real programs */

static struct words command_line(const char *program, struct words arguments) {
  struct words line = {0};
  words_add(&line, program);
  words_add_all(&line, arguments);
  return line;
}

/* Zero for a NULL path. */
static int open_for_child(const char *path, int flags) {
  int file = path ? open(path, flags | O_CLOEXEC, 0600) : 0;
  if (file < 0)
    die("cannot open %s: %s", path, strerror(errno));
  return file;
}

/* Returns the status, as waitpid gives it. `input` and `output` are paths, or NULL. */
static int run(const char *program, struct words arguments, const char *input, const char *output) {
  int status = spawn_and_wait(&(struct spawn){
      command_line(program, arguments),
      .files = {open_for_child(input, O_RDONLY), open_for_child(output, O_WRONLY | O_CREAT)}});
  if (status < 0)
    die("cannot run %s: %s", program, strerror(errno));
  return status;
}

static _Noreturn void become(const char *program, struct words arguments) {
  execvp(program, (char **)command_line(program, arguments).items);
  die("cannot run %s: %s", program, strerror(errno));
}

static int end_as(int status) {
  if (WIFSIGNALED(status))
    raise(WTERMSIG(status));
  return WIFEXITED(status) ? WEXITSTATUS(status) : GCC_CRASH_STATUS;
}

static void leave_compiler_path(void) {
  const char *others = "";
  char *rest = format_text("%s", setting("COMPILER_PATH"));
  for (const char *folder; (folder = strsep(&rest, ":"));)
    if (*folder && !has_prefix(folder, workspace))
      others = format_text("%s%s%s", others, *others ? ":" : "", folder);
  if (*others)
    setenv("COMPILER_PATH", others, true);
  else
    unsetenv("COMPILER_PATH");
}

/* Clang looks in COMPILER_PATH too, but does not say who it is. */
static const char *real_program(const char *name, const char *folder) {
  const char *driver = getenv("COLLECT_GCC");
  if (!driver)
    return name;
  struct words question = WORDS(name, driver, folder, setting("PATH"), setting("COMPILER_PATH"));
  char *path = workspace_path("cache", name_of_hash(hash_span(0, join_words(question))));
  if (access(path, F_OK) != 0) {
    char *draft = format_text("%s.%d", path, getpid());
    if (run(driver, WORDS(format_text("-print-prog-name=%s", name)), NULL, draft) != 0 ||
        rename(draft, path) != 0)
      die("%s does not say where its %s is", driver, name);
  }
  const char *answer = read_file(path).begin;
  return format_text("%.*s", (int)strcspn(answer, "\n"), answer);
}

/* The last value of any of the options, or NULL. */
static const char *value_of(struct words words, const char *options) {
  const char *value = NULL;
  for (size_t i = 0; i + 1 < words.count; i++)
    if (is_among(words.items[i], options))
      value = words.items[++i];
  return value;
}

static bool has_word(struct words words, const char *choices) {
  for (size_t i = 0; i < words.count; i++)
    if (is_among(words.items[i], choices))
      return true;
  return false;
}

static struct words without(struct words words, const char *option, size_t values) {
  struct words rest = {0};
  for (size_t i = 0; i < words.count; i++)
    if (strcmp(words.items[i], option) == 0)
      i += values;
    else
      words_add(&rest, words.items[i]);
  return rest;
}

/* A compile's inputs. The build may write a source anew each time, with or without a change. */

static const char *stamp_of(const char *path) {
  struct stat file;
  if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
    return "";
  return format_text("%ld %ld.%ld", file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

static const char *digest_of(const char *path) {
  struct span bytes = read_file(path);
  const char *digest = name_of_hash(hash_span(0, bytes));
  free((char *)bytes.begin);
  return digest;
}

static void add_input(struct words *inputs, const char *path) {
  const char *stamp = stamp_of(path);
  if (*stamp)
    words_add_all(inputs, WORDS(path, stamp, digest_of(path)));
}

static void save_inputs(const char *stem, const char *source) {
  struct words inputs = {0};
  add_input(&inputs, source);
  const char *rule = read_file(format_text("%s.d", stem)).begin;
  const char *at = rule ? strchr(rule, ':') : NULL;
  while (at && *at) {
    struct text path;
    FILE *out = text_open(&path);
    for (at += strspn(at, ": \n"); *at && !strchr(" \n", *at); at++) {
      at += (at[0] == '\\' && at[1] && strchr(" #", at[1])) || (at[0] == '$' && at[1] == '$');
      fputc(*at, out);
    }
    add_input(&inputs, text_close(&path));
  }
  replace_file(format_text("%s.inputs", stem), join_words(inputs));
}

static bool inputs_are_the_same(const char *stem) {
  struct words inputs = read_words(format_text("%s.inputs", stem));
  for (const char **input = inputs.items; input < inputs.items + inputs.count; input += 3)
    if (strcmp(stamp_of(input[0]), input[1]) != 0 && strcmp(digest_of(input[0]), input[2]) != 0)
      return false;
  return inputs.count > 0;
}

/* Compiling */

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

static const char *plan_for(const char *source) {
  const char *plan = read_file(workspace_path("plans", name_of_hash(hash_string(0, source)))).begin;
  plan = plan ? plan : read_file(workspace_path("plans", "default")).begin;
  return plan ? plan : "";
}

/* The plain plan adds only what leaves no trace in the object. */
static struct words arguments_under(const char *plan, struct words given, const char *stem) {
  struct words line = {0};
  /* A precompiled header would bring its own options back. Only the first header can be one. */
  if (*plan)
    words_add_all(&line, WORDS("-include", "/dev/null"));
  /* Nothing on a command line undoes -w. */
  words_add_all(&line, strstr(plan, "-Wclobbered") ? without(given, "-w", 0) : given);
  words_add_all(&line,
                WORDS(value_of(given, "-MD -MMD ") ? "-MF" : "-MD", format_text("%s.d", stem)));
  /* So that the same code is the same assembly. */
  if (*plan)
    words_add(&line, "-gno-record-gcc-switches");
  char *rest = format_text("%s", plan);
  for (const char *flag; (flag = strsep(&rest, "\n")) && *flag;)
    words_add(&line, flag);
  if (rest && *rest) {
    replace_file(format_text("%s.plan", stem), span_of(rest));
    words_add_all(&line, WORDS(format_text("-fplugin=%s", workspace_path("bin", "instr.so")),
                               format_text(PLUGIN_ARGUMENT "plan=%s.plan", stem)));
  }
  return line;
}

static const char *from_folder(const struct command *command, const char *path) {
  return path[0] == '/' ? path : format_text("%s/%s", command->folder, path);
}

static void find_outputs(struct compile *compile, const struct command *command) {
  struct words driver = command_of_driver(command);
  const char *name = basename(command_source(command));
  int stem = (int)(strrchr(name, '.') ? (size_t)(strrchr(name, '.') - name) : strlen(name));
  const char *output = value_of(driver, "-o ");
  if (!output && has_word(driver, "-S -c "))
    output = format_text("%.*s.%c", stem, name, has_word(driver, "-S ") ? 's' : 'o');
  compile->output = from_folder(command, output ? output : "a.out");
  /* libtool hides the object behind a note about it. */
  const char *target = value_of(driver, "-MT ");
  bool is_note = target && strrchr(target, '.') && strcmp(strrchr(target, '.'), ".lo") == 0;
  compile->target = is_note ? from_folder(command, target) : "";
}

static int compile_into_cache(const struct command *command, const char *plan, const char *stem) {
  char *draft = format_text("%s.%d.s", stem, getpid());
  struct words arguments = arguments_under(plan, command->arguments, stem);
  words_add_all(&arguments, WORDS("-o", draft));
  unlink(format_text("%s.inputs", stem));
  int status = run(command->compiler, arguments, NULL, NULL);
  if (status != 0)
    return status;
  if (rename(draft, format_text("%s.s", stem)) != 0)
    die("cannot keep %s: %s", draft, strerror(errno));
  save_inputs(stem, command_source(command));
  return 0;
}

/* With no `assembly` to write, the build's own files are left alone. */
static int compile_by_plan(const struct command *command, const char *assembly) {
  uint64_t identity = hash_span(hash_string(hash_string(0, command->folder), command->compiler),
                                join_words(command->arguments));
  struct compile compile = {.source = realpath(command_source(command), NULL),
                            .command = name_of_hash(identity),
                            .ending = ENDED_CACHED};
  if (!compile.source)
    die("cannot find %s: %s", command_source(command), strerror(errno));
  const char *plan = plan_for(compile.source);
  compile.plan = name_of_hash(hash_string(0, plan));
  compile.result = workspace_path("cache", name_of_hash(hash_string(identity, plan)));
  find_outputs(&compile, command);
  command_save(compile.command, command);

  int status = 0;
  if (!can_be_cached(command) || !inputs_are_the_same(compile.result)) {
    status = compile_into_cache(command, plan, compile.result);
    bool crashed = WIFSIGNALED(status) || WEXITSTATUS(status) == GCC_CRASH_STATUS;
    compile.ending = crashed ? ENDED_CRASHED : status ? ENDED_REFUSED : ENDED_COMPILED;
  }
  struct span code = status ? span_of("") : read_file(format_text("%s.s", compile.result));
  compile.code = name_of_hash(hash_span(0, code));
  journal_add(&compile);
  if (status || !assembly)
    return end_as(status);

  if (*plan)
    write_file(workspace_path(".", "tainted"), join_words(WORDS(compile.output, compile.target)),
               O_APPEND);
  if (value_of(command->arguments, "-MD -MMD "))
    write_file(value_of(command->arguments, "-MD -MMD -MF "),
               read_file(format_text("%s.d", compile.result)), O_TRUNC);
  write_file(assembly, code, O_TRUNC);
  return 0;
}

static int compile_again(const char *name) {
  struct command command = command_load(name);
  if (chdir(command.folder) != 0)
    die("cannot enter %s: %s", command.folder, strerror(errno));
  clearenv();
  for (size_t i = 0; i < command.environment.count; i++)
    putenv((char *)command.environment.items[i]);
  return compile_by_plan(&command, NULL);
}

static int compile_for_build(const char *compiler, struct words given, const char *folder) {
  struct words arguments = words_with_response_files(given);
  struct command command = {
      folder, compiler, without(arguments, "-o", 1), {(const char **)environ, 0}};
  while (environ[command.environment.count])
    command.environment.count++;
  const char *source = command_source(&command);
  const char *assembly = value_of(arguments, "-o ");
  if (!source || !assembly || !*stamp_of(source) || has_word(arguments, "-E -fsyntax-only ") ||
      command_has(&command, "--output-pch") || read_request(WORDS(source)).is_feature_check)
    become(compiler, given);
  return compile_by_plan(&command, assembly);
}

/* Assembling. A build runs many times, and this would be most of what each costs. */

static bool depends_only_on_itself(struct span code) {
  return code.begin && strstr(code.begin, "\t.file\t\"") && !strstr(code.begin, ".incbin") &&
         !strstr(code.begin, ".include");
}

static int assemble(const char *assembler, struct words given, const char *folder) {
  const char *object = value_of(given, "-o ");
  struct words options = without(given, "-o", 1);
  const char *last = given.count ? given.items[given.count - 1] : "";
  /* GCC puts the input last, unless that is a pipe. */
  bool is_piped = object == last || strcmp(last, "-") == 0;
  bool writes_more = false;
  for (size_t i = 0; i < options.count; i++)
    writes_more |= has_prefix(options.items[i], "-a") || has_prefix(options.items[i], "--MD");
  if (!object || writes_more || !getenv("COLLECT_GCC"))
    become(assembler, given);

  struct span code = is_piped ? read_all(STDIN_FILENO, SIZE_MAX) : read_file(last);
  options.count -= object != last;
  uint64_t key = hash_span(hash_string(hash_string(0, folder), assembler), join_words(options));
  char *stem = workspace_path("cache", name_of_hash(hash_span(key, code)));
  struct span made = read_file(format_text("%s.o", stem));
  if (made.begin) {
    /* As the assembler does, so that another link to the old object keeps it. */
    if (*stamp_of(object))
      unlink(object);
    write_file(object, made, O_TRUNC);
    return 0;
  }
  char *input = is_piped ? format_text("%s.s", stem) : NULL;
  if (input)
    replace_file(input, code);
  int status = run(assembler, given, input, NULL);
  if (status == 0 && depends_only_on_itself(code) && *stamp_of(object))
    replace_file(format_text("%s.o", stem), read_file(object));
  return end_as(status);
}

int run_stand_in(char **argv) {
  const char *name = basename(argv[0]);
  workspace = format_text("%.*s", (int)(name - argv[0]) - (int)strlen("/bin/"), argv[0]);
  struct words given = {(const char **)argv + 1, 0};
  while (given.items[given.count])
    given.count++;
  if (given.count == 2 && strcmp(argv[1], AGAIN_OPTION) == 0)
    return compile_again(argv[2]);
  const char *folder = getcwd(NULL, 0);
  if (!folder)
    die("cannot tell the current folder: %s", strerror(errno));
  leave_compiler_path();
  return (strcmp(name, "as") == 0 ? assemble : compile_for_build)(real_program(name, folder), given,
                                                                  folder);
}
