#include "experiment.h"

#include "search/hit_set.h"
#include "shared/render/report.h"
#include "shared/spec/programs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A second --program adds to the first. */
static void add_programs(const char **list, const char *value) {
  struct parse_error error;
  struct span rest = span_of(value);
  if (!span_next_item(&rest, &(struct span){0}))
    die("--program needs a name");
  if (match_program(value, "", &error) == PROGRAM_LIST_IS_BAD)
    die("bad --program '%s': %s", value, error.message);
  *list = *list ? format_text("%s,%s", *list, value) : value;
}

bool experiment_option(struct experiment *experiment, int option) {
  if (option == 'c' && experiment->typed_counter)
    die("give --counter once; for several names, use a list: --counter=malloc,realloc");
  if (option == 'c')
    experiment->typed_counter = optarg;
  else if (option == 'f')
    experiment->as_json = is_json_format(optarg);
  else if (option == 'p')
    add_programs(&experiment->settings.variables[VARIABLE_PROGRAM], optarg);
  else if (option == 't')
    experiment->settings.timeout = positive_real("--timeout", optarg, "s");
  else
    return false;
  return true;
}

void experiment_finish_options(struct experiment *experiment, char **argv, const char *usage) {
  if (!argv[optind])
    die("the command is missing; usage: instr %s -- COMMAND...", usage);
  if (experiment->typed_counter)
    experiment->counter = counter_name_from_option(experiment->typed_counter);
  experiment->settings.command = words_until_null(argv + optind);
  static const enum trial_variable users[] = {VARIABLE_COUNTER, VARIABLE_RETURN, VARIABLE_PROGRAM,
                                              VARIABLE_DETAILS};
  for (size_t i = 0; i < sizeof users / sizeof *users; i++) {
    const char **own = &experiment->settings.variables[users[i]];
    const char *given = getenv(variable_name(users[i]));
    *own = !*own && !is_blank_text(given) ? given : *own;
  }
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

int64_t hits_seen(const struct snapshot *run, const char *spec) {
  for (size_t i = 0; i < run->counters.count; i++) {
    const struct counter_row *row = run->counters.rows[i];
    if (strcmp(row->spec, spec) == 0)
      return (int64_t)row->hit_limit;
  }
  return 0;
}

void explain_no_hits(const struct experiment *experiment, const struct snapshot *run,
                     const char *spec) {
  const char *program = experiment->settings.variables[VARIABLE_PROGRAM];
  bool program_ran = !program;
  for (size_t i = 0; !program_ran && i < run->processes.count; i++)
    program_ran = lists_program(program, ((struct process_row *)run->processes.rows[i])->program);
  if (hits_seen(run, spec))
    complain("%s", UNRECORDED_HITS);
  else if (!run->processes.count)
    complain("the command ran no instrumented program, or changed its INSTR_OUTPUT; build with the "
             "plugin and link libinstr");
  else if (!program_ran)
    complain("the command ran no instrumented program called '%s'", program);
  else
    complain("counter '%s' had no hits; check the name, and that it was compiled with gate= or "
             "gate-calls=; the plugin's `explain` says why a function has no gate",
             experiment->typed_counter ? experiment->typed_counter : spec);
}

struct site copy_site(const struct site *site, struct arena *arena) {
  return (struct site){.function = arena_string(arena, site->function),
                       .caller = arena_string(arena, site->caller),
                       .file = arena_string(arena, site->file),
                       .line = site->line};
}

char *describe_site(const struct site *site, bool relative_path) {
  if (!*site->file)
    return *site->caller ? format_text("%s in %s", site->function, site->caller)
                         : format_text("not reached");
  char *here = relative_path ? getcwd(NULL, 0) : NULL;
  char *text = format_text("%s%s%s at %s:%" PRIu64, site->function, *site->caller ? " in " : "",
                           site->caller, path_below(site->file, here), site->line);
  free(here);
  return text;
}
