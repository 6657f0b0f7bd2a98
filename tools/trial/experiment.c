#include "experiment.h"

#include "search/hit_set.h"
#include "shared/render/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROCESS_SCOPE "{process:"

bool experiment_option(struct experiment *experiment, int option) {
  if (option == 'c' && experiment->typed_counter)
    die("give --counter once; for several names, use a list: --counter=malloc,realloc");
  if (option == 'c')
    experiment->typed_counter = optarg;
  else if (option == 'f')
    experiment->as_json = is_json_format(optarg);
  else if (option == 'p')
    experiment->setup.program = basename(optarg);
  else if (option == 't')
    experiment->setup.timeout = positive_real("--timeout", optarg, "s");
  else
    return false;
  return true;
}

void experiment_finish_options(struct experiment *experiment, char **argv, const char *subcommand) {
  if (!experiment->typed_counter || !argv[optind])
    die("%s is missing; usage: instr %s --counter=NAME -- COMMAND...",
        experiment->typed_counter ? "the command" : "--counter", subcommand);
  experiment->counter = counter_name_from_option(experiment->typed_counter);
  experiment->setup.command = argv + optind;
  const char *inherited = getenv("INSTR_COUNTER");
  struct span list = span_of(inherited ? inherited : "");
  struct arena scratch = {0};
  struct counter_spec spec;
  struct parse_error error;
  for (struct span item; span_next_item(&list, &item);)
    if (!counter_spec_parse(&spec, item, &scratch, &error))
      die("bad INSTR_COUNTER '%s': %s", inherited, error.message);
  arena_free(&scratch);
}

void explain_no_hits(const struct experiment *experiment, const struct snapshot *run) {
  const char *program = experiment->setup.program;
  bool program_ran = !program;
  for (size_t i = 0; !program_ran && i < run->processes.count; i++)
    program_ran = !strcmp(((struct process_row *)run->processes.rows[i])->program, program);
  if (!run->processes.count)
    complain("the command ran no instrumented program, or changed its INSTR_OUTPUT; build with the "
             "plugin and link libinstr");
  else if (!program_ran)
    complain("the command ran no instrumented program called '%s'", program);
  else
    complain("counter '%s' had no hits; check the name, and that it was compiled with gate= or "
             "gate-calls=; the plugin's `explain` says why a function has no gate",
             experiment->typed_counter);
}

struct sites find_sites(const struct snapshot *snapshot, int64_t hit) {
  static const struct watched_row unknown = {.function = "?", .caller = "", .file = ""};
  size_t low = 0;
  struct watched_row **rows = (struct watched_row **)snapshot->watched.rows;
  for (size_t high = snapshot->watched.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (rows[middle]->hit < (uint64_t)hit)
      low = middle + 1;
    else
      high = middle;
  }
  struct sites sites = {.likeliest = &unknown};
  for (; low < snapshot->watched.count && rows[low]->hit == (uint64_t)hit; low++)
    if (!sites.count++ || rows[low]->suspicion > sites.likeliest->suspicion)
      sites.likeliest = rows[low];
  return sites;
}

struct watched_row copy_site(const struct watched_row *site, struct arena *arena) {
  return (struct watched_row){.function = arena_string(arena, site->function),
                              .caller = arena_string(arena, site->caller),
                              .file = arena_string(arena, site->file),
                              .line = site->line};
}

char *describe_site(const struct watched_row *site, bool relative_path) {
  if (!*site->file)
    return *site->caller ? format_text("%s in %s", site->function, site->caller)
                         : format_text("not reached");
  char *here = relative_path ? getcwd(NULL, 0) : NULL;
  char *text = format_text("%s%s%s at %s:%" PRIu64, site->function, *site->caller ? " in " : "",
                           site->caller, path_below(site->file, here), site->line);
  free(here);
  return text;
}

void write_variable(struct sink *sink, const char *name, const char *value) {
  if (!value || !*value || strcmp(value, NO_VALUE) == 0)
    return;
  sink_text(sink, name);
  sink_text(sink, "=");
  write_shell_word(sink, value);
  sink_text(sink, " ");
}

