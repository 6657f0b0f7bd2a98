#include "spawn.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t spawn_program(const struct spawn *spawn) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
    if (spawn->files[file])
      posix_spawn_file_actions_adddup2(&files, spawn->files[file], file);
  if (spawn->folder)
    posix_spawn_file_actions_addchdir_np(&files, spawn->folder);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK |
                                            (spawn->has_own_group ? POSIX_SPAWN_SETPGROUP : 0));
  posix_spawnattr_setsigmask(&attributes, spawn->blocked_signals ? spawn->blocked_signals : &none);
  char **command = (char **)spawn->command.items;
  char **environment = spawn->environment.items ? (char **)spawn->environment.items : environ;
  pid_t child;
  int error = posix_spawnp(&child, command[0], &files, &attributes, command, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  return error ? -1 : child;
}

int spawn_and_wait(const struct spawn *spawn) {
  pid_t child = spawn_program(spawn);
  int status;
  return child < 0 || waitpid(child, &status, 0) < 0 ? -1 : status;
}
