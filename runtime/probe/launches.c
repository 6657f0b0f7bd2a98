/* Records each program that a process runs, and how each child ends. From those the command can
   tell whether any process of a trial ran, or died, unseen. */
#include "probe/probe.h"

#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

static bool has_variable(char *const *environment, const char *name, const char *part) {
  for (; environment && *environment; environment++)
    if (strncmp(*environment, name, strlen(name)) == 0 && find_text(*environment, part))
      return true;
  return false;
}

struct launch {
  int folder; /* what a relative path starts from, or the file itself if the path is empty */
  const char *path;
  bool searches_path;
  char *const *environment;
  int32_t pid;
  struct launch_record *record;
};

void write_start_of_path(char start[PATH_MAX], int folder, const char *path) {
  char link[sizeof "/proc/self/fd/2147483647"];
  struct sink sink = sink_into(link, sizeof link);
  sink_text(&sink, folder == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/");
  if (folder != AT_FDCWD)
    sink_signed(&sink, folder);
  long length =
      *path == '/' ? 0 : SYSTEM(readlinkat, AT_FDCWD, sink_string(&sink), start, PATH_MAX - 2);
  if (length > 0 && *path)
    start[length++] = '/';
  start[length > 0 ? length : 0] = '\0';
}

static void record_launch(void *argument) {
  struct launch *launch = argument;
  struct tracer *tracer = probe_tracer();
  char path[PATH_MAX] = "";
  if (!launch->searches_path || strchr(launch->path, '/'))
    write_start_of_path(path, launch->folder, launch->path);
  struct sink sink = sink_into(path + strlen(path), sizeof path - strlen(path));
  sink_text(&sink, launch->path);
  sink_string(&sink);
  struct launch_record *record = journal_reserve(tracer, sizeof *record + strlen(path) + 1);
  if (!(launch->record = record))
    return;
  record->pid = launch->pid;
  record->launcher = id_of(tracer, tracer->process);
  record->keeps_variables = has_variable(launch->environment, "LD_PRELOAD=", "/libinstr-") &&
                            has_variable(launch->environment, "INSTR_TRACE=", tracer->folder);
  record->is_from_thread = thread_pointer() != tracer->main_thread;
  memcpy(record->path, path, strlen(path));
  journal_commit(record, JOURNAL_LAUNCH);
}

static struct launch_record *begin_launch(struct launch launch) {
  struct tracer *tracer = probe_tracer();
  if (tracer->journal && !tracer->is_replay && launch.path)
    tracer_run_apart(tracer, record_launch, &launch);
  return launch.record;
}

static struct launch_record *begin_exec(int folder, const char *path, bool searches_path,
                                        char *const *environment) {
  check_before_leaving(false);
  return begin_launch(
      (struct launch){folder, path, searches_path, environment, (int32_t)SYSTEM(getpid), NULL});
}

static int end_launch(struct launch_record *record, int error) {
  if (record && error)
    record->has_failed = true;
  return error;
}

/* The process goes on, so the leak check that came before the exec was not its last word. */
static int fail_exec(struct launch_record *record, int result) {
  struct tracer *tracer = probe_tracer();
  if (tracer_is_own(tracer))
    tracer->process->flags &= ~(uint32_t)PROCESS_LEAKS_CHECKED;
  return end_launch(record, result);
}

INTERPOSED int execve(const char *path, char *const *arguments, char *const *environment) {
  struct launch_record *record = begin_exec(AT_FDCWD, path, false, environment);
  return fail_exec(record, hidden()->execve(path, arguments, environment));
}

INTERPOSED int execvpe(const char *file, char *const *arguments, char *const *environment) {
  struct launch_record *record = begin_exec(AT_FDCWD, file, true, environment);
  return fail_exec(record, hidden()->execvpe(file, arguments, environment));
}

INTERPOSED int fexecve(int file, char *const *arguments, char *const *environment) {
  struct launch_record *record = begin_exec(file, "", false, environment);
  return fail_exec(record, hidden()->fexecve(file, arguments, environment));
}

INTERPOSED int execveat(int folder, const char *path, char *const *arguments,
                        char *const *environment, int flags) {
  struct launch_record *record = begin_exec(folder, path, false, environment);
  return fail_exec(record, hidden()->execveat(folder, path, arguments, environment, flags));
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

#define SPAWN(name, searches_path)                                                                 \
  INTERPOSED int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *files,       \
                      const posix_spawnattr_t *attributes, char *const *arguments,                 \
                      char *const *environment) {                                                  \
    struct launch_record *record =                                                                 \
        begin_launch((struct launch){AT_FDCWD, path, searches_path, environment, 0, NULL});        \
    pid_t own = 0;                                                                                 \
    pid = pid ? pid : &own;                                                                        \
    int error = hidden()->name(pid, path, files, attributes, arguments, environment);              \
    if (record && !error)                                                                          \
      record->pid = *pid;                                                                          \
    return end_launch(record, error);                                                              \
  }
SPAWN(posix_spawn, false)
SPAWN(posix_spawnp, true)

static struct launch_record *begin_shell(void) {
  return begin_launch((struct launch){AT_FDCWD, "/bin/sh", false, environ, 0, NULL});
}

INTERPOSED int system(const char *command) {
  struct launch_record *record = begin_shell();
  int status = hidden()->system(command);
  end_launch(record, status == -1 || !command);
  return status;
}

INTERPOSED FILE *popen(const char *command, const char *mode) {
  struct launch_record *record = begin_shell();
  FILE *stream = hidden()->popen(command, mode);
  end_launch(record, !stream);
  note_pipe(stream, __builtin_return_address(0));
  return stream;
}

static void record_reaped(pid_t pid, int signal_number) {
  struct reaped_record *record = journal_reserve(probe_tracer(), sizeof *record);
  if (!record)
    return;
  record->pid = pid;
  record->signal = signal_number;
  journal_commit(record, JOURNAL_REAPED);
}

INTERPOSED pid_t wait4(pid_t which, int *status, int options, struct rusage *usage) {
  int own = 0;
  status = status ? status : &own;
  pid_t pid = hidden()->wait4(which, status, options, usage);
  if (pid > 0 && (WIFEXITED(*status) || WIFSIGNALED(*status)))
    record_reaped(pid, WIFSIGNALED(*status) ? WTERMSIG(*status) : 0);
  return pid;
}

INTERPOSED pid_t wait3(int *status, int options, struct rusage *usage) {
  return wait4(-1, status, options, usage);
}

INTERPOSED pid_t waitpid(pid_t which, int *status, int options) {
  return wait4(which, status, options, NULL);
}

INTERPOSED pid_t wait(int *status) { return wait4(-1, status, 0, NULL); }

INTERPOSED int waitid(idtype_t type, id_t which, siginfo_t *child, int options) {
  int result = hidden()->waitid(type, which, child, options);
  int how = result == 0 && child && child->si_pid ? child->si_code : 0;
  if (how == CLD_EXITED || how == CLD_KILLED || how == CLD_DUMPED)
    record_reaped(child->si_pid, how == CLD_EXITED ? 0 : child->si_status);
  return result;
}
