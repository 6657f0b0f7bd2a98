/* Which files come with the system, and so are not what the user is testing. */
#ifndef INSTR_SPEC_SYSTEM_PATHS_H
#define INSTR_SPEC_SYSTEM_PATHS_H

#include <stdbool.h>
#include <string.h>

static inline bool is_system_path(const char *path) {
  static const char folders[][16] = {"/bin/",         "/sbin/",         "/lib/",     "/lib64/",
                                     "/usr/bin/",     "/usr/sbin/",     "/usr/lib/", "/usr/lib64/",
                                     "/usr/libexec/", "/usr/local/bin/"};
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
    if (strncmp(path, folders[i], strlen(folders[i])) == 0)
      return true;
  return false;
}

#endif
