// Forks while other threads use every part of the runtime. Prints how many times `work`
// ran in all the processes, and how many times the library did.
#include <dlfcn.h>
#include <instr.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FORKS = 150, WORKERS = 3 };

INSTR_STATISTIC(works, "busy", "Works");
static atomic_bool done;

static void gated(void) {}

static void *work(void *unused) {
  gated();
  instr_stat_inc(&works);
  stat_ev_int("work", 1);
  return unused;
}

static void work_here(void) { work(NULL); }

static void work_in_new_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
}

static void visit_library(void) {
  void *library = dlopen("./lib.so", RTLD_NOW);
  if (!library)
    abort();
  ((void (*)(void))dlsym(library, "entry"))();
  dlclose(library);
}

struct worker {
  void (*task)(void);
  pthread_t thread;
  long times;
};

static void *repeat(void *argument) {
  struct worker *worker = argument;
  for (; !done; worker->times++) {
    worker->task();
    if (worker->times % 16 == 0)
      usleep(1);
  }
  return NULL;
}

int main(void) {
  struct worker workers[WORKERS] = {
      {.task = work_here}, {.task = work_in_new_thread}, {.task = visit_library}};
  for (int i = 0; i < WORKERS; i++)
    pthread_create(&workers[i].thread, NULL, repeat, &workers[i]);
  for (int i = 0; i < FORKS; i++) {
    int status;
    if (fork() == 0) {
      work_here();
      work_in_new_thread();
      _exit(0);
    }
    if (wait(&status) < 0 || status != 0)
      return 1;
  }
  done = 1;
  for (int i = 0; i < WORKERS; i++)
    pthread_join(workers[i].thread, NULL);
  printf("%ld %ld\n", workers[0].times + workers[1].times + 2L * FORKS, workers[2].times);
  return 0;
}
