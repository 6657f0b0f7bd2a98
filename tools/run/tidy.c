#include "run.h"

#include "base/files.h"
#include "base/keyed.h"
#include "base/words.h"
#include "load/load.h"
#include "shared/rows/compact.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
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
  const char *path;
  DIR *folder;
  bool is_last;
  char *mapped; /* the lines of all processes' maps that have a file of the folder */
};

static char *find_mapped_files(const char *folder) {
  char *real_folder = realpath(folder, NULL);
  char *start = format_text(" %s/", real_folder ? real_folder : folder);
  struct text lines;
  FILE *stream = text_open(&lines);
  glob_t processes;
  glob("/proc/[0-9]*/maps", GLOB_NOSORT, NULL, &processes);
  for (size_t i = 0; i < processes.gl_pathc; i++) {
    struct span maps = read_file(processes.gl_pathv[i]);
    const char *path = maps.begin ? strstr(maps.begin, start) : NULL;
    for (; path; path = strstr(path + 1, start))
      fwrite(path, 1, strcspn(path, "\n"), stream);
    free((char *)maps.begin);
  }
  globfree(&processes);
  free(start);
  free(real_folder);
  return text_close(&lines);
}

/* Most files are compact already, so most passes never read the maps. */
static bool is_mapped(struct pass *pass, const char *name) {
  pass->mapped = pass->mapped ? pass->mapped : find_mapped_files(pass->path);
  return strstr(pass->mapped, name);
}

static void replace_by_compact(int folder, const char *name, const void *bytes, size_t size) {
  struct arena arena = {0};
  struct chunk_list list;
  struct compact_file compact = {.alignment = PROFILE_ALIGNMENT};
  char *draft = draft_of(name);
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
  free(draft);
  arena_free(&arena);
}

static void change_file(const struct pass *pass, const char *name, int file, size_t size) {
  struct profile_header *header = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (header == MAP_FAILED)
    return;
  /* Only its own host can tell that a process has gone, so that is written down for readers
     elsewhere. */
  if (!has_recorded_end(header))
    header->flags |= PROFILE_GONE;
  /* A child of another user may be adding to a lent file, and its maps cannot be seen. */
  if (!(header->flags & (PROFILE_LENT | PROFILE_INCOMPLETE)))
    replace_by_compact(dirfd(pass->folder), name, header, size);
  munmap(header, size);
}

/* Returns -1 unless it is a live data file that we may change, of a process of this host. */
static int open_to_change(int folder, const char *name, struct profile_header *header,
                          size_t *size) {
  int file = openat(folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  struct stat status;
  if (file < 0)
    return -1;
  if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
      read(file, header, sizeof *header) == sizeof *header && is_current_header(header) &&
      is_pid_meaningful(header)) {
    *size = (size_t)status.st_size;
    return file;
  }
  close(file);
  return -1;
}

/* Returns whether the file needs no second look. */
static bool tidy_file(struct pass *pass, const char *name) {
  struct profile_header header;
  size_t size;
  int file = open_to_change(dirfd(pass->folder), name, &header, &size);
  if (file < 0)
    return true;
  bool is_small = header.reserved_size <= SMALLEST_COMPACT_PAGES * PROFILE_ALIGNMENT;
  bool is_tidy = is_small && has_recorded_end(&header);
  /* The parent that has just reaped a forked child may be about to write how it ended. */
  bool may_get_ending = !has_recorded_end(&header) && header.origin == STARTED_BY_FORK;
  bool is_ready = !is_tidy && (!may_get_ending || pass->is_last) &&
                  kill((pid_t)header.pid, 0) != 0 && errno == ESRCH && !is_mapped(pass, name);
  if (is_ready)
    change_file(pass, name, file, size);
  close(file);
  return is_tidy || is_ready;
}

/* The names are listed before the maps are read. A child that shares a listed file then shows in
   those, or else its parent does. */
void tidy(struct tidying *tidying, bool is_last) {
  struct pass pass = {tidying->folder, opendir(tidying->folder), is_last, NULL};
  if (!pass.folder)
    return;
  struct arena arena = {0};
  struct words names = {0};
  for (const struct dirent *entry; (entry = readdir(pass.folder));)
    if (is_live_data_name(entry->d_name) &&
        !keyed_find(&tidying->settled, hash_string(0, entry->d_name)))
      words_add(&names, arena_string(&arena, entry->d_name));
  for (size_t i = 0; i < names.count; i++)
    if (tidy_file(&pass, names.items[i]))
      keyed_add(&tidying->settled, hash_string(0, names.items[i]), &tidying->arena);
  closedir(pass.folder);
  free(pass.mapped);
  free(names.items);
  arena_free(&arena);
}

/* The command may have left by _exit in code without instr, or have crashed after its last
   instrumented code had finished. Returns whether the header has changed. */
static bool take_wait_status(struct profile_header *header, int status) {
  if (header->ending != END_UNSEEN || (header->flags & PROFILE_FINISHED && WIFEXITED(status)))
    return false;
  header->flags &= ~(uint64_t)PROFILE_FINISHED;
  header->ending = WIFEXITED(status) ? ENDED_BY_EXIT_CALL : ENDED_BY_SIGNAL;
  header->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  return true;
}

/* In a container, a process of an earlier run may have had the same pid. */
void record_end_of_command(const char *path, const struct command *command) {
  DIR *folder = opendir(path);
  char *pattern = format_text("*-%d-*" PROFILE_SUFFIX, (int)command->pid);
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    struct profile_header header;
    size_t size;
    int file = fnmatch(pattern, entry->d_name, 0) == 0
                   ? open_to_change(dirfd(folder), entry->d_name, &header, &size)
                   : -1;
    if (file < 0)
      continue;
    if ((pid_t)header.pid == command->pid && header.started >= command->started &&
        take_wait_status(&header, command->status) &&
        pwrite(file, &header, sizeof header, 0) != sizeof header)
      complain("cannot record in %s how the command ended: %s", entry->d_name, strerror(errno));
    close(file);
  }
  if (folder)
    closedir(folder);
  free(pattern);
}
