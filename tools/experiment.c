#include "experiment.h"

#include "hit_set.h"
#include "report/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static double seconds_option(const char *value) {
  const double most = 1e9;
  char *end;
  double seconds = strtod(value, &end);
  if (end == value || (*end && strcmp(end, "s") != 0) || !(seconds > 0 && seconds <= most))
    die("bad --timeout '%s'; give seconds above 0, such as 10 or 0.5", value);
  return seconds;
}

int64_t number_option(const char *option, const char *value, int64_t least, int64_t most) {
  int64_t number;
  struct parse_error error;
  if (!span_to_integer(span_of(value), &number, &error) || number < least || number > most)
    die("bad %s '%s'; give a whole number from %" PRId64 " to %" PRId64, option, value, least,
        most);
  return number;
}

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
    experiment->setup.timeout = seconds_option(optarg);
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
}

void explain_no_hits(const struct experiment *experiment, const struct snapshot *run) {
  const char *program = experiment->setup.program;
  bool program_ran = !program;
  for (size_t i = 0; !program_ran && i < run->processes.count; i++)
    program_ran = !strcmp(((struct process_row *)run->processes.rows[i])->program, program);
  if (!run->processes.count)
    complain("the command ran no instrumented program; build with the plugin and link libinstr");
  else if (!program_ran)
    complain("the command ran no instrumented program called '%s'", program);
  else
    complain("counter '%s' had no hits; check the name, and that it was compiled with gate= or "
             "gate-calls=",
             experiment->typed_counter);
}

const struct watched_row *find_site(const struct snapshot *snapshot, int64_t hit) {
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
  return low < snapshot->watched.count && rows[low]->hit == (uint64_t)hit ? rows[low] : &unknown;
}

char *describe_site(const struct watched_row *site, bool relative_path) {
  if (!*site->file)
    return format_text("not reached");
  char *here = relative_path ? getcwd(NULL, 0) : NULL;
  char *text = format_text("%s%s%s at %s:%" PRIu64, site->function, *site->caller ? " in " : "",
                           site->caller, path_below(site->file, here), site->line);
  free(here);
  return text;
}

/* What a terminal would act on is made by printf, so the line is safe to show. */
static void write_shell_word(struct sink *sink, const char *word) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
  if (*word && !word[strspn(word, plain)]) {
    sink_text(sink, word);
    return;
  }
  sink_text(sink, "'");
  for (struct span rest = span_of(word); rest.begin < rest.end;) {
    unsigned char c = (unsigned char)*rest.begin;
    size_t length = utf8_length(rest);
    bool printable = length && printable_width((struct span){rest.begin, rest.begin + length}) == 1;
    char escape[sizeof "'\"$(printf '\\377')\"'"];
    snprintf(escape, sizeof escape, "'\"$(printf '\\%03o')\"'", c);
    if (c == '\'')
      sink_text(sink, "'\\''");
    else if (printable || c == '\n')
      sink_bytes(sink, rest.begin, length);
    else
      sink_text(sink, escape);
    rest.begin += printable ? length : 1;
  }
  sink_text(sink, "'");
}

static void write_variable(struct sink *sink, const char *name, const char *value) {
  if (!value || !*value)
    return;
  sink_text(sink, name);
  sink_text(sink, "=");
  write_shell_word(sink, value);
  sink_text(sink, " ");
}

static void write_redirected_input(struct sink *sink) {
  struct stat status;
  char *path = realpath("/proc/self/fd/0", NULL);
  if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
    sink_text(sink, " < ");
    write_shell_word(sink, path);
  }
  free(path);
}

/* gdb follows every process of a script, and goes on when one of them exits. */
#define GDB_FOR_SCRIPT                                                                             \
  "gdb -q -ex 'set detach-on-fork off' -ex 'set schedule-multiple on' -ex 'set non-stop on' "      \
  "-ex run --args env "

void write_replay(struct sink *sink, const struct experiment *experiment, const char *spec,
                  const char *breaks, bool wrapped) {
  char *counters = full_counter_setting(spec);
  write_variable(sink, "INSTR_COUNTER", counters);
  write_variable(sink, "INSTR_RETURN", getenv("INSTR_RETURN"));
  write_variable(sink, "INSTR_PROGRAM", getenv("INSTR_PROGRAM"));
  write_variable(sink, "INSTR_BREAK", breaks);
  free(counters);
  if (breaks)
    sink_text(sink, wrapped ? GDB_FOR_SCRIPT : "gdb -q -ex run --args ");
  char **command = experiment->setup.command;
  /* The shell would take an unquoted `a=b` here for one more variable. */
  if (!breaks && strchr(command[0], '='))
    sink_text(sink, "command ");
  for (char **word = command; *word; word++) {
    sink_text(sink, word == command ? "" : " ");
    write_shell_word(sink, *word);
  }
  if (!breaks)
    write_redirected_input(sink);
  sink_text(sink, "\n");
}
