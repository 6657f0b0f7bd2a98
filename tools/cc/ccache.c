#include "ccache.h"

#include "base/cli.h"
#include "shared/base/ccache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void print_identity(struct words parts) {
  for (size_t i = 0; i < parts.count; i++) {
    struct stat file = {0};
    stat(parts.items[i], &file);
    printf("%s %ld %ld.%09ld\n", parts.items[i], file.st_size, file.st_mtim.tv_sec,
           file.st_mtim.tv_nsec);
  }
}

bool is_behind_blind_ccache(void) {
  const char *check = getenv("CCACHE_COMPILERCHECK");
  return !(check && strstr(check, IDENTITY_OPTION)) && is_behind_ccache();
}

const char *ccache_posing_as(const char *name) {
  const char *self = realpath("/proc/self/exe", NULL);
  char *folders = format_text("%s", getenv("PATH") ? getenv("PATH") : "");
  for (const char *folder; (folder = strsep(&folders, ":"));) {
    const char *file = realpath(format_text("%s/%s", *folder ? folder : ".", name), NULL);
    if (file && (!self || strcmp(file, self) != 0))
      return is_ccache(file) ? file : NULL;
  }
  return NULL;
}
