#include "ccache.h"

#include "cli.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void print_identity(struct words parts) {
  for (size_t i = 0; i < parts.count; i++) {
    struct stat file = {0};
    stat(parts.items[i], &file);
    printf("%s %ld %ld.%09ld\n", parts.items[i], file.st_size, file.st_mtim.tv_sec,
           file.st_mtim.tv_nsec);
  }
}

static bool is_ccache(const char *file) { return file && has_prefix(basename(file), "ccache"); }

static long parent_of(long pid) {
  static const char label[] = "PPid:";
  FILE *status = fopen(format_text("/proc/%ld/status", pid), "re");
  if (!status)
    return 0;
  long parent = 0;
  for (char line[256]; !parent && fgets(line, sizeof line, status);)
    parent = has_prefix(line, label) ? strtol(line + strlen(label), NULL, 10) : 0;
  fclose(status);
  return parent;
}

/* A script or a CCACHE_PREFIX may stand between the two. */
bool is_behind_blind_ccache(void) {
  const char *check = getenv("CCACHE_COMPILERCHECK");
  if (check && strstr(check, IDENTITY_OPTION))
    return false;
  for (long pid = getppid(); pid > 0; pid = parent_of(pid))
    if (is_ccache(realpath(format_text("/proc/%ld/exe", pid), NULL)))
      return true;
  return false;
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
