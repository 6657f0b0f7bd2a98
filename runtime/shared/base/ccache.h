/* Finds ccache among the programs that started this one. For the plugin and the command. */
#ifndef INSTR_BASE_CCACHE_H
#define INSTR_BASE_CCACHE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline bool is_ccache(const char *path) {
  const char *slash = strrchr(path, '/');
  return strncmp(slash ? slash + 1 : path, "ccache", strlen("ccache")) == 0;
}

static inline long parent_process_of(long pid) {
  static const char label[] = "PPid:";
  char text[256];
  snprintf(text, sizeof text, "/proc/%ld/status", pid);
  FILE *status = fopen(text, "re");
  if (!status)
    return 0;
  long parent = 0;
  while (!parent && fgets(text, sizeof text, status))
    parent = strncmp(text, label, strlen(label)) == 0 ? strtol(text + strlen(label), NULL, 10) : 0;
  fclose(status);
  return parent;
}

/* The driver, a script or a CCACHE_PREFIX may stand between the two. */
static inline bool is_behind_ccache(void) {
  for (long pid = getppid(); pid > 0; pid = parent_process_of(pid)) {
    char link[64];
    char program[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%ld/exe", pid);
    if (realpath(link, program) && is_ccache(program))
      return true;
  }
  return false;
}

#endif
