// The statistics API, in C and in C++. The argument chooses how it ends.
#include <assert.h>
#include <instr.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

INSTR_STATISTIC(num_folded, "fold", "Constants folded");
INSTR_STATISTIC(balance, "fold", "Goes up and down");
INSTR_STATISTIC(deepest, "regalloc", "Deepest nesting");
INSTR_STATISTIC(level, "a", "A setting");
INSTR_STATISTIC(untouched, "a", "Never updated");

static void check_registration(void) {
  struct instr_stat_entry entries[2];
  instr_stat_add(&num_folded, 0);
  instr_stat_max(&deepest, 0);
  assert(instr_stat_value(&untouched) == 0 && instr_stats_get(NULL, 0) == 0);
  instr_stat_set(&level, 0);
  instr_stat_inc(&balance);
  instr_stat_dec(&balance);
  instr_stat_add(&num_folded, INT64_MAX);
  assert(instr_stats_get(entries, 2) == 3 && strcmp(entries[0].name, "level") == 0);
  assert(strcmp(entries[1].group, "fold") == 0 && entries[1].value == 0);
  assert(instr_stat_value(&num_folded) == INT64_MAX);
  instr_stats_reset();
  assert(instr_stats_get(entries, 2) == 0 && instr_stat_value(&num_folded) == 0);
  instr_stat_inc(&balance);
  instr_stat_dec(&balance);
  assert(instr_stats_get(entries, 2) == 1);
}

int main(int argc, char **argv) {
  const char *ending = argc > 1 ? argv[1] : "";
  check_registration();
#ifdef __cplusplus
  num_folded = 1;
  level = num_folded;
  assert(++level == 2 && num_folded == 1);
  assert(num_folded++ == 1 && ++num_folded == 3 && (num_folded += 4) == 7);
  assert(num_folded-- == 7 && --num_folded == 5 && (num_folded -= 5) == 0);
#endif
  instr_stat_add(&num_folded, 1234);
  instr_stat_sub(&balance, 5);
  instr_stat_max(&deepest, 7);
  instr_stat_max(&deepest, 3);
  instr_stat_set(&level, 9);
  if (strcmp(ending, "fork") == 0 && fork() == 0) {
    instr_stat_inc(&num_folded);
    instr_stat_max(&deepest, 8);
    instr_stat_set(&level, 2);
    return instr_stat_value(&num_folded) != 1235 || instr_stats_get(NULL, 0) != 4;
  }
  int status = 0;
  wait(&status);
  if (strcmp(ending, "kill") == 0)
    raise(SIGKILL);
  instr_stats_print(stdout);
  instr_stats_print_json(stdout);
  return status != 0;
}
