/* A failed call may make a program destroy a file that it needs, as `sort -o f f` does, and no
   later run could make that file again. So the sweep keeps a copy of each file that the command
   reads, and puts it back after a trial has written to it. */
#include "sweep.h"

#include "base/files.h"
#include "base/keyed.h"
#include "base/paths.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROOM_FOR_UPDATED = 1 << 30, ROOM_FOR_INPUTS = 256 << 20 };

struct kept_file {
  uint64_t key;
  const char *path;
  struct span bytes; /* NULL while there is no copy */
  struct stat status;
  int64_t modified;          /* when the last run that wrote to it had ended */
  bool is_needed;            /* by the latest clean run, or else by the first to come */
  bool is_updated;           /* by the clean runs too */
  bool is_scripts_counter;   /* only the system's programs update it, and differently each time */
  bool is_named;             /* by an argument of a program whose uses are not seen */
  const char *link, *target; /* a symbolic link through which it is reached, or NULL */
};

static bool is_unchanged(const struct stat *then, const struct stat *now) {
  return then->st_ino == now->st_ino && then->st_size == now->st_size &&
         nanoseconds_of(then->st_mtim) == nanoseconds_of(now->st_mtim);
}

static bool are_equal(struct span a, struct span b) {
  return a.begin && b.begin && spans_are_equal(a, b);
}

/* Keeping */

/* Any other file may be one that the user's other programs are changing meanwhile. */
static bool is_the_commands(const struct file_use *use) {
  bool is = is_below(plain_path(use), current_folder());
  for (size_t i = 1; i < use->process->command.count; i++)
    is |= strcmp(basename(use->process->command.items[i]), basename(use->path)) == 0;
  return is;
}

static struct kept_file *list_file(struct sweep *sweep, const struct file_use *use) {
  const char *path = plain_path(use);
  struct kept_file *file =
      keyed_row(&sweep->kept_files, hash_string(0, path), sizeof *file, &sweep->arena);
  char target[PATH_MAX] = "";
  if (!file->link && readlink(use->path, target, sizeof target - 1) > 0) {
    file->link = arena_string(&sweep->arena, use->path);
    file->target = arena_string(&sweep->arena, target);
  }
  file->path = path;
  file->is_needed = true;
  return file;
}

static void list_arguments(struct sweep *sweep, const char *folder, struct words command,
                           bool is_unseen) {
  for (size_t i = 1; i < command.count; i++) {
    const char *word = command.items[i];
    char *path = format_text("%s/%s", *word == '/' ? "" : folder, word);
    if (access(path, W_OK) == 0)
      list_file(sweep, &(struct file_use){.path = path + (*word == '/')})->is_named |= is_unseen;
    free(path);
  }
}

static void list_used_files(struct sweep *sweep, const struct trace *trace) {
  struct arena scratch = {0};
  struct table files = footprint_of(trace, &scratch);
  for (const struct file_use *use = trace->uses; use < trace->uses + trace->use_count; use++) {
    const struct used_file *used =
        *use->path == '/' ? footprint_find(&files, plain_path(use)) : NULL;
    if (!used || !depends_on(used) || used->size <= 0 || !is_the_commands(use))
      continue;
    struct kept_file *file = list_file(sweep, use);
    bool writes = use->flags & USE_WRITES;
    file->is_scripts_counter = writes ? (file->is_scripts_counter || !file->is_updated) &&
                                            !(use->process->flags & PROCESS_UNDER_TEST)
                                      : file->is_scripts_counter;
    file->is_updated |= writes;
  }
  for (size_t i = 0; i < trace->count; i++)
    if (!(trace->processes[i]->flags & PROCESS_PROBED))
      list_arguments(sweep, folder_of(trace->processes[i]), trace->processes[i]->command, true);
  arena_free(&scratch);
}

static void copy(const struct sweep *sweep, struct kept_file *file, int64_t rooms[2]) {
  struct stat status = {0};
  bool is_there = file->is_needed && stat(file->path, &status) == 0 && S_ISREG(status.st_mode);
  bool fits = is_there && status.st_size <= rooms[file->is_updated];
  if (is_there && !fits && file->is_updated && !sweep->reset)
    die("the command updates %s, which a failed call could destroy, and there is more than 1 GiB "
        "of such files to keep; work on a copy, and put it back with --reset=COMMAND",
        describe_file(file->path));
  rooms[file->is_updated] -= fits ? status.st_size : 0;
  if (fits && file->bytes.begin && !file->is_updated && is_unchanged(&file->status, &status))
    return;
  struct span bytes = fits ? read_file(file->path) : (struct span){0};
  file->is_scripts_counter &= !are_equal(bytes, file->bytes);
  free((char *)file->bytes.begin);
  file->bytes = bytes;
  file->status = status;
  file->modified = nanoseconds_of(status.st_mtim);
}

