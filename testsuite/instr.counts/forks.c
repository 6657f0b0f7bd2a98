// Parents and children together lose nothing and count nothing twice.
// qemu-user stops if the child of a threaded process starts a thread.
// only on: x86_64
// options: -pthread
// also: -O2 -static
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS = 1000000 };

static void tick(void) {} // calls: 9000000

static void *work(void *value) { // calls: 9
  for (int i = 0; i < CALLS; i++)
    tick();
  return value;
}

static void work_in_two_threads(void) { // calls: 4
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  work(NULL);
  pthread_join(thread, NULL);
}

int main(void) { // calls: 1
  pthread_t running;
  pthread_create(&running, NULL, work, NULL);
  pid_t first = fork();
  pid_t second = fork();
  work_in_two_threads();
  int failures = 0;
  for (int status; wait(&status) > 0;)
    failures += status != 0;
  if (first && second)
    pthread_join(running, NULL);
  else if (first)
    _exit(failures);
  return failures;
}
