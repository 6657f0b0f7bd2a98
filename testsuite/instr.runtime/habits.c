// Does what servers and daemons do, one step for each argument.
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef MEASURES
#include <instr.h>
INSTR_STATISTIC(steps, "habits", "Statistic steps");
#endif

enum { THREADS = 4, NOBODY = 65534, STACK_SIZE = 256 * 1024 };

static void require(int condition, const char *what) {
  if (!condition) {
    perror(what);
    _exit(1);
  }
}

static void tick(void) {}

static void *tick_together(void *barrier) {
  tick();
  pthread_barrier_wait(barrier);
  return NULL;
}

// All are alive at once, so each needs a block. Their stacks need no new memory.
static void threads(void) {
  static _Alignas(64) char stacks[THREADS][STACK_SIZE];
  pthread_t started[THREADS];
  pthread_barrier_t barrier;
  pthread_attr_t attributes;
  pthread_barrier_init(&barrier, NULL, THREADS);
  pthread_attr_init(&attributes);
  for (int i = 0; i < THREADS; i++) {
    pthread_attr_setstack(&attributes, stacks[i], STACK_SIZE);
    require(pthread_create(&started[i], &attributes, tick_together, &barrier) == 0, "thread");
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(started[i], NULL);
}

static void await(pid_t child) {
  int status;
  require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "child");
}

// Both processes take the remaining steps, the child first.
static void split(void) {
  pid_t child = fork();
  if (child != 0)
    await(child);
}

static void borrow(void) {
  pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
  if (child == 0) {
    tick(); // NOLINT(clang-analyzer-unix.Vfork)
    execl("/bin/true", "true", NULL);
    _exit(1);
  }
  await(child);
}

static void daemonise(void) { require(daemon(0, 0) == 0, "daemon"); }
static void leave_folder(void) { require(chdir("/") == 0, "chdir"); }
static void become_nobody(void) { require(!setgid(NOBODY) && !setuid(NOBODY), "setuid"); }
static void enter_jail(void) { require(!chroot("jail") && !chdir("/"), "chroot"); }

static void close_all(void) {
  for (int file = 0; file < 1024; file++)
    close(file);
}

static void use_descriptors(void) {
  require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0, "setrlimit");
  while (dup(STDERR_FILENO) >= 0) {
  }
}

static void free_one_descriptor(void) { close(9); }

static void use_memory(void) {
  void *volatile starts_the_heap = malloc(1); // pthread_create needs a little of it
  free(starts_the_heap);
  require(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 28, 1 << 28}) == 0, "setrlimit");
  for (size_t size = 1 << 28; size; size /= 2)
    while (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
    }
}

static void list_descriptors(void) {
  for (int file = 0; file < 64; file++)
    if (fcntl(file, F_GETFD) >= 0)
      printf("%d ", file);
}

#ifdef MEASURES
static void statistic(void) { instr_stat_inc(&steps); }
static void event(void) { stat_ev_int("step", 1); }
static void snapshot(void) { printf("%d ", instr_snapshot("shot")); }
static void begin_events(void) { stat_ev_begin("own", NULL); }
#endif

static const struct {
  const char *name;
  void (*take)(void);
} known[] = {
    {"tick", tick},
    {"threads", threads},
    {"fork", split},
    {"vfork", borrow},
    {"daemon", daemonise},
    {"chdir", leave_folder},
    {"setuid", become_nobody},
    {"chroot", enter_jail},
    {"close-all", close_all},
    {"use-descriptors", use_descriptors},
    {"free-one", free_one_descriptor},
    {"use-memory", use_memory},
    {"list-descriptors", list_descriptors},
#ifdef MEASURES
    {"statistic", statistic},
    {"event", event},
    {"snapshot", snapshot},
    {"begin-events", begin_events},
#endif
};

// Any other step is a shell command.
static void take(const char *step) {
  for (size_t i = 0; i < sizeof known / sizeof *known; i++)
    if (strcmp(step, known[i].name) == 0) {
      known[i].take();
      return;
    }
  require(system(step) == 0, step);
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    take(argv[i]);
  return 0;
}
