// usage: chaos SEED TALLY-FILE
// Does at once, and at random moments, all that could upset a runtime: threads, signals that park
// them, timer signals that unwind and jump, asynchronous cancellation, forks, library reloads and
// the exit. It needs nothing of instr but the header. Its status and output follow from the seed.
// The tally has how many calls were started and how many finished, over all its processes.
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <instr.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORK, LIBRARY, TALLIES };
enum ending {
  JOIN_ALL,
  RETURN_EARLY,
  EXIT_IN_THREAD,
  EXIT_IN_HANDLER,
  EXIT_WITH_ONE_PARKED,
  ENDINGS
};

static struct { _Atomic long started, finished; } * tally;

INSTR_STATISTIC(works, "chaos", "Works");
static unsigned seed;
static atomic_bool stopping, exiting;
static pthread_mutex_t closing = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned random_state;
static _Thread_local volatile sig_atomic_t may_jump;
static _Thread_local sigjmp_buf landing;

int pinned_entry(int);

static int below(int limit) { return rand_r(&random_state) % limit; }

// NOLINTNEXTLINE(misc-no-recursion)
static int nested(int depth) {
  int sum = depth ? nested(depth - 1) : 0;
  for (int i = 0; i < depth; i++)
    sum += i;
  return sum;
}

static void work(int choice) {
  char name[] = {'e', (char)('a' + choice % 26), (char)('a' + choice / 26 % 26), 0};
  instr_stat_inc(&works);
  stat_ev_int(name, nested(choice % 4));
}

// Safe wherever it is interrupted.
static void step(void) {
  int choice = below(1000);
  tally[WORK].started++;
  work(choice);
  tally[WORK].finished++;
  tally[LIBRARY].started++;
  pinned_entry(choice % 3);
  tally[LIBRARY].finished++;
}

static void *step_once(void *state) {
  random_state = (unsigned)(uintptr_t)state;
  step();
  return NULL;
}

static void allocate(void) {
  void *volatile block = malloc((size_t)below(5000));
  step();
  free(block);
}

static void start_threads(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, step_once, (void *)(uintptr_t)below(1000)) == 0)
    pthread_join(thread, NULL);
}

static void hold_fork_lock(void) {
  pthread_mutex_lock(&fork_lock);
  start_threads();
  pthread_mutex_unlock(&fork_lock);
}

static void lock_for_fork(void) { pthread_mutex_lock(&fork_lock); }
static void unlock_after_fork(void) { pthread_mutex_unlock(&fork_lock); }

static void on_timer(int number) {
  int saved_errno = errno;
  void *frames[32];
  backtrace(frames, 32);
  step();
  if (may_jump && below(2))
    siglongjmp(landing, number);
  errno = saved_errno;
}

static void set_timer_mask(int how) {
  sigset_t timer;
  sigemptyset(&timer);
  sigaddset(&timer, SIGALRM);
  pthread_sigmask(how, &timer, NULL);
}

static void take_timer_signals(void) {
  if (!sigsetjmp(landing, true)) {
    set_timer_mask(SIG_UNBLOCK);
    may_jump = true;
    for (int i = 0; i < 20; i++)
      step();
  }
  may_jump = false;
  set_timer_mask(SIG_BLOCK);
}

static void *run_until_cancelled(void *state) {
  random_state = (unsigned)(uintptr_t)state;
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT: the point of it
  while (tally)
    step();
  return NULL;
}

static void cancel_threads(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, run_until_cancelled, (void *)(uintptr_t)below(1000)) != 0)
    return;
  usleep((useconds_t)below(300));
  pthread_cancel(thread);
  pthread_join(thread, NULL);
}

static void fork_children(void) {
  pid_t child = fork();
  if (child == 0) {
    alarm(0);
    step();
    start_threads();
    _exit(0);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR)
    continue;
  if (status != 0) {
    dprintf(STDOUT_FILENO, "a child ended with status %d\n", status);
    abort();
  }
}

// glibc itself cannot close a library once the exit has begun, but it can open one.
static void reload_libraries(void) {
  void *library = dlopen(below(2) ? "./one.so" : "./two.so", RTLD_NOW);
  if (!library)
    abort();
  int (*entry)(int) = (int (*)(int))dlsym(library, "entry");
  tally[LIBRARY].started++;
  entry(below(3));
  tally[LIBRARY].finished++;
  pthread_mutex_lock(&closing);
  if (!exiting)
    dlclose(library);
  pthread_mutex_unlock(&closing);
}

