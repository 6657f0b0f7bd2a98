#include "files.h"

#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct span read_all(int file, size_t most) {
  struct text text;
  FILE *copy = text_open(&text);
  static char buffer[1 << 16];
  ssize_t size = 0;
  while ((size_t)ftell(copy) < most && (size = read(file, buffer, sizeof buffer)) > 0)
    fwrite(buffer, 1, (size_t)size, copy);
  int error = errno;
  char *bytes = text_close(&text);
  if (size >= 0)
    return (struct span){bytes, bytes + text.size};
  free(bytes);
  errno = error;
  return (struct span){0};
}

struct span read_file_start(const char *path, size_t most) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return (struct span){0};
  struct span bytes = read_all(file, most);
  close(file);
  return bytes;
}

bool contains(struct span bytes, const char *text) {
  return bytes.begin && memmem(bytes.begin, span_length(bytes), text, strlen(text));
}

void write_file(const char *path, struct span bytes, int more_flags) {
  bool is_stdout = strcmp(path, "-") == 0;
  int file = is_stdout ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CREAT | more_flags, 0666);
  for (ssize_t size = 0; file >= 0 && size >= 0 && bytes.begin < bytes.end;)
    if ((size = write(file, bytes.begin, span_length(bytes))) > 0)
      bytes.begin += size;
  if (file < 0 || bytes.begin < bytes.end || close(file) != 0)
    die("cannot write %s: %s", path, strerror(errno));
}

const char *folder_for_temporaries(void) {
  const char *chosen = getenv("TMPDIR");
  return chosen && *chosen ? chosen : "/tmp";
}

char *make_folder_in(const char *parent, const char *prefix) {
  char *path = format_text("%s/%sXXXXXX", parent, prefix);
  char *folder = mkdtemp(path) ? realpath(path, NULL) : NULL;
  free(path);
  return folder;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  remove(path);
  return 0;
}

void remove_tree(const char *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

char *parent_of(const char *path) {
  char *copy = format_text("%s", path);
  char *parent = format_text("%s", dirname(copy));
  free(copy);
  return parent;
}

char *real_folder_of(const char *path) {
  char *file = realpath(path, NULL);
  if (!file)
    die("cannot find %s: %s", path, strerror(errno));
  *strrchr(file, '/') = '\0';
  return file;
}

/* An installed copy has a folder like the checkout, so either may be moved. */
char *own_file(const char *name) {
  char *folder = real_folder_of("/proc/self/exe");
  char *path = format_text("%s/%s", folder, name);
  free(folder);
  if (access(path, F_OK) != 0)
    die("cannot use %s: %s; link to this program instead of copying it", path, strerror(errno));
  return path;
}

bool is_disk_full(const char *folder, size_t spare) {
  struct statvfs disk;
  return statvfs(folder, &disk) == 0 &&
         ((disk.f_blocks && (geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize <= spare) ||
          (disk.f_files && !disk.f_ffree));
}
