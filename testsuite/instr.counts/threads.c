// options: -pthread -fopenmp
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 8, CALLS = 500000 };

static pthread_key_t key;

static void tick(void) {} // calls: 4001008

static void at_thread_exit(void *value) { // calls: 8
  (void)value;
  tick();
}

static void *work(void *value) { // calls: 8
  pthread_setspecific(key, value);
  for (int i = 0; i < CALLS; i++)
    tick();
  return NULL;
}

// A thread's first count must keep the arguments, which -O0 holds in the red zone.
static void *leaf(void *value) { return value; } // calls: 1

int main(void) { // calls: 1
  pthread_t threads[THREADS];
  pthread_key_create(&key, at_thread_exit);
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, work, &key);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  void *result;
  pthread_create(&threads[0], NULL, leaf, &key);
  pthread_join(threads[0], &result);
#pragma omp parallel for num_threads(4)
  for (int i = 0; i < 1000; i++)
    tick();
  printf("%d\n", result == &key);
  return 0;
}
