#include "settings.h"

#include "base/cli.h"
#include "base/files.h"
#include "input.h"
#include "shared/base/assertion.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SPARE_VARIABLE "INSTR_UNUSED_"
#define PROCESS_SCOPE "{process:"

static struct words users_environment;
static const char *temporary_folder;

void settings_prepare(const char *folder) {
  words_add_all(&users_environment, words_until_null(environ));
  temporary_folder = folder;
}

static const char *users_value(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

char *with_users_counters(const char *items) {
  const char *users = users_value(variable_name(VARIABLE_COUNTER));
  return format_text("%s%s%s", users, *users && items ? "," : "", items ? items : "");
}

/* The loader splits LD_PRELOAD at colons and spaces, and has no escape for them. */
static char *find_library(enum trial_library which) {
  const char *name = which == HEAP_LIBRARY ? "libinstr-heap.so" : "libinstr-probe.so";
  char *library = own_file(name);
  if (!strpbrk(library, ": "))
    return library;
  char *link = format_text("%s/%s", temporary_folder, name);
  if (strpbrk(link, ": ") || symlink(library, link) != 0)
    die("cannot preload %s, whose path has a space or a colon", library);
  if (which == HEAP_LIBRARY)
    complain("%s has a space or a colon in its path, so a replay's LD_PRELOAD needs a link to it",
             library);
  free(library);
  return link;
}

static const char *preload_value(enum trial_library which) {
  static char *values[HEAP_LIBRARY + 1];
  if (!values[which]) {
    char *library = find_library(which);
    const char *others = users_value("LD_PRELOAD");
    values[which] = format_text("%s%s%s", library, *others ? ":" : "", others);
    free(library);
  }
  return values[which];
}

/* Variables that a run has and the user's shell may lack, each as NAME=VALUE. */
struct additions {
  struct words list;
  struct arena *arena;
};

static void add(struct additions *additions, const char *name, const char *value) {
  if (value)
    words_add(&additions->list, ARENA_JOIN(additions->arena, name, "=", value));
}

static void add_spares(struct additions *additions, long count) {
  for (long i = 0; i < count; i++)
    words_add(&additions->list, arena_format(additions->arena, SPARE_VARIABLE "%ld=1", i));
}

static bool has_name_of(struct words list, const char *variable) {
  for (size_t i = 0; i < list.count; i++)
    if (strncmp(list.items[i], variable, strcspn(variable, "=") + 1) == 0)
      return true;
  return false;
}

static bool is_trial_variable(const char *variable) {
  for (enum trial_variable each = 0; each < TRIAL_VARIABLE_COUNT; each++)
    if (span_is((struct span){variable, strchrnul(variable, '=')}, variable_name(each)))
      return true;
  return false;
}

static void add_sanitizer_options(struct additions *additions, struct sanitizer_needs needs) {
  needs.has_suppressions = variables_name_suppressions(users_value);
  for (enum sanitizer each = 0; each < SANITIZER_COUNT; each++) {
    struct text text;
    struct output output;
    struct sink *sink = output_to_stream(&output, text_open(&text), "memory");
    sink_text(sink, users_value(sanitizer_variable(each)));
    write_sanitizer_options(sink, each, needs);
    sink_flush(sink);
    add(additions, sanitizer_variable(each), *text_close(&text) ? text.string : NULL);
    free(text.string);
  }
}

struct words trial_environment(const struct trial_settings *settings, const char *folder,
                               struct arena *arena) {
  const char *const *variables = settings->variables;
  ASSERT(!variables[VARIABLE_TRACE]);
  struct additions ours = {.arena = arena};
  add(&ours, "INSTR_OUTPUT", folder);
  add(&ours, "INSTR_REPORT", "none");
  if (settings->library != NO_LIBRARY) {
    add(&ours, "LD_PRELOAD", preload_value(settings->library));
    for (enum trial_variable each = 0; each < TRIAL_VARIABLE_COUNT; each++)
      add(&ours, variable_name(each), each == VARIABLE_TRACE ? folder : variables[each]);
    add_sanitizer_options(
        &ours, (struct sanitizer_needs){settings->library == HEAP_LIBRARY ? folder : NULL,
                                        variables[VARIABLE_LEAKS], false});
    /* Only some runs have these three. A program that copies its environment, as interpreters do,
       must still make the same allocations in every run. */
    add_spares(&ours, !variables[VARIABLE_PROCESS] + !variables[VARIABLE_CALL] +
                          !variables[VARIABLE_WATCH] + settings->has_spare_variable);
  }
  struct words all = {0};
  for (size_t i = 0; i < users_environment.count; i++) {
    const char *variable = users_environment.items[i];
    if (!has_name_of(ours.list, variable) &&
        (settings->library == NO_LIBRARY || !is_trial_variable(variable)))
      words_add(&all, variable);
  }
  words_add_all(&all, ours.list);
  free(ours.list.items);
  return all;
}

/* Replays */

/* Whether a selector in this value is for one of several processes that are alike. */
static bool has_turns(const char *selector, const char *counters) {
  for (const char *at = counters; at && (at = strstr(at, PROCESS_SCOPE)); at++)
    if (at[strcspn(at, ".,}")] == '.')
      return true;
  return selector && strchr(selector, '.');
}

static struct words replay_variables(const struct trial_settings *settings, bool takes_turns,
                                     struct arena *arena) {
  const char *const *variables = settings->variables;
  struct additions ours = {.arena = arena};
  if (settings->replay_needs_library || settings->counts_variables)
    add(&ours, "LD_PRELOAD", preload_value(settings->library));
  const char *options = users_value(sanitizer_variable(LSAN));
  if (settings->replay_keeps_status)
    add(&ours, sanitizer_variable(LSAN),
        ARENA_JOIN(arena, options, *options ? ":" : "", LEAKS_KEEP_STATUS));
  for (enum trial_variable each = 0; each < TRIAL_VARIABLE_COUNT; each++)
    if (each != VARIABLE_WATCH && (each != VARIABLE_TRACED || variables[VARIABLE_CALL]))
      add(&ours, variable_name(each), variables[each] && *variables[each] ? variables[each] : NULL);
  if (settings->counts_variables) {
    struct trial_settings of_run = *settings;
    of_run.variables[VARIABLE_BREAK] = of_run.variables[VARIABLE_HEAP_BREAK] = NULL;
    struct words run = trial_environment(&of_run, "", arena);
    long missing = (long)run.count - (long)users_environment.count - takes_turns;
    for (size_t i = 0; i < ours.list.count; i++)
      missing -= !has_name_of(users_environment, ours.list.items[i]);
    add_spares(&ours, missing);
    free(run.items);
  }
  return ours.list;
}

static void write_variable(FILE *out, const char *variable) {
  const char *equals = strchr(variable, '=');
  char *value = command_text(WORDS(equals + 1));
  fprintf(out, "%.*s=%s ", (int)(equals - variable), variable, value);
  free(value);
}

/* Frees `text`. */
static void write_and_free(FILE *out, char *text) {
  fputs(text, out);
  free(text);
}

static void write_input(FILE *out) {
  if (stdin_file()) {
    fputs(" < ", out);
    write_and_free(out, command_text(WORDS(stdin_file())));
  }
}

/* `preload` is LD_PRELOAD=VALUE or NULL. gdb must not get that itself, or its own allocations would
   fail. For a script, gdb follows every process, and goes on when one of them exits. */
static void write_gdb_command(FILE *out, const struct trial_settings *settings, const char *preload,
                              struct arena *arena) {
  const char *breaks = settings->variables[VARIABLE_BREAK];
  /* gdb would change the first argument, which tells processes apart. */
  bool is_wrapped = settings->is_wrapped || settings->variables[VARIABLE_PROCESS] ||
                    (breaks && strstr(breaks, PROCESS_SCOPE));
  struct words gdb = {0};
  words_add_all(&gdb, WORDS("gdb", "-q"));
  if (preload) {
    char *word = command_text(WORDS(preload));
    words_add_all(&gdb, WORDS("-ex", ARENA_JOIN(arena, "set exec-wrapper env ", word)));
    free(word);
  }
  if (settings->counts_variables)
    words_add_all(&gdb,
                  WORDS("-ex", "unset environment LINES", "-ex", "unset environment COLUMNS"));
  if (is_wrapped)
    words_add_all(&gdb, WORDS("-ex", "set detach-on-fork off", "-ex", "set schedule-multiple on",
                              "-ex", "set non-stop on"));
  const char *program = is_wrapped ? "env" : settings->command.items[0];
  struct words arguments = {settings->command.items + !is_wrapped,
                            settings->command.count - !is_wrapped};
  /* Only gdb's `run` can redirect the input, and that drops what --args gave. */
  struct text run;
  fputs(arguments.count ? "run " : "run", text_open(&run));
  write_and_free(run.stream, command_text(arguments));
  write_input(run.stream);
  text_close(&run);
  words_add_all(&gdb, stdin_file() ? WORDS("-ex", run.string, program)
                                   : WORDS("-ex", "run", "--args", program));
  if (!stdin_file())
    words_add_all(&gdb, arguments);
  write_and_free(out, command_text(gdb));
  free(run.string);
  free(gdb.items);
}

char *replay_line(const struct trial_settings *settings) {
  const char *const *given = settings->variables;
  bool in_gdb = given[VARIABLE_BREAK] || given[VARIABLE_HEAP_BREAK];
  bool takes_turns = has_turns(given[VARIABLE_PROCESS], given[VARIABLE_COUNTER]);
  struct arena arena = {0};
  struct words variables = replay_variables(settings, takes_turns, &arena);
  struct text line;
  FILE *out = text_open(&line);
  fputs(takes_turns ? "INSTR_TRACE=$(mktemp -d) " : "", out);
  const char *preload = NULL;
  for (size_t i = 0; i < variables.count; i++)
    if (in_gdb && has_prefix(variables.items[i], "LD_PRELOAD="))
      preload = variables.items[i];
    else
      write_variable(out, variables.items[i]);
  if (in_gdb) {
    write_gdb_command(out, settings, preload, &arena);
  } else {
    write_and_free(out, shell_command(settings->command));
    write_input(out);
  }
  free(variables.items);
  arena_free(&arena);
  return text_close(&line);
}
