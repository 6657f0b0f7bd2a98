/* The user's --check command, which judges what each run has left behind. */
#include "sweep.h"

#include <stdlib.h>

/* It has a trial of its own, so that the one that it judges is still there. */
static const struct trial *run_check(struct sweep *sweep, struct outcome outcome, double timeout) {
  struct trial *trial = &sweep->trials[sweep->jobs];
  char *status = format_text("INSTR_STATUS=%d", shell_status(outcome));
  trial_run(trial, &(struct trial_settings){WORDS("env", status, "sh", "-c", sweep->check.command),
                                            .library = NO_LIBRARY, .timeout = timeout});
  free(status);
  sweep->check.has_accepted = outcome_is_ok(trial->outcome);
  return trial;
}

void check_clean_run(struct sweep *sweep) {
  const struct trial *check =
      run_check(sweep, sweep->clean->outcome, sweep->experiment.settings.timeout);
  sweep->check.seconds = check->seconds;
  if (sweep->check.has_accepted)
    return;
  trial_show_output(check);
  die("the --check command rejects what a clean run leaves, with '%s'",
      name_outcome(check->outcome).text);
}

enum finality judge_with_check(struct sweep *sweep, const struct result *result,
                               struct faults *faults, struct arena *arena) {
  const struct trial *check =
      run_check(sweep, result->trial->outcome, timeout_for(sweep, sweep->check.seconds));
  if (sweep->check.has_accepted || !sweep->check.had_accepted)
    return sweep->check.has_accepted ? IS_FINAL : NEEDS_CONTROL;
  char *line = capture_last_line(&check->output, 0);
  faults_push(faults,
              (struct fault){{CHECK_FAILED},
                             .difference = arena_format(
                                 arena, "the --check command ended with '%s'%s%s",
                                 name_outcome(check->outcome).text, *line ? ": " : "", line)});
  free(line);
  return IS_FINAL;
}

const char *check_control(struct sweep *sweep, const struct trial *control) {
  run_check(sweep, control->outcome, timeout_for(sweep, sweep->check.seconds));
  return !sweep->check.has_accepted
             ? "what an earlier trial left makes --check reject even a clean run; put the files "
               "back with --reset=COMMAND"
             : NULL;
}
