/* The options that say which failure is meant, and the verdict on a trial. */
#ifndef INSTR_TOOLS_TRIAL_FAILURE_H
#define INSTR_TOOLS_TRIAL_FAILURE_H

#include "search/search.h"
#include "run.h"

/* When zeroed, anything but exit 0 is failure. */
struct failure {
  bool by_outcome;
  struct outcome outcome;
  bool by_output;
  regex_t output;
  int unresolved_status; /* or 0 */
  struct outcome normal; /* passes, as exit 0 does */
  bool by_example;
  struct outcome example;
  int repeats; /* of every trial; 0 if that was not asked for */
};

enum {
  OPTION_EXIT_STATUS = 0x200,
  OPTION_SIGNAL,
  OPTION_MATCH,
  OPTION_UNRESOLVED_STATUS,
  OPTION_PASS_STATUS,
  OPTION_REPEAT
};

/* clang-format off */
#define FAILURE_OPTIONS                                                                            \
  {"exit-status", required_argument, NULL, OPTION_EXIT_STATUS},                                    \
  {"signal", required_argument, NULL, OPTION_SIGNAL},                                              \
  {"match", required_argument, NULL, OPTION_MATCH},                                                \
  {"unresolved-status", required_argument, NULL, OPTION_UNRESOLVED_STATUS},                        \
  {"pass-status", required_argument, NULL, OPTION_PASS_STATUS},                                    \
  {"repeat", optional_argument, NULL, OPTION_REPEAT}
/* clang-format on */

#define FAILURE_HELP                                                                               \
  "  --exit-status=N    only this exit status is failure\n"                                        \
  "  --signal=NAME      only this signal is failure\n"                                             \
  "  --match=REGEX      failure is a line of stdout or stderr that matches\n"                      \
  "  --unresolved-status=N  this exit status means \"cannot tell\", as 125 does for git\n"         \
  "  --pass-status=N    this exit status is a pass, as 0 is\n"                                     \
  "  --repeat[=N]       run every trial N times (2), and stop if they disagree\n"

/* Returns false if the option is not one of FAILURE_OPTIONS. Exits if its value is bad. */
bool failure_option(struct failure *failure, int option, char **argv);

/* Unless an option chose the failure, narrows it to the kind that this outcome is of: an exit
   status, a crash or a timeout. */
void failure_take_example(struct failure *failure, struct outcome outcome);

/* A trial that went wrong in another way than the failure is unresolved. */
enum verdict failure_judge(const struct failure *failure, const struct trial *trial);

/* A signal, or a shell's status for one. */
bool outcome_is_crash(struct outcome outcome);
/* "passes", "fails" or "is unresolved". */
const char *verdict_text(enum verdict verdict);

#endif