void keep_files(struct sweep *sweep, const struct trace *trace) {
  for (size_t i = 0; i < sweep->kept_files.count; i++)
    ((struct kept_file *)sweep->kept_files.rows[i])->is_needed = false;
  if (trace)
    list_used_files(sweep, trace);
  else
    list_arguments(sweep, current_folder(), sweep->experiment.settings.command, false);
  int64_t rooms[] = {ROOM_FOR_INPUTS, ROOM_FOR_UPDATED};
  for (size_t i = 0; i < sweep->kept_files.count; i++)
    copy(sweep, sweep->kept_files.rows[i], rooms);
}

bool is_always_restored(const struct sweep *sweep, const struct used_file *used) {
  const struct kept_file *file = keyed_find(&sweep->kept_files, used->key);
  return file && file->bytes.begin && !file->is_scripts_counter;
}

/* Putting back */

static void make_folders_of(const char *path) {
  char *folder = format_text("%s", path);
  for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(folder, 0777);
  }
  free(folder);
}

static void write_back(const struct kept_file *file) {
  const struct stat *status = &file->status;
  make_folders_of(file->path);
  chmod(file->path, S_IWUSR);
  write_file(file->path, file->bytes, O_TRUNC);
  /* Only root can give a file to another user, and then this is needed. */
  if (geteuid() == 0 && chown(file->path, status->st_uid, status->st_gid) != 0)
    complain("cannot give %s back to its owner", file->path);
  chmod(file->path, status->st_mode & ALLPERMS);
  utimensat(AT_FDCWD, file->path, (struct timespec[]){status->st_atim, status->st_mtim}, 0);
}

static void restore(struct sweep *sweep, struct kept_file *file) {
  if (!file->bytes.begin)
    return;
  struct span now = read_file_start(file->path, span_length(file->bytes) + 1);
  bool has_shrunk = span_length(now) < span_length(file->bytes);
  if (has_shrunk || (!file->is_scripts_counter && !are_equal(now, file->bytes))) {
    write_back(file);
    if (has_shrunk || !file->is_updated)
      warn(sweep, ARENA_JOIN(&sweep->arena, "some runs damaged ", describe_file(file->path),
                             ", and the sweep put it back; a replay does not, so copy it first"));
  }
  free((char *)now.begin);
  struct stat status = {0};
  stat(file->path, &status);
  file->modified = nanoseconds_of(status.st_mtim);
  char first;
  if (file->link && readlink(file->link, &first, 1) < 0 && !file->is_updated) {
    unlink(file->link);
    if (symlink(file->target, file->link) != 0)
      complain("cannot put back the link %s", file->link);
  }
}

/* Someone has changed the file between two runs, as --reset or the user's editor may. The copy is
   then older than that work, and must not replace it. */
static void give_up(struct sweep *sweep, struct kept_file *file) {
  free((char *)file->bytes.begin);
  file->bytes = (struct span){0};
  if (!sweep->reset)
    warn(sweep, ARENA_JOIN(&sweep->arena, describe_file(file->path),
                           " was changed from outside the sweep, which no longer puts it back"));
}

void restore_files(struct sweep *sweep, const struct trace *trace) {
  struct table seen = {0};
  struct arena scratch = {0};
  for (size_t i = 0; sweep->kept_files.count && i < trace->use_count; i++) {
    const struct file_use *use = &trace->uses[i];
    const char *path = *use->path == '/' ? plain_path(&(struct file_use){.path = use->path}) : "";
    struct kept_file *file = keyed_find(&sweep->kept_files, hash_string(0, path));
    if (!file || !file->bytes.begin)
      continue;
    struct {
      uint64_t key;
      bool is_known, was_changed, is_done;
    } *first = keyed_row(&seen, file->key, sizeof *first, &scratch);
    first->was_changed |= !first->is_known && use->modified != file->modified;
    first->is_known = true;
    if (!(use->flags & USE_WRITES) || first->is_done)
      continue;
    first->is_done = true;
    (first->was_changed ? give_up : restore)(sweep, file);
  }
  for (size_t i = 0; i < sweep->kept_files.count; i++) {
    struct kept_file *file = sweep->kept_files.rows[i];
    if (file->is_named || (trace->losses && file->is_updated))
      restore(sweep, file);
  }
  arena_free(&scratch);
}