static struct actor {
  void (*act)(void);
  pthread_t thread;
} actors[] = {{.act = step},           {.act = allocate},           {.act = start_threads},
              {.act = hold_fork_lock}, {.act = take_timer_signals}, {.act = cancel_threads},
              {.act = fork_children},  {.act = reload_libraries}};
enum { ACTORS = sizeof actors / sizeof *actors };

static sem_t answered;
static atomic_bool world_is_stopped, collector_is_done;

static void *repeat(void *its_actor) {
  struct actor *actor = its_actor;
  random_state = seed * ACTORS + (unsigned)(actor - actors);
  while (!collector_is_done) {
    actor->act();
    if (below(8) == 0)
      usleep((useconds_t)below(200));
  }
  return NULL;
}

static void on_resume(int number) { (void)number; }

static void on_park(int number) {
  int saved_errno = errno;
  sigset_t all_but_resume;
  sigfillset(&all_but_resume);
  sigdelset(&all_but_resume, SIGUSR2);
  sem_post(&answered);
  while (world_is_stopped || number == SIGHUP)
    sigsuspend(&all_but_resume);
  sem_post(&answered);
  errno = saved_errno;
}

static void signal_actors(int count, int number) {
  for (int i = 0; i < count; i++)
    pthread_kill(actors[i].thread, number);
  for (int i = 0; i < count; i++)
    while (sem_wait(&answered) != 0)
      continue;
}

static void *collect(void *unused) {
  random_state = seed;
  while (!stopping) {
    usleep((useconds_t)below(1500));
    world_is_stopped = true;
    signal_actors(ACTORS, SIGUSR1);
    step();
    world_is_stopped = false;
    signal_actors(ACTORS, SIGUSR2);
  }
  return unused;
}

static void leave(int number) {
  (void)number;
  exit((int)(seed % 100)); // NOLINT: the interrupted thread holds nothing of libc's
}

static void *leave_in_thread(void *unused) {
  leave(0);
  return unused;
}

static void handle(int number, void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
  sigaddset(&action.sa_mask, SIGUSR2);
  sigaddset(&action.sa_mask, SIGALRM);
  sigaction(number, &action, NULL);
}

static int end(enum ending ending, pthread_t collector) {
  pthread_mutex_lock(&closing);
  exiting = true;
  pthread_mutex_unlock(&closing);
  if (ending == JOIN_ALL || ending >= EXIT_IN_HANDLER) {
    stopping = true;
    pthread_join(collector, NULL);
  }
  collector_is_done = ending == JOIN_ALL;
  for (int i = 0; ending == JOIN_ALL && i < ACTORS; i++)
    pthread_join(actors[i].thread, NULL);
  if (ending == EXIT_WITH_ONE_PARKED)
    signal_actors(1, SIGHUP);
  if (ending == EXIT_IN_THREAD)
    pthread_create(&collector, NULL, leave_in_thread, NULL);
  if (ending == EXIT_IN_HANDLER)
    pthread_kill(actors[0].thread, SIGINT);
  if (ending == EXIT_IN_THREAD || ending == EXIT_IN_HANDLER)
    for (;;)
      pause();
  return (int)(seed % 100);
}

int main(int count, char **words) {
  int file = count == 3 ? open(words[2], O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;
  if (file < 0 || ftruncate(file, TALLIES * sizeof *tally) != 0)
    return EXIT_FAILURE;
  tally = mmap(NULL, TALLIES * sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  random_state = seed = (unsigned)strtoul(words[1], NULL, 10);
  backtrace((void *[1]){0}, 1); // the first one loads the unwinder
  sem_init(&answered, 0, 0);
  pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
  handle(SIGALRM, on_timer);
  handle(SIGUSR1, on_park);
  handle(SIGHUP, on_park);
  handle(SIGUSR2, on_resume);
  handle(SIGINT, leave);
  set_timer_mask(SIG_BLOCK);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
  for (int i = 0; i < ACTORS; i++)
    pthread_create(&actors[i].thread, NULL, repeat, &actors[i]);
  pthread_t collector;
  pthread_create(&collector, NULL, collect, NULL);
  usleep((useconds_t)below(12000));
  dprintf(STDOUT_FILENO, "ending %u\n", seed % ENDINGS);
  return end(seed % ENDINGS, collector);
}
