/* What bisect and sweep share: their options, and how they show a call. */
#ifndef INSTR_TOOLS_TRIAL_EXPERIMENT_H
#define INSTR_TOOLS_TRIAL_EXPERIMENT_H

#include "base/cli.h"
#include "run.h"

struct experiment {
  struct trial_settings settings; /* that all its runs have in common */
  struct runner_setup setup;
  const char *typed_counter;
  char *counter; /* as INSTR_COUNTER spells it */
  bool as_json;
};

/* clang-format off */
#define EXPERIMENT_OPTIONS                                                                         \
  {"counter", required_argument, NULL, 'c'}, {"format", required_argument, NULL, 'f'},             \
  {"program", required_argument, NULL, 'p'}, {"timeout", required_argument, NULL, 't'}, HELP_OPTION
/* clang-format on */

#define EXPERIMENT_HELP                                                                            \
  "  --counter=NAME     the gates to steer: a name, a pattern or a list\n"                         \
  "  --program=NAME     only programs with this file name; or a pattern or a list\n"

/* Returns false if the option is not one of EXPERIMENT_OPTIONS. */
bool experiment_option(struct experiment *experiment, int option);
/* Takes the command from what follows the options. `usage` is what must come before that. */
void experiment_finish_options(struct experiment *experiment, char **argv, const char *usage);

/* The number of hits that the counter `spec` saw. */
int64_t hits_seen(const struct snapshot *run, const char *spec);
#define UNRECORDED_HITS                                                                            \
  "a program had hits and did not record them; if it was linked with an earlier release of "       \
  "instr, "                                                                                        \
  "link it again"
/* Says on stderr why a run under `spec` recorded no hits. */
void explain_no_hits(const struct experiment *experiment, const struct snapshot *run,
                     const char *spec);

/* A gate, or an allocation. */
struct site {
  const char *function;
  const char *caller; /* empty unless the site is a call */
  const char *file;
  uint64_t line;
};
#define UNKNOWN_SITE ((struct site){"?", "", "", 0})

struct site copy_site(const struct site *site, struct arena *arena);
/* As "fold at opt.c:12", or "malloc in parse at read.c:40". The caller frees it. */
char *describe_site(const struct site *site, bool relative_path);

#endif