/* The arguments, and the file that the input comes from. Returns whether there is one. */
static bool write_arguments(struct sink *sink, char **arguments) {
  for (; *arguments; arguments++) {
    sink_text(sink, " ");
    write_shell_word(sink, *arguments);
  }
  struct stat status;
  char *path = realpath("/proc/self/fd/0", NULL);
  bool redirected = path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
  if (redirected) {
    sink_text(sink, " < ");
    write_shell_word(sink, path);
  }
  free(path);
  return redirected;
}

/* For a script, gdb follows every process, and goes on when one of them exits. Only
   its `run` command can redirect the input, and that drops what --args gave. */
static void write_gdb_command(struct sink *sink, char **command, bool wrapped,
                              bool adds_no_variables) {
  struct text run;
  struct output output;
  struct sink *arguments = output_to_stream(&output, text_open(&run), "memory");
  sink_text(arguments, "run");
  bool redirected = write_arguments(arguments, command + !wrapped);
  sink_flush(arguments);
  char *text = text_close(&run);
  sink_text(sink, "gdb -q ");
  if (adds_no_variables)
    sink_text(sink, "-ex 'unset environment LINES' -ex 'unset environment COLUMNS' ");
  if (wrapped)
    sink_text(sink,
              "-ex 'set detach-on-fork off' -ex 'set schedule-multiple on' -ex 'set non-stop on' ");
  sink_text(sink, "-ex ");
  write_shell_word(sink, redirected ? text : "run");
  sink_text(sink, redirected ? " " : " --args ");
  write_shell_word(sink, wrapped ? "env" : command[0]);
  sink_text(sink, redirected ? "" : text + strlen("run"));
  free(text);
}

static bool has_turns(const char *spec) {
  for (const char *at = spec; at && (at = strstr(at, PROCESS_SCOPE)); at++)
    if (at[strcspn(at, ".,}")] == '.')
      return true;
  return false;
}

void write_replay(struct sink *sink, const struct experiment *experiment, const char *spec,
                  const char *breaks, bool wrapped) {
  char *counters = full_counter_setting(spec);
  const char *process = experiment->setup.process;
  /* Processes that are alike take their turns by making files there. */
  sink_text(sink, (process && strchr(process, '.')) || has_turns(spec) ? "INSTR_TRACE=$(mktemp -d) "
                                                                       : "");
  write_variable(sink, "INSTR_PROCESS", process);
  write_variable(sink, "INSTR_COUNTER", counters);
  write_variable(sink, "INSTR_RETURN", getenv("INSTR_RETURN"));
  write_variable(sink, "INSTR_PROGRAM", getenv("INSTR_PROGRAM"));
  write_variable(sink, "INSTR_BREAK", breaks);
  free(counters);
  char **command = experiment->setup.command;
  if (breaks) {
    /* gdb would change the first argument, which tells processes apart. */
    write_gdb_command(sink, command, wrapped || process || strstr(breaks, PROCESS_SCOPE),
                      experiment->counts_variables);
  } else {
    /* The shell would take an unquoted `a=b` here for one more variable. */
    sink_text(sink, strchr(command[0], '=') ? "command " : "");
    write_shell_word(sink, command[0]);
    write_arguments(sink, command + 1);
  }
  sink_text(sink, "\n");
}

char *replay_text(const struct experiment *experiment, const char *spec, const char *breaks,
                  bool wrapped) {
  struct text text;
  struct output output;
  write_replay(output_to_stream(&output, text_open(&text), "memory"), experiment, spec, breaks,
               wrapped);
  sink_flush(&output.sink);
  text_close(&text);
  text.string[text.size - 1] = '\0';
  return text.string;
}

char **copy_command(char **command, struct arena *arena) {
  size_t count = 0;
  while (command[count])
    count++;
  char **copy = arena_allocate(arena, (count + 1) * sizeof *copy);
  for (size_t i = 0; i < count; i++)
    copy[i] = arena_string(arena, command[i]);
  return copy;
}

bool is_same_command(char **a, char **b) {
  while (*a && *b && strcmp(*a, *b) == 0)
    a++, b++;
  return !*a && !*b;
}
