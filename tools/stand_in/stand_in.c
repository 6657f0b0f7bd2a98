/* What the stand-ins share: finding and running the real programs. */
#include "stand_in.h"

#include "base/cli.h"
#include "base/spawn.h"
#include "cc/request.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GCC_CRASH_STATUS = 4 };

bool is_stand_in(const char *program) {
  return strstr(program, "/" WORKSPACE_PREFIX) && is_among(basename(program), STAND_IN_NAMES);
}

static const char *setting(const char *name) { return or_else(getenv(name), ""); }

static struct words command_line(const struct command *command) {
  struct words line = {0};
  words_add(&line, command->program);
  words_add_all(&line, command->arguments);
  return line;
}

static struct words environment_of(const struct command *command) {
  struct words environment = {0};
  words_add_all(&environment, command->environment);
  return environment;
}

/* Zero for a NULL path. */
static int open_for_child(const char *path, int flags) {
  int file = path ? open(path, flags | O_CLOEXEC, 0600) : 0;
  if (file < 0)
    die("cannot open %s: %s", path, strerror(errno));
  return file;
}

int run_command(const struct command *command, const char *input, const char *output) {
  int status = spawn_and_wait(
      &(struct spawn){command_line(command), environment_of(command), .folder = command->folder,
                      .files = {open_for_child(input, O_RDONLY),
                                open_for_child(output, O_WRONLY | O_CREAT | O_TRUNC)}});
  if (status < 0)
    die("cannot run %s: %s", command->program, strerror(errno));
  return status;
}

void become(const struct command *command) {
  execvp(command->program, (char **)command_line(command).items);
  die("cannot run %s: %s", command->program, strerror(errno));
}

int end_as(int status) {
  if (WIFSIGNALED(status))
    raise(WTERMSIG(status));
  return WIFEXITED(status) ? WEXITSTATUS(status) : GCC_CRASH_STATUS;
}

const char *ending_of(int status) {
  bool crashed = WIFSIGNALED(status) || WEXITSTATUS(status) == GCC_CRASH_STATUS;
  return crashed ? ENDED_CRASHED : status ? ENDED_REFUSED : ENDED_DONE;
}

const char *value_of(struct words words, const char *options) {
  const char *value = NULL;
  for (size_t i = 0; i + 1 < words.count; i++)
    if (is_among(words.items[i], options))
      value = words.items[++i];
  return value;
}

bool has_any_of(struct words words, const char *choices) {
  for (size_t i = 0; i < words.count; i++)
    if (is_among(words.items[i], choices))
      return true;
  return false;
}

struct words without(struct words words, const char *option, size_t values) {
  struct words rest = {0};
  for (size_t i = 0; i < words.count; i++)
    if (strcmp(words.items[i], option) == 0)
      i += values;
    else
      words_add(&rest, words.items[i]);
  return rest;
}

const char *plan_for(const char *unit) {
  const char *own = read_file(workspace_path("plans", hash_of_text(unit))).begin;
  return own ? own : or_else(read_file(workspace_path("plans", "default")).begin, "");
}

struct words steering_flags(const char *plan_path) {
  struct words flags = {0};
  words_add_all(&flags, WORDS(format_text("-fplugin=%s", workspace_path("bin", "instr.so")),
                              format_text(PLUGIN_ARGUMENT "plan=%s", plan_path)));
  return flags;
}

void note_unfinished(const char *output) {
  write_file(workspace_path("unfinished", hash_of_text(output)), span_of(output), O_TRUNC);
}

void note_finished(const char *output) {
  unlink(workspace_path("unfinished", hash_of_text(output)));
}

void taint(const char *output, const struct plan *plan) {
  append_words(workspace_path(".", plan->is_recording ? "recorded" : "tainted"), WORDS(output));
}

bool gathers_evidence(void) { return access(workspace_path("seen", ""), F_OK) == 0; }

void note_as_seen(struct span code) {
  if (gathers_evidence())
    write_file(workspace_path("seen", hash_of_bytes(code)), span_of(""), 0);
}

bool was_seen(const char *hash) { return *hash && access(workspace_path("seen", hash), F_OK) == 0; }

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
  char *path = workspace_path("cache", hash_of_bytes(join_words(question)));
  if (access(path, F_OK) != 0) {
    char *draft = format_text("%s.%d", path, getpid());
    struct command ask = {folder, driver, WORDS(format_text("-print-prog-name=%s", name)), {0}};
    if (run_command(&ask, NULL, draft) != 0 || rename(draft, path) != 0)
      die("%s does not say where its %s is", driver, name);
  }
  const char *answer = read_file(path).begin;
  return format_text("%.*s", (int)strcspn(answer, "\n"), answer);
}

int run_stand_in(char **argv) {
  const char *name = basename(argv[0]);
  workspace = format_text("%.*s", (int)(name - argv[0]) - (int)strlen("/bin/"), argv[0]);
  /* After kill -9, the guard of the tree waits for this lock. */
  flock(open(workspace_path(".", "bin"), O_RDONLY | O_CLOEXEC), LOCK_SH);
  struct words arguments = words_until_null(argv + 1);
  if (arguments.count == 2 && strcmp(argv[1], AGAIN_OPTION) == 0)
    return compile_again(argv[2]);
  const char *folder = getcwd(NULL, 0);
  if (!folder)
    die("cannot tell the current folder: %s", strerror(errno));
  leave_compiler_path();
  struct command given = {folder, real_program(name, folder), arguments, words_until_null(environ)};
  return strcmp(name, "as") == 0         ? stand_in_for_assembler(given)
         : strcmp(name, "collect2") == 0 ? stand_in_for_linker(given)
         : strcmp(name, "lto1") == 0     ? stand_in_for_lto(given)
                                         : stand_in_for_compiler(given);
}
