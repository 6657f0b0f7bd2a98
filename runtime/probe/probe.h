/* The probe follows each process of a trial from its start to its end. It records what the process
   runs, how its children end, and where it crashes. It starts before libc and the sanitizers do.

   Bisect preloads it alone, as libinstr-probe.so. Sweep preloads libinstr-heap.so, which has the
   probe and runtime/heap. The heap code calls the probe. The probe calls back only through a
   `struct checker`, which it is given. */
#ifndef INSTR_PROBE_PROBE_H
#define INSTR_PROBE_PROBE_H

#include "trial/tracer.h"

#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))

/* How far beneath its stack pointer a function that was interrupted may keep its variables. */
enum { RED_ZONE = 128 };

/* What the ending thread was using. All else on its stack is dead. */
struct ending {
  const void *stack;
  struct span registers;
  bool is_by_exit; /* or a return from main, so the program has had its chance to clean up */
};

/* What is to be done in each program under test. */
struct checker {
  uint32_t flags; /* of its record */
  void (*before_main)(void);
  void (*start_child)(void);
  /* Before an exec too, which may fail. */
  void (*at_end)(const struct ending *ending);
};

/* probe.c */

/* Call it from the library's constructor. It may run the program again, with other variables.
   `checker` may be NULL. */
void probe_start(char **arguments, char **environment, const struct checker *checker);
bool is_under_test(void);
/* The calling process's, even if it was forked without libc's help. */
struct tracer *probe_tracer(void);
/* For a child that is the library's own, and no part of the trial. */
void probe_forget(void);
/* Prints the message, and exits with status 2. */
_Noreturn void refuse_to_run(const char *message);
/* The path of a file beside this library. */
const char *path_beside_library(char *buffer, size_t size, const char *name);

/* Only sweep needs these two, so libinstr-probe.so has neither. Call them after probe_start. */

/* files.c: from now on, records the files that the process uses, if the journal asks for that. */
void watch_files(void);
/* origin.c: records how the program was started. In a rehearsal, it may not return. */
void record_origin(void);
/* The status that LIST_FILE has for these words, or -1. */
int listed_status(struct span words);

/* The rest is for the probe's own files. */

void record_exit(int status);
/* What must come before a path that starts from this descriptor, to make it absolute. */
void write_start_of_path(char start[PATH_MAX], int folder, const char *path);
void record_inherited_file(int descriptor);

bool has_checker(void);
void check_at_end(const struct ending *ending);
/* Does that for the caller's own frame and registers. */
void check_before_leaving(void);

typedef int main_function(int, char **, char **);
int __libc_start_main(main_function *main, int count, char **arguments, void *init, void *fini,
                      void *loader_fini, void *stack_end);

/* The definitions that ours hide. */
/* clang-format off */
#define HIDDEN_FUNCTIONS(X)                                                                        \
  X(__libc_start_main) X(exit) X(_exit) X(quick_exit) X(execve) X(execvpe) X(fexecve) X(execveat)  \
  X(posix_spawn) X(posix_spawnp) X(system) X(popen) X(wait4) X(waitid) X(sigaction) X(signal)      \
  X(__sysv_signal) X(pthread_create) X(isatty)
/* clang-format on */
#define HIDDEN_FUNCTION(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
struct hidden_functions {
  HIDDEN_FUNCTIONS(HIDDEN_FUNCTION)
};
const struct hidden_functions *hidden(void);

/* signals.c */
/* A replay watches only those that give the checker its turn. */
void watch_signals(bool crashes_too);

/* restart.c: runs the program again if its variables would hide something from the trial. */
void restart_if_needed(char **arguments, char **environment, bool has_heap_library);

/* sanitizers.c */
bool has_sanitizer(void);
bool has_leak_sanitizer(void);
/* Whether the program gives a sanitizer options or suppressions of its own. */
bool may_have_suppressions(void);
/* Returns false if the program has turned it off. */
bool run_leak_sanitizer(void);
/* Old pointers in dead frames would hide a leak from LeakSanitizer. */
void wipe_dead_frames(void);

#endif
