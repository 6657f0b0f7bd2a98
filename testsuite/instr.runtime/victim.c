// Calls tick in several threads until it is killed. After each call returns, it says so in
// the shared memory on its standard input.
#include "victim.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static void tick(void) {}

static void *tick_once(void *count) {
  tick();
  ++*(volatile long *)count;
  return NULL;
}

static void *tick_forever(void *count) {
  for (;;)
    tick_once(count);
  return NULL;
}

int main(void) {
  struct acknowledged *calls = mmap(NULL, sizeof *calls, PROT_WRITE, MAP_SHARED, STDIN_FILENO, 0);
  pthread_t thread;
  tick_once(&calls->by_thread[0]);
  for (int i = 1; i < VICTIM_THREADS; i++)
    pthread_create(&thread, NULL, tick_forever, &calls->by_thread[i]);
  for (;;) {
    pthread_create(&thread, NULL, tick_once, &calls->by_thread[0]);
    pthread_join(thread, NULL);
  }
}
