/* Names each thread by who started it, and by how many that one had started before. Threads race,
   but each of them starts its own in one order, so the name is the same in every run. */
#include "probe/probe.h"

#include "os/system.h"

enum { THREADS_APART = 1009, NAMES = 1000000007, MOST_STARTING = 256 };

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
  uint64_t name;
  uint64_t started;
} own;

INTERPOSED uint64_t __instr_thread_name(void) { return own.name; }

/* It is taken from the call of pthread_create until the new thread has read it. */
static struct start {
  atomic_bool is_taken;
  uint64_t name;
  void *(*function)(void *);
  void *argument;
} starts[MOST_STARTING];

static void give_back(struct start *start) {
  start->argument = NULL;
  start->is_taken = false;
}

static void *start_named(void *argument) {
  struct start *start = argument;
  void *(*function)(void *) = start->function;
  argument = start->argument;
  own.name = start->name;
  give_back(start);
  return function(argument);
}

static struct start *take_start(void) {
  for (;; sleep_briefly())
    for (struct start *start = starts; start < starts + MOST_STARTING; start++)
      if (!atomic_exchange(&start->is_taken, true))
        return start;
}

INTERPOSED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*function)(void *), void *argument) {
  if (!has_checker())
    return hidden()->pthread_create(thread, attributes, function, argument);
  own.name = own.name ? own.name : 1;
  struct start *start = take_start();
  start->name = (own.name * THREADS_APART + ++own.started) % NAMES + 1;
  start->function = function;
  start->argument = argument;
  int error = hidden()->pthread_create(thread, attributes, start_named, start);
  if (error)
    give_back(start);
  return error;
}
