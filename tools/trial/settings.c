#include "settings.h"

#include "secrets.h"
#include "base/cli.h"
#include "base/files.h"
#include "base/paths.h"
#include "input.h"
#include "shared/base/assertion.h"
#include "shared/render/report.h"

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

static size_t name_length(const char *variable) { return strcspn(variable, "="); }

/* The last that has this variable's name, or NULL. */
static const char *find_variable(struct words list, const char *variable) {
  size_t length = name_length(variable);
  for (size_t i = list.count; i--;)
    if (strncmp(list.items[i], variable, length) == 0 && name_length(list.items[i]) == length)
      return list.items[i];
  return NULL;
}

static struct words changes_of(const struct trial_settings *settings) {
  return settings->origin ? settings->origin->changes : (struct words){0};
}

/* What the program would have with no sweep. */
static const char *plain_value(const struct trial_settings *settings, const char *name) {
  const char *change = find_variable(changes_of(settings), name);
  return !change ? users_value(name) : change + strlen(name) + (change[strlen(name)] == '=');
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

static bool is_trial_variable(const char *variable) {
  for (enum trial_variable each = 0; each < TRIAL_VARIABLE_COUNT; each++)
    if (span_is((struct span){variable, strchrnul(variable, '=')}, variable_name(each)))
      return true;
  return false;
}

static const char *sanitizer_options(enum sanitizer sanitizer, struct sanitizer_needs needs,
                                     struct arena *arena) {
  struct text text;
  struct output output;
  struct sink *sink = output_to_stream(&output, text_open(&text), "memory");
  write_sanitizer_options(sink, sanitizer, needs);
  sink_flush(sink);
  const char *options = arena_string(arena, text_close(&text));
  free(text.string);
  return options;
}

static struct sanitizer_needs needs_of(const struct trial_settings *settings, const char *folder) {
  return (struct sanitizer_needs){settings->library == HEAP_LIBRARY ? folder : NULL,
                                  settings->variables[VARIABLE_LEAKS],
                                  variables_name_suppressions(users_value)};
}

static void add_sanitizer_options(struct additions *additions,
                                  const struct trial_settings *settings, const char *folder) {
  for (enum sanitizer each = 0; each < SANITIZER_COUNT; each++) {
    const char *value =
        ARENA_JOIN(additions->arena, plain_value(settings, sanitizer_variable(each)),
                   sanitizer_options(each, needs_of(settings, folder), additions->arena));
    add(additions, sanitizer_variable(each), *value ? value : NULL);
  }
}

/* A script that has added to LD_PRELOAD has kept our library in it. */
static const char *preload_of(const struct trial_settings *settings) {
  return find_variable(changes_of(settings), "LD_PRELOAD") ? plain_value(settings, "LD_PRELOAD")
                                                           : preload_value(settings->library);
}

struct words trial_environment(const struct trial_settings *settings, const char *folder,
                               struct arena *arena) {
  const char *const *variables = settings->variables;
  ASSERT(!variables[VARIABLE_TRACE]);
  struct additions ours = {.arena = arena};
  add(&ours, "INSTR_OUTPUT", folder);
  add(&ours, "INSTR_REPORT", "none");
  if (settings->library != NO_LIBRARY) {
    add(&ours, "LD_PRELOAD", preload_of(settings));
    for (enum trial_variable each = 0; each < TRIAL_VARIABLE_COUNT; each++)
      add(&ours, variable_name(each), each == VARIABLE_TRACE ? folder : variables[each]);
    add_sanitizer_options(&ours, settings, folder);
    /* Only some runs have these three. A program that copies its environment, as interpreters do,
       must still make the same allocations in every run. */
    add_spares(&ours, !variables[VARIABLE_PROCESS] + !variables[VARIABLE_CALL] +
                          !variables[VARIABLE_WATCH] + settings->has_spare_variable);
  }
  struct words changes = changes_of(settings);
  struct words all = {0};
  for (size_t i = 0; i < users_environment.count; i++) {
    const char *variable = users_environment.items[i];
    if (!find_variable(ours.list, variable) && !find_variable(changes, variable) &&
        (settings->library == NO_LIBRARY || !is_trial_variable(variable)))
      words_add(&all, variable);
  }
  for (size_t i = 0; i < changes.count; i++)
    if (strchr(changes.items[i], '=') && !find_variable(ours.list, changes.items[i]))
      words_add(&all, changes.items[i]);
  words_add_all(&all, ours.list);
  free(ours.list.items);
  return all;
}

/* A program's own variables */

/* Each run adds its own options again, with its own folder in them. */
static const char *without_our_options(const char *variable, struct sanitizer_needs needs,
                                       struct arena *arena) {
  for (int i = 0; i < 2 * SANITIZER_COUNT; i++) {
    needs.has_suppressions = i % 2;
    if (!find_variable(WORDS(sanitizer_variable(i / 2)), variable))
      continue;
    const char *ours = sanitizer_options(i / 2, needs, arena);
    for (const char *at; *ours && (at = strstr(variable, ours));)
      variable = arena_format(arena, "%.*s%s", (int)(at - variable), variable, at + strlen(ours));
  }
  return variable;
}

bool find_changed_variables(struct words *changes, const struct trial_settings *settings,
                            const char *folder, struct words had, struct arena *arena) {
  struct arena scratch = {0};
  struct words given = trial_environment(settings, folder, &scratch);
  struct words found = {0};
  for (size_t i = 0; i < had.count; i++) {
    const char *before = find_variable(given, had.items[i]);
    if (!before || strcmp(before, had.items[i]) != 0)
      words_add(&found, without_our_options(had.items[i], needs_of(settings, folder), &scratch));
  }
  for (size_t i = 0; i < given.count; i++)
    if (!find_variable(had, given.items[i]))
      words_add(&found, arena_copy(&scratch, given.items[i], name_length(given.items[i])));
  bool keeps_settings = true;
  for (size_t i = 0; i < found.count; i++)
    keeps_settings &= !is_trial_variable(found.items[i]) && !strstr(found.items[i], folder);
  *changes = words_copy(found, arena);
  free(found.items);
  free(given.items);
  arena_free(&scratch);
  return keeps_settings;
}

/* make and the shells keep these for themselves, so a replay is shorter without them. */
static bool is_worth_showing(const char *change) {
  return !find_variable(WORDS("_", "PWD", "OLDPWD", "SHLVL", "MAKEFLAGS", "MAKELEVEL", "MFLAGS",
                              "MAKEOVERRIDES", "MAKE_TERMOUT", "MAKE_TERMERR"),
                        change);
}

bool can_show_changes(struct words changes) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  for (size_t i = 0; i < changes.count; i++) {
    const char *change = changes.items[i];
    if (is_worth_showing(change) && (strspn(change, letters) < name_length(change) ||
                                     is_digit(*change) || may_hold_secret(change)))
      return false;
  }
  return true;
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
    add(&ours, "LD_PRELOAD", preload_of(settings));
  const char *options = plain_value(settings, sanitizer_variable(LSAN));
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
      missing -= !find_variable(users_environment, ours.list.items[i]);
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

static const char *input_of(const struct trial_settings *settings) {
  return settings->origin && settings->origin->input ? settings->origin->input : stdin_file();
}

void write_input(FILE *out, const struct trial_settings *settings) {
  if (input_of(settings)) {
    fputs(" < ", out);
    const char *folder = settings->origin ? settings->origin->folder : NULL;
    write_and_free(out, command_text(WORDS(path_below(input_of(settings), folder))));
  }
}

/* What the command did before it started the program. `ours` are the variables that will follow.
   Returns whether it has opened a subshell, so that the user's own shell stays as it is. */
static bool write_origin(FILE *out, const struct origin *origin, struct words ours) {
  const struct words changes = origin->changes;
  bool is_open = strcmp(current_folder(), origin->folder) != 0;
  if (is_open) {
    const char *below = path_below(origin->folder, current_folder());
    /* Without the dot, CDPATH could lead elsewhere. */
    fputs(below == origin->folder ? "(cd " : "(cd ./", out);
    write_and_free(out, command_text(WORDS(below)));
    fputs(" && ", out);
  }
  for (size_t i = 0; i < changes.count; i++)
    if (!strchr(changes.items[i], '=') && is_worth_showing(changes.items[i])) {
      fprintf(out, "%sunset %s && ", is_open ? "" : "(", changes.items[i]);
      is_open = true;
    }
  for (size_t i = 0; i < changes.count; i++)
    if (strchr(changes.items[i], '=') && is_worth_showing(changes.items[i]) &&
        !find_variable(ours, changes.items[i]))
      write_variable(out, changes.items[i]);
  return is_open;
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
  write_input(run.stream, settings);
  text_close(&run);
  words_add_all(&gdb, input_of(settings) ? WORDS("-ex", run.string, program)
                                         : WORDS("-ex", "run", "--args", program));
  if (!input_of(settings))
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
  bool is_in_subshell = settings->origin && write_origin(out, settings->origin, variables);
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
    write_input(out, settings);
  }
  fputs(is_in_subshell ? ")" : "", out);
  free(variables.items);
  arena_free(&arena);
  return text_close(&line);
}
