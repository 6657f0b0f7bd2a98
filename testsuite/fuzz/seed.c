// Uses every measure once, so that its run has every kind of data for the fuzzers to start from.
#include <instr.h>
#include <stdlib.h>

INSTR_STATISTIC(leaves, "seed", "Leaves visited");

static void leaf(int number) {
  instr_stat_inc(&leaves);
  stat_ev_int("number", number);
  stat_ev_dbl("half;way", number / 2.0);
}

static void branch(int count) {
  free(malloc(24));
  for (int i = 0; i < count; i++)
    leaf(i);
}

int main(void) {
  branch(1);
  instr_reset();
  stat_ev_ctx_push_str("pass", "second");
  branch(5);
  leaf(-3);
  stat_ev_ctx_pop("pass");
  return 0;
}
