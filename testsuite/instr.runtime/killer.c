// usage: killer random|stepped ROUNDS
// Kills ./victim at seeded random moments, or at each of its first system calls in turn.
// Prints each fault in the run that it left, then how many rounds left no run, a run with no
// calls, and a run with calls.
#define _GNU_SOURCE 1
#include "victim.h"

#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_MICROSECONDS = 3000, NO_RUN = -1, UNREADABLE = -2, EXIT_NO_PTRACE = 77 };

static pid_t start_victim(int shared, int stepped) {
  pid_t victim = fork();
  if (victim != 0)
    return victim;
  dup2(shared, STDIN_FILENO);
  if (stepped && ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
    _exit(EXIT_NO_PTRACE);
  execl("./victim", "victim", NULL);
  _exit(1);
}

// Each call stops it twice.
static void run_system_calls(pid_t victim, long count) {
  int status;
  for (long stops = 2 * count; waitpid(victim, &status, 0) > 0 && WIFSTOPPED(status); stops--) {
    if (!stops)
      return;
    ptrace(PTRACE_SYSCALL, victim, NULL, NULL);
  }
  exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

// Of the run and `latest`, whichever exist must open.
static long ticks_reported(void) {
  glob_t found;
  if (glob("instr.out/*", 0, NULL, &found) != 0)
    return NO_RUN;
  setenv("RUN", found.gl_pathv[found.gl_pathc - 1], 1);
  globfree(&found);
  FILE *report = popen("exec instr report --format=folded \"$RUN\" 2>&1", "r");
  long ticks = 0;
  for (char line[100]; fgets(line, sizeof line, report);)
    if (strncmp(line, "tick ", strlen("tick ")) == 0)
      ticks = strtol(line + strlen("tick "), NULL, 10);
    else if (strstr(line, "instr:") && !strstr(line, "did not finish"))
      fputs(line, stderr);
  return pclose(report) == 0 ? ticks : UNREADABLE;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
  (void)status, (void)type, (void)place;
  return remove(path);
}

int main(int argc, char **argv) {
  int shared = memfd_create("calls", 0);
  if (argc != 3 || ftruncate(shared, sizeof(struct acknowledged)) != 0)
    return 2;
  struct acknowledged *calls = mmap(NULL, sizeof *calls, PROT_WRITE, MAP_SHARED, shared, 0);
  int stepped = strcmp(argv[1], "stepped") == 0;
  long outcomes[3] = {0};
  srand48(1);
  for (long round = 0; round < strtol(argv[2], NULL, 10); round++) {
    *calls = (struct acknowledged){{0}};
    pid_t victim = start_victim(shared, stepped);
    if (stepped)
      run_system_calls(victim, round);
    else
      usleep((useconds_t)(drand48() * LONGEST_MICROSECONDS));
    kill(victim, SIGKILL);
    waitpid(victim, NULL, 0);
    long seen = 0;
    for (int i = 0; i < VICTIM_THREADS; i++)
      seen += calls->by_thread[i];
    long ticks = ticks_reported();
    if (ticks == NO_RUN ? seen > 0 : ticks < seen || ticks > seen + VICTIM_THREADS)
      printf("round %ld: %ld calls reported, %ld acknowledged\n", round, ticks, seen);
    outcomes[ticks == NO_RUN ? 0 : ticks ? 2 : 1]++;
    nftw("instr.out", remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  }
  printf("%ld %ld %ld\n", outcomes[0], outcomes[1], outcomes[2]);
  return 0;
}
