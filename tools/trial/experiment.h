/* What bisect and sweep share: their options, and how they show a finding. */
#ifndef INSTR_TOOLS_TRIAL_EXPERIMENT_H
#define INSTR_TOOLS_TRIAL_EXPERIMENT_H

#include "base/cli.h"
#include "base/words.h"
#include "trial.h"

struct experiment {
  struct trial_setup setup;
  const char *typed_counter;
  char *counter; /* as INSTR_COUNTER spells it */
  bool as_json;
  bool counts_variables; /* its hits may depend on how many the environment has */
};

/* clang-format off */
#define EXPERIMENT_OPTIONS                                                                         \
  {"counter", required_argument, NULL, 'c'}, {"format", required_argument, NULL, 'f'},             \
  {"program", required_argument, NULL, 'p'}, {"timeout", required_argument, NULL, 't'}, HELP_OPTION
/* clang-format on */

#define EXPERIMENT_HELP                                                                            \
  "  --counter=NAME     the gates to steer: a name, a pattern or a list\n"                         \
  "  --program=NAME     give the counter only to programs with this file name\n"                   \
  "  --format=FORMAT    text (the default) or json\n"

/* Returns false if the option is not one of EXPERIMENT_OPTIONS. */
bool experiment_option(struct experiment *experiment, int option);
/* Takes the command from what follows the options, and checks that all is there. */
void experiment_finish_options(struct experiment *experiment, char **argv, const char *subcommand);

/* Says on stderr why a run had no hits. */
void explain_no_hits(const struct experiment *experiment, const struct snapshot *run);

/* Where a watched hit took place. Each process numbers its own hits, so there may be
   several places. With none, `likeliest` has the function "?". */
struct sites {
  const struct watched_row *likeliest;
  size_t count;
};
struct sites find_sites(const struct snapshot *snapshot, int64_t hit);
struct watched_row copy_site(const struct watched_row *site, struct arena *arena);
/* As "fold at opt.c:12", or "malloc in parse at read.c:40". The caller frees it. */
char *describe_site(const struct watched_row *site, bool relative_path);

/* Writes a shell command that runs the user's command under `spec`. With
   `breaks`, an INSTR_BREAK value, it runs in gdb; `wrapped` says that the command
   only starts the instrumented program. */
void write_replay(struct sink *sink, const struct experiment *experiment, const char *spec,
                  const char *breaks, bool wrapped);
/* The same with no newline, and a command as the shell takes it. The caller frees them. */
char *replay_text(const struct experiment *experiment, const char *spec, const char *breaks,
                  bool wrapped);
char **copy_command(char **command, struct arena *arena);
bool is_same_command(char **a, char **b);
/* As `NAME=VALUE `, or nothing for no value. */
void write_variable(struct sink *sink, const char *name, const char *value);

#endif
