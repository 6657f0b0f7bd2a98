#include "failure.h"

#include "base/cli.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_REPEATS = 2 };

static int signal_option(const char *value) {
  const char *name = strncasecmp(value, "SIG", 3) == 0 ? value + 3 : value;
  for (int number = 1; number < NSIG; number++)
    if (sigabbrev_np(number) && strcasecmp(name, sigabbrev_np(number)) == 0)
      return number;
  if (!is_digit(*value))
    die("bad --signal '%s'; give a name such as SIGSEGV, or a number", value);
  return (int)number_option("--signal", value, 1, NSIG - 1);
}

static struct outcome status_option(const char *option, int least) {
  return (struct outcome){OUTCOME_EXIT, (int)number_option(option, optarg, least, 255)};
}

static void choose_outcome(struct failure *failure, struct outcome outcome) {
  if (failure->by_outcome)
    die("give only one of --exit-status and --signal");
  failure->by_outcome = true;
  failure->outcome = outcome;
}

/* regcomp can take minutes and gigabytes over a short expression, or overflow the stack. So a child
   tries it first, under limits. A fault of syntax is left for the caller to find. */
static bool compiles_within_limits(const char *expression) {
  /* If SIGCHLD were ignored, the child's status would be lost. */
  sighandler_t previous = signal(SIGCHLD, SIG_DFL);
  pid_t child = fork();
  if (child == 0) {
    /* These fail only where the limit is lower already. */
    setrlimit(RLIMIT_CPU, &(struct rlimit){1, 1});
    setrlimit(RLIMIT_AS, &(struct rlimit){256 << 20, 256 << 20});
    /* A crash here is an answer, so it must leave no core dump and no message from libc. */
    prctl(PR_SET_DUMPABLE, 0);
    close(STDERR_FILENO);
    regex_t compiled;
    _exit(regcomp(&compiled, expression, REG_EXTENDED) == REG_ESPACE);
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    die("cannot try --match in a child process: %m");
  signal(SIGCHLD, previous);
  return status == 0;
}

static void choose_output(struct failure *failure) {
  if (!compiles_within_limits(optarg))
    die("bad --match '%s': the regular expression is too large: the limit to compile it is 1 "
        "second and 256 MB; remove nested or long repeats",
        optarg);
  int status = regcomp(&failure->output, optarg, REG_EXTENDED);
  char problem[128];
  if (status != 0 && regerror(status, &failure->output, problem, sizeof problem))
    die("bad --match '%s': %s", optarg, problem);
  failure->by_output = true;
}

static int repeat_option(char **argv) {
  const char *next = argv[optind];
  if (!optarg && next && *next && !next[strspn(next, "0123456789")])
    optarg = argv[optind++];
  return optarg ? (int)number_option("--repeat", optarg, 1, 1000) : DEFAULT_REPEATS;
}

static bool is_status(struct outcome outcome, int status) {
  return outcome.kind == OUTCOME_EXIT && outcome.number == status;
}

static void check_statuses(const struct failure *failure) {
  int unresolved = failure->unresolved_status;
  int normal = failure->normal.number;
  int failing = failure->outcome.kind == OUTCOME_EXIT ? failure->outcome.number : 0;
  if ((unresolved && (unresolved == normal || unresolved == failing)) ||
      (normal && normal == failing))
    die("--exit-status, --unresolved-status and --pass-status must name different statuses");
}

bool failure_option(struct failure *failure, int option, char **argv) {
  if (option == OPTION_EXIT_STATUS)
    choose_outcome(failure, status_option("--exit-status", 0));
  else if (option == OPTION_SIGNAL)
    choose_outcome(failure, (struct outcome){OUTCOME_SIGNAL, signal_option(optarg)});
  else if (option == OPTION_MATCH)
    choose_output(failure);
  else if (option == OPTION_UNRESOLVED_STATUS)
    failure->unresolved_status = status_option("--unresolved-status", 1).number;
  else if (option == OPTION_PASS_STATUS)
    failure->normal = status_option("--pass-status", 0);
  else if (option == OPTION_REPEAT)
    failure->repeats = repeat_option(argv);
  else
    return false;
  check_statuses(failure);
  return true;
}

void failure_take_example(struct failure *failure, struct outcome outcome) {
  failure->by_example = true;
  failure->example = outcome;
}

bool outcome_is_crash(struct outcome outcome) {
  int signal_number = outcome.number - SIGNALLED;
  return outcome.kind == OUTCOME_SIGNAL ||
         (outcome.kind == OUTCOME_EXIT && signal_number > 0 && signal_number <= SIGSYS);
}

static bool is_outcome(struct outcome outcome, struct outcome wanted) {
  return is_same_outcome(outcome, wanted) ||
         (wanted.kind == OUTCOME_SIGNAL && is_status(outcome, SIGNALLED + wanted.number));
}

static bool is_same_kind(struct outcome a, struct outcome b) {
  return outcome_is_crash(a) ? outcome_is_crash(b) : !outcome_is_crash(b) && a.kind == b.kind;
}

enum verdict failure_judge(const struct failure *failure, const struct trial *trial) {
  struct outcome outcome = trial->outcome;
  if (failure->unresolved_status && is_status(outcome, failure->unresolved_status))
    return VERDICT_UNRESOLVED;
  /* Where exit 0 is the failure, as with `grep`, any other status is the opposite. */
  bool is_inverted = failure->by_outcome && outcome_is_ok(failure->outcome);
  bool is_normal = outcome_is_ok(outcome) || is_outcome(outcome, failure->normal) ||
                   (is_inverted && is_same_kind(outcome, failure->outcome));
  bool fails =
      failure->by_outcome || failure->by_output
          ? (!failure->by_outcome || is_outcome(outcome, failure->outcome)) &&
                (!failure->by_output || trial_output_matches(trial, &failure->output))
          : !is_normal && (!failure->by_example || is_same_kind(outcome, failure->example));
  return fails ? VERDICT_FAILS : is_normal ? VERDICT_PASSES : VERDICT_UNRESOLVED;
}

const char *verdict_text(enum verdict verdict) {
  static const char *const texts[] = {"passes", "fails", "is unresolved"};
  return texts[verdict];
}
