/* The probe follows each process of a trial from its start to its end. It records what the process
   runs, how its children end, and where it crashes. It starts before libc and the sanitizers do.

   Bisect preloads it alone, as libinstr-probe.so. Sweep preloads libinstr-heap.so, which has the
   probe, runtime/io and runtime/heap. Those call the probe. The probe calls back only through a
   `struct checker`, which it is given. */
#ifndef INSTR_PROBE_PROBE_H
#define INSTR_PROBE_PROBE_H

#include "shared/spec/call_failures.h"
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
  bool is_final;   /* it is that or _exit, and neither an exec nor a signal */
};

/* What is to be done in each program under test. */
struct checker {
  uint32_t flags; /* of its record */
  void (*before_main)(void);
  void (*start_child)(void);
  /* Before an exec too, which may fail. */
  void (*at_end)(const struct ending *ending);
  /* These are for any program, under test or not. The first comes as libc's exit would flush the
     streams, and `caller` is in that function. The second comes before at_end. */
  void (*flush_streams)(const void *caller);
  void (*record_results)(bool is_before_exec);
  void (*pipe_opened)(FILE *stream, const void *caller);
};

/* probe.c */

/* Call it from the library's constructor. It may run the program again, with other variables.
   `checker` may be NULL. */
void probe_start(char **arguments, char **environment, const struct checker *checker);
bool is_under_test(void);
/* NULL until libc has started. */
const void *start_of_main(void);
/* The calling process's, even if it was forked without libc's help. */
struct tracer *probe_tracer(void);
/* For a child that is the library's own, and no part of the trial. */
void probe_forget(void);
/* Prints the message, and exits with status 2. */
_Noreturn void refuse_to_run(const char *message);
/* The path of a file beside this library. */
const char *path_beside_library(char *buffer, size_t size, const char *name);

/* Only sweep needs the next four files, so libinstr-probe.so lacks them. Call them after
   probe_start. */

/* hits.c: the calls that the library itself fails */

/* Reads the variables that choose them, and exits if one is bad. */
void start_hits(void (*at_failure)(void));
bool fails_allocations(void);
bool fails_io(void);
/* Numbers one hit. If it is the first to fail, it is noted under that function's name. */
bool hit_fails(const char *function, enum call_job job, struct call_site site);
/* The stack of the call that was failed, here or in the parent before the fork; or zero. */
record_id failed_stack(void);
int64_t hits_so_far(void);

/* modules.c */

/* Each module's segments of a PT_ type; for PT_LOAD, the writable ones. Returns false if some
   module cannot be read. */
typedef void segment_visitor(struct span bytes, size_t alignment, void *context);
bool visit_segments(uint32_t type, segment_visitor *visit, void *context);
/* Whether a module other than this loaded file has a dynamic symbol with `part` in its name. */
bool is_named_by_others(const char *part, const void *except);

/* files.c: the files that the process uses, if the journal asks for that. Each use is recorded
   before the call. */

enum {
  USE_CHANGES = USE_READS | USE_WRITES,
  /* These are not recorded. */
  ONLY_LOOKS = 1 << 8,
  ONLY_IF_MISSING = 1 << 9,
  LISTS = 1 << 10,
  HAS_JUST_MADE = 1 << 11,
};

void watch_files(void);
/* `folder` is what a relative path starts from, or the file itself if the path is empty. */
void uses_at(int folder, const char *path, unsigned flags);
unsigned use_of_flags(int open_flags);
/* For a name that is no path, such as a semaphore's. It may be NULL. */
void shares(const char *kind, const char *name);
void signals(pid_t pid);
/* What must come before a path that starts from this descriptor, to make it absolute. */
void write_start_of_path(char start[PATH_MAX], int folder, const char *path);

/* origin.c: records how the program was started. In a rehearsal, it may not return. */
void record_origin(void);
/* The status that LIST_FILE has for these words, or -1. */
int listed_status(struct span words);

/* The rest is for the probe's own files. */

void record_exit(int status);
void note_pipe(FILE *stream, const void *caller);
void record_inherited_file(int descriptor);

bool has_checker(void);
void check_at_end(const struct ending *ending);
/* Does that for the caller's own frame and registers. */
void check_before_leaving(bool is_final);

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
