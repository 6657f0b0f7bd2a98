#include "paths.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *current_folder(void) {
  static char *folder;
  folder = folder ? folder : getcwd(NULL, 0);
  return folder ? folder : "/";
}

bool is_below(const char *path, const char *folder) {
  return folder && (strcmp(folder, "/") == 0 || path_below(path, folder) != path);
}

/* The current folder may be the project's `build` or `build/debug`. A work tree further up more
   likely holds many projects, as the home folder and those above it do. */
const char *find_project(struct arena *arena) {
  char *home = getenv("HOME") ? realpath(getenv("HOME"), NULL) : NULL;
  const char *const candidates[] = {".", "..", "../..", "."};
  enum { LAST = sizeof candidates / sizeof *candidates - 1 };
  const char *project = NULL;
  for (size_t i = 0; i <= LAST && !project; i++) {
    bool is_top = i == LAST || access(ARENA_JOIN(arena, candidates[i], "/.git"), F_OK) == 0;
    char *top = is_top ? realpath(candidates[i], NULL) : NULL;
    if (top && !is_below(ARENA_JOIN(arena, home ? home : "", "/."), top))
      project = arena_string(arena, top);
    free(top);
  }
  free(home);
  return project;
}

bool file_matches(pattern_test *test, const struct pattern *pattern, const char *path,
                  const char *folder, const char *tail) {
  struct arena scratch = {0};
  struct file_spellings spellings = spell_file(path, folder, &scratch);
  bool matches = false;
  for (size_t i = 0; !matches && i < FILE_SPELLING_COUNT; i++)
    matches = test(pattern, spellings.paths[i]);
  for (const char *slash = tail; !matches && (slash = strchr(slash, '/'));)
    matches = test(pattern, ++slash);
  arena_free(&scratch);
  return matches;
}
