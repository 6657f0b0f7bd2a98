#include "run.h"

#include "base/files.h"
#include "base/keyed.h"
#include "base/words.h"
#include "load/load.h"
#include "shared/rows/compact.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* One look through the folder. */
struct pass {
  DIR *folder;
  bool is_last;
  pid_t command; /* these two are known in the last */
  int status;
  char *mapped; /* the lines of all processes' maps that have a file of the folder */
};

/* Returns how many processes have such a line. */
static size_t find_mapped_files(struct pass *pass, const char *folder) {
  char *real_folder = realpath(folder, NULL);
  char *start = format_text(" %s/", real_folder ? real_folder : folder);
  struct text lines;
  FILE *stream = text_open(&lines);
  size_t count = 0;
  glob_t processes;
  glob("/proc/[0-9]*/maps", GLOB_NOSORT, NULL, &processes);
  for (size_t i = 0; i < processes.gl_pathc; i++) {
    struct span maps = read_file(processes.gl_pathv[i]);
    const char *path = maps.begin ? strstr(maps.begin, start) : NULL;
    count += path != NULL;
    for (; path; path = strstr(path + 1, start))
      fwrite(path, 1, strcspn(path, "\n"), stream);
    free((char *)maps.begin);
  }
  globfree(&processes);
  pass->mapped = text_close(&lines);
  free(start);
  free(real_folder);
  return count;
}

static void replace_by_compact(int folder, const char *name, const void *bytes, size_t size) {
  struct arena arena = {0};
  struct chunk_list list;
  struct compact_file compact = {.alignment = PROFILE_ALIGNMENT};
  const char *draft = arena_format(&arena, "%s.%d.part", name, (int)getpid());
  int file = !profile_list_chunks(&list, bytes, size, &arena) &&
                     profile_compact(&compact, bytes, list.chunks, list.count, &arena)
                 ? openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                 : -1;
  if (file >= 0) {
    bool is_whole = write(file, compact.bytes, compact.size) == (ssize_t)compact.size;
    if (close(file) == 0 && is_whole &&
        renameat2(folder, draft, folder, name, RENAME_EXCHANGE) != 0 && errno != ENOENT)
      renameat(folder, draft, folder, name);
    unlinkat(folder, draft, 0);
  }
  arena_free(&arena);
}

/* Only its own host can tell that a process has gone, so that is written down for readers
   elsewhere. And the command itself may have left by an _exit or an exec in code without instr. */
static void record_end(const struct pass *pass, struct profile_header *header) {
  if ((pid_t)header->pid == pass->command && WIFEXITED(pass->status)) {
    header->exit_status = WEXITSTATUS(pass->status);
    header->ending = ENDED_BY_EXIT_CALL;
  } else {
    header->flags |= PROFILE_GONE;
  }
}

static void change_file(const struct pass *pass, const char *name, int file, size_t size) {
  struct profile_header *header = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (header == MAP_FAILED)
    return;
  if (!has_recorded_end(header))
    record_end(pass, header);
  /* A child of another user may be adding to a lent file, and its maps cannot be seen. */
  if (!(header->flags & (PROFILE_LENT | PROFILE_INCOMPLETE)))
    replace_by_compact(dirfd(pass->folder), name, header, size);
  munmap(header, size);
}

/* Returns whether the file needs no second look. */
static bool tidy_file(const struct pass *pass, const char *name, int file) {
  struct profile_header header;
  struct stat status;
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink != 1 ||
      read(file, &header, sizeof header) != sizeof header || header.version != PROFILE_VERSION ||
      header.checksum != header_checksum(&header))
    return true;
  bool is_small = header.reserved_size <= SMALLEST_COMPACT_PAGES * PROFILE_ALIGNMENT;
  if ((is_small && has_recorded_end(&header)) || !is_pid_meaningful(&header))
    return true;
  /* The parent that has just reaped a forked child may be about to write how it ended. */
  bool may_get_ending = !has_recorded_end(&header) && header.origin == STARTED_BY_FORK;
  if ((may_get_ending && !pass->is_last) || kill((pid_t)header.pid, 0) == 0 || errno != ESRCH ||
      strstr(pass->mapped, name))
    return false;
  change_file(pass, name, file, (size_t)status.st_size);
  return true;
}

/* The names are listed before the maps are read. A child that shares a listed file then shows in
   those, or else its parent does. */
static size_t tidy(struct tidying *tidying, struct pass *pass) {
  if (!(pass->folder = opendir(tidying->folder)))
    return 0;
  struct arena arena = {0};
  struct words names = {0};
  for (const struct dirent *entry; (entry = readdir(pass->folder));)
    if (is_live_data_name(entry->d_name) &&
        !keyed_find(&tidying->settled, hash_string(0, entry->d_name)))
      words_add(&names, arena_string(&arena, entry->d_name));
  size_t running = names.count || pass->is_last ? find_mapped_files(pass, tidying->folder) : 0;
  for (size_t i = 0; i < names.count; i++) {
    int file =
        openat(dirfd(pass->folder), names.items[i], O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || tidy_file(pass, names.items[i], file))
      keyed_add(&tidying->settled, hash_string(0, names.items[i]), &tidying->arena);
    if (file >= 0)
      close(file);
  }
  closedir(pass->folder);
  free(pass->mapped);
  free(names.items);
  arena_free(&arena);
  return running;
}

void tidy_some(struct tidying *tidying) { tidy(tidying, &(struct pass){0}); }

size_t tidy_all(struct tidying *tidying, pid_t command, int status) {
  return tidy(tidying, &(struct pass){.is_last = true, .command = command, .status = status});
}
