/* The start and the end of a process. */
#include "probe/probe.h"

#include "os/environment.h"
#include "os/system.h"
#include "shared/base/assertion.h"
#include "shared/spec/programs.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

static struct tracer tracer;
static bool under_test;
static const struct checker *checker; /* NULL unless the program is under test */
static const struct checker *any_checker;
/* The kernel clears it in a forked child. */
static atomic_bool *is_same_process;

/* All are found at the start, since a later dlsym would clear the program's dlerror. */
const struct hidden_functions *hidden(void) {
  static struct hidden_functions functions;
  static atomic_bool are_found;
  if (are_found)
    return &functions;
#define FIND(name) functions.name = dlsym(RTLD_NEXT, #name);
  HIDDEN_FUNCTIONS(FIND)
  are_found = true;
  return &functions;
}

bool is_under_test(void) { return under_test; }

bool has_checker(void) { return checker; }

void note_pipe(FILE *stream, const void *caller) {
  if (any_checker)
    any_checker->pipe_opened(stream, caller);
}

void refuse_to_run(const char *message) {
  SYSTEM(write, STDERR_FILENO, message, strlen(message));
  _exit(2);
}

const char *path_beside_library(char *buffer, size_t size, const char *name) {
  const char *own = ((const struct link_map *)loaded_file_of(&tracer))->l_name;
  const char *file = own;
  for (const char *slash; (slash = strchr(file, '/'));)
    file = slash + 1;
  struct sink sink = sink_into(buffer, size);
  sink_bytes(&sink, own, (size_t)(file - own));
  sink_text(&sink, name);
  return sink_string(&sink);
}

/* Forks */

static void before_fork(void) {
  tracer_before_fork(probe_tracer());
  tracer_pause_unwinding(&tracer);
}

static void after_fork_in_parent(void) { tracer_resume_unwinding(&tracer); }

static void start_child(void) {
  if (is_same_process)
    *is_same_process = true;
  /* Another library's handler may have allocated, and so brought us here already. */
  if (tracer_is_own(&tracer))
    return;
  tracer_start_child(&tracer);
  if (checker)
    checker->start_child();
  if (under_test)
    tracer_mark_output(&tracer);
}

struct tracer *probe_tracer(void) {
  if (is_same_process && !*is_same_process)
    start_child();
  return &tracer;
}

void probe_forget(void) {
  is_same_process = NULL;
  tracer.journal = NULL;
  tracer.output_path = NULL;
}

static void follow_forks(void) {
  atomic_bool *sign = map_private(sizeof *sign);
  if (sign) {
    SYSTEM(madvise, sign, sizeof *sign, MADV_WIPEONFORK);
    *sign = true;
  }
  is_same_process = sign;
  pthread_atfork(before_fork, after_fork_in_parent, start_child);
}

/* The end */

void check_at_end(const struct ending *ending) {
  if (any_checker)
    any_checker->record_results(!ending->is_final && !ending->registers.begin);
  if (checker && tracer_is_own(probe_tracer()))
    checker->at_end(ending);
}

/* All that is above this frame is the program's, with the registers that its caller has saved. */
static __attribute__((noinline)) void check_from_here(bool is_by_exit, bool is_final) {
  check_at_end(
      &(struct ending){__builtin_frame_address(0), .is_by_exit = is_by_exit, .is_final = is_final});
}

__attribute__((noinline)) void check_before_leaving(bool is_final) {
  __builtin_unwind_init();
  check_from_here(false, is_final);
  __asm__ volatile(""); /* or the call would be a jump, after the registers were taken back */
}

/* Where the live part of the stack ended when this thread began to exit. What libc's exit puts
   beneath has gaps, in which old pointers would hide leaks. */
static _Thread_local __attribute__((tls_model("initial-exec"))) const void *stack_at_exit;

static __attribute__((noinline)) void begin_exit(void) {
  stack_at_exit = __builtin_frame_address(0);
  wipe_dead_frames();
}

void record_exit(int status) {
  tracer_set_flags(probe_tracer(), PROCESS_EXITED | (uint32_t)status << EXIT_STATUS_SHIFT);
}

/* It is the first handler to be registered, so it runs after all others, and all destructors. */
static void finish(int status, void *unused) {
  (void)unused;
  if (any_checker)
    any_checker->flush_streams(__builtin_return_address(0));
  if (under_test && tracer.output_path && ftrylockfile(stdout) == 0) {
    fflush_unlocked(stdout);
    funlockfile(stdout);
    tracer_mark_output(&tracer);
  }
  __builtin_unwind_init();
  if (stack_at_exit)
    check_at_end(&(struct ending){stack_at_exit, .is_by_exit = true, .is_final = true});
  else
    check_from_here(true, true);
  record_exit(status);
}

static main_function *programs_main;

const void *start_of_main(void) { return programs_main; }

static int run_main(int count, char **arguments, char **environment) {
  if (checker)
    checker->before_main();
  int status = programs_main(count, arguments, environment);
  /* libc's frames above this one will stay, but this one will not. */
  stack_at_exit = __builtin_dwarf_cfa();
  wipe_dead_frames();
  return status;
}

INTERPOSED int __libc_start_main(main_function *main, int count, char **arguments, void *init,
                                 void *fini, void *loader_fini, void *stack_end) {
  programs_main = main;
  return hidden()->__libc_start_main(run_main, count, arguments, init, fini, loader_fini,
                                     stack_end);
}

INTERPOSED void exit(int status) {
  __builtin_unwind_init();
  begin_exit();
  hidden()->exit(status);
  __builtin_unreachable();
}

static void leave_at_once(int status) {
  check_before_leaving(true);
  record_exit(status);
}

INTERPOSED void _exit(int status) {
  leave_at_once(status);
  hidden()->_exit(status);
  __builtin_unreachable();
}

INTERPOSED void _Exit(int status) { _exit(status); }

INTERPOSED void quick_exit(int status) {
  leave_at_once(status);
  hidden()->quick_exit(status);
  __builtin_unreachable();
}

INTERPOSED int isatty(int file) {
  if (file == STDOUT_FILENO || file == STDERR_FILENO)
    tracer_set_flags(probe_tracer(), PROCESS_ASKS_FOR_TERMINAL);
  return hidden()->isatty(file);
}

/* The start */

static bool is_meant(void) {
  const char *list = trial_setting(VARIABLE_PROGRAM);
  if (list)
    return lists_program(list, program_name()) || lists_program(list, interpreter_name());
  char path[PATH_MAX] = "";
  read_program_path(path, sizeof path);
  return !is_system_path(path);
}

void probe_start(char **arguments, char **environment, const struct checker *given_checker) {
  ASSERT(!tracer.process);
  hidden();
  under_test = is_meant();
  restart_if_needed(arguments, environment, given_checker);
  any_checker = given_checker;
  checker = under_test ? given_checker : NULL;
  tracer_start(&tracer,
               PROCESS_PROBED | (under_test ? PROCESS_UNDER_TEST : 0) |
                   (has_sanitizer() ? PROCESS_SANITIZED : 0) | (checker ? checker->flags : 0),
               checker);
  if (!tracer.is_replay || (checker && trial_setting(VARIABLE_LEAKS)))
    watch_signals(!tracer.is_replay);
  if (under_test)
    tracer_mark_output(&tracer);
  follow_forks();
  on_exit(finish, NULL);
}
