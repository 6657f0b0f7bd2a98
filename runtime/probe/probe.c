/* Follows a process from its start to its end, and notes the programs that it runs. */
#include "probe/probe.h"

#include "os/environment.h"
#include "os/system.h"
#include "shared/spec/system_paths.h"

#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct tracer tracer;
static bool under_test;

static bool is_named(const char *programs) {
  struct span list = span_of(programs);
  for (struct span item; span_next_item(&list, &item);)
    if (span_is(item, program_name()) || span_is(item, interpreter_name()))
      return true;
  return false;
}

static bool is_under_test(void) {
  const char *programs = setting("INSTR_PROGRAM");
  if (programs && (heap_start || is_named(programs)))
    return is_named(programs);
  char path[64] = "";
  SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
  return !is_system_path(path);
}

static void before_fork(void) { tracer_before_fork(&tracer); }

static void start_child(void) {
  tracer_start_child(&tracer);
  if (under_test)
    tracer_mark_output(&tracer);
}

static _Noreturn void refuse(const char *message) {
  SYSTEM(write, STDERR_FILENO, message, strlen(message));
  _exit(2);
}

__attribute__((constructor)) static void start(int count, char **arguments, char **environment) {
  (void)count;
  under_test = is_under_test();
  start_leak_checker(under_test, arguments, environment);
  bool numbers_hits = heap_start && under_test;
  if (numbers_hits && !heap_start())
    refuse(
        "instr: bad INSTR_HEAP; write the allocations to fail as N, FIRST-LAST, FIRST- or none\n");
  if (!tracer_start(&tracer, TRACE_PROBED | (numbers_hits ? TRACE_NUMBERS_HITS : 0) |
                                 (has_sanitizer() ? TRACE_SANITIZED : 0)))
    refuse("instr: bad INSTR_PROCESS; copy the whole line that sweep or bisect printed\n");
  if (*tracer.folder)
    watch_fatal_signals();
  if (under_test)
    tracer_mark_output(&tracer);
  pthread_atfork(before_fork, NULL, start_child);
}

/* LeakSanitizer's turn comes about now, and it may end the process before stdio is flushed. */
__attribute__((destructor)) static void finish(void) {
  tracer_set_flags(&tracer, TRACE_ENDED | (has_leak_checker() ? TRACE_LEAKS_CHECKED : 0));
  if (!under_test || !*tracer.folder)
    return;
  if (ftrylockfile(stdout) == 0) {
    fflush_unlocked(stdout);
    funlockfile(stdout);
  }
  tracer_mark_output(&tracer);
}

typedef int main_function(int, char **, char **);
static main_function *programs_main;

static int run_main(int count, char **arguments, char **environment) {
  if (heap_start && under_test && !heap_is_replaced())
    tracer_set_flags(&tracer, TRACE_OWN_ALLOCATOR);
  int status = programs_main(count, arguments, environment);
  wipe_dead_frames();
  return status;
}

INTERPOSED int __libc_start_main(main_function *main, int count, char **arguments, void *init,
                                 void *fini, void *loader_fini, void *stack_end) {
  programs_main = main;
  return NEXT(__libc_start_main)(run_main, count, arguments, init, fini, loader_fini, stack_end);
}

INTERPOSED void exit(int status) {
  __typeof__(exit) *next = NEXT(exit);
  wipe_dead_frames();
  next(status);
  __builtin_unreachable();
}

INTERPOSED void _exit(int status) {
  tracer_set_flags(&tracer, TRACE_ENDED);
  NEXT(_exit)(status);
  __builtin_unreachable();
}

INTERPOSED void _Exit(int status) { _exit(status); }

INTERPOSED void quick_exit(int status) {
  tracer_set_flags(&tracer, TRACE_ENDED);
  NEXT(quick_exit)(status);
  __builtin_unreachable();
}

static bool has_variable(char *const *environment, const char *name, const char *part) {
  for (; environment && *environment; environment++)
    if (strncmp(*environment, name, strlen(name)) == 0)
      for (const char *at = *environment; *at; at++)
        if (strncmp(at, part, strlen(part)) == 0)
          return true;
  return false;
}

/* So that a sweep can name the programs that this library never got into. */
static void note_launch(const char *path, char *const *environment) {
  if (!tracer.process || is_system_path(path))
    return;
  char whole[sizeof((struct trace_note){0}).text] = "";
  if (*path != '/' && strchr(path, '/') && SYSTEM(getcwd, whole, sizeof whole - 1) > 0)
    whole[strlen(whole)] = '/';
  if (strlen(whole) + strlen(path) < sizeof whole)
    memcpy(whole + strlen(whole), path, strlen(path));
  bool follows = has_variable(environment, "LD_PRELOAD=", "/libinstr-") &&
                 has_variable(environment, "INSTR_TRACE=", tracer.folder);
  tracer_note(&tracer, NOTE_LAUNCH, !follows, whole, (struct first_frame){0});
}

INTERPOSED int execve(const char *path, char *const *arguments, char *const *environment) {
  note_launch(path, environment);
  return NEXT(execve)(path, arguments, environment);
}

INTERPOSED int execvpe(const char *file, char *const *arguments, char *const *environment) {
  note_launch(file, environment);
  return NEXT(execvpe)(file, arguments, environment);
}

INTERPOSED int execv(const char *path, char *const *arguments) {
  return execve(path, arguments, environ);
}

INTERPOSED int execvp(const char *file, char *const *arguments) {
  return execvpe(file, arguments, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list *rest,
                     bool has_environment) {
  va_list counted;
  va_copy(counted, *rest);
  size_t count = 1;
  for (const char *word = first; word; word = va_arg(counted, const char *))
    count++;
  va_end(counted);
  const char *arguments[count];
  for (size_t i = 0; i < count; i++)
    arguments[i] = i ? va_arg(*rest, const char *) : first;
  return exec(path, (char **)arguments, has_environment ? va_arg(*rest, char **) : environ);
}

#define EXEC_LIST(name, exec, has_environment)                                                     \
  INTERPOSED int name(const char *path, const char *first, ...) {                                  \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    int result = exec_list(exec, path, first, &rest, has_environment);                             \
    va_end(rest);                                                                                  \
    return result;                                                                                 \
  }
EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)

#define SPAWN(name)                                                                                \
  INTERPOSED int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *files,       \
                      const posix_spawnattr_t *attributes, char *const *arguments,                 \
                      char *const *environment) {                                                  \
    note_launch(path, environment);                                                                \
    return NEXT(name)(pid, path, files, attributes, arguments, environment);                       \
  }
SPAWN(posix_spawn)
SPAWN(posix_spawnp)
