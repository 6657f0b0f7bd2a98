// Four threads take 100 jobs of three steps each. Step 1 of job 37 is wrong. In every second run,
// jobs 36 and 37 are dealt in the other order, as a scheduler might have it.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

struct job {
  int seq;
};

static atomic_int next_job, wrong;
static int swapped;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void rewrite(int seq, int step) { wrong |= seq == 37 && step == 1; }

static void compress(const struct job *job) {
  for (int step = 0; step < 3; step++)
    rewrite(job->seq, step);
}

static void *work(void *unused) {
  for (int i = 0; i < 25; i++) {
    pthread_mutex_lock(&turn);
    struct job job = {next_job++};
    job.seq ^= swapped && job.seq / 2 == 18;
    pthread_mutex_unlock(&turn);
    compress(&job);
  }
  return unused;
}

int main(void) {
  swapped = remove("flag") == 0 || symlink("flag", "flag") != 0;
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
  return wrong;
}
