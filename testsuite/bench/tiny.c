// usage: tiny THREADS CALLS
// Each thread calls one tiny function that many times.
#include <pthread.h>
#include <stdlib.h>

static long calls;

__attribute__((noipa)) static long tiny(long x) { return x + 1; }

static void *work(void *unused) {
  for (long done = 0; done < calls;)
    done = tiny(done);
  return unused;
}

int main(int argc, char **argv) {
  pthread_t threads[2];
  if (argc != 3)
    return 2;
  int count = argv[1][0] == '2' ? 2 : 1;
  calls = strtol(argv[2], NULL, 10);
  for (int i = 0; i < count; i++)
    pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  return 0;
}
