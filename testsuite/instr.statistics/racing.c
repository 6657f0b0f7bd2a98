// Updates race with resets and listings.
#include <assert.h>
#include <instr.h>
#include <pthread.h>

enum { THREADS = 3, ROUNDS = 200, UPDATES = 2000 };

INSTR_STATISTIC(total, "race", "Added to");
INSTR_STATISTIC(most, "race", "Raised");

static void *update(void *unused) {
  for (int i = 1; i <= UPDATES; i++) {
    instr_stat_inc(&total);
    instr_stat_max(&most, i);
  }
  return unused;
}

static void run_round(int resets) {
  pthread_t threads[THREADS];
  struct instr_stat_entry entries[4];
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, update, NULL);
  while (resets--) {
    instr_stats_reset();
    assert(instr_stats_get(entries, 4) <= 2);
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  int64_t listed = 0;
  for (size_t i = instr_stats_get(entries, 4); i-- > 0;)
    listed += entries[i].value;
  assert(listed == instr_stat_value(&total) + instr_stat_value(&most));
}

int main(void) {
  for (int round = 0; round < ROUNDS; round++)
    run_round(20);
  instr_stats_reset();
  run_round(0);
  return instr_stat_value(&total) != (int64_t)THREADS * UPDATES ||
         instr_stat_value(&most) != UPDATES;
}
