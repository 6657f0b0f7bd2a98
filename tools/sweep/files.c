/* The files that runs use: which of them clash, and which are left behind. */
#include "sweep.h"

#include "base/paths.h"
#include "base/keyed.h"
#include "shared/render/report.h"

#include <stdlib.h>
#include <sys/stat.h>

struct known_path {
  uint64_t key;
  const char *path;
};

static struct arena arena;

/* Frees `text`, which may be NULL. */
static const char *kept(char *text) {
  const char *copy = text ? arena_string(&arena, text) : NULL;
  free(text);
  return copy;
}

/* A folder may be gone by now, and then its name is all that we have. */
static const char *real_path(const char *path) {
  const char *real = kept(realpath(path, NULL));
  char *folder = format_text("%.*s", (int)(strrchr(path, '/') - path), path);
  if (!real)
    real = ARENA_JOIN(&arena, *folder ? real_path(folder) : "", strrchr(path, '/'));
  free(folder);
  return spell_file(real, "/", &arena).paths[NORMAL_PATH];
}

const char *plain_path(const struct file_use *use) {
  static struct table paths;
  bool is_new = use->size == NO_FILE;
  struct known_path *known =
      keyed_row(&paths, hash_string(is_new, use->path), sizeof *known, &arena);
  if (known->path)
    return known->path;
  const char *path = arena_string(&arena, use->path);
  const char *name = strrchr(path, '/');
  if (*path != '/')
    return known->path = path;
  /* What a process makes may be a link, which is then the file that is meant. */
  if (!name[1] || is_new) {
    const char *folder = real_path(arena_format(&arena, "/%.*s", (int)(name - path), path));
    return known->path = ARENA_JOIN(&arena, folder, name);
  }
  return known->path = real_path(path);
}

const char *describe_file(const char *path) {
  return has_prefix(path, "pipe:")    ? "a pipe"
         : has_prefix(path, "socket") ? "a socket"
                                      : path_below(path, current_folder());
}

/* Footprints */

struct used_file *footprint_find(const struct table *files, const char *path) {
  return keyed_find(files, hash_string(0, path));
}

/* gcov locks its counts, and they change nothing that a program does. */
static bool is_of_no_consequence(const char *path) {
  const char *suffix = strrchr(path, '.');
  return suffix && is_among(suffix, ".gcda .profraw ");
}

struct used_file *footprint_add(struct table *files, const struct file_use *use,
                                struct arena *owner) {
  if (is_of_no_consequence(use->path))
    return NULL;
  const char *path = plain_path(use);
  struct used_file *file = keyed_row(files, hash_string(0, path), sizeof *file, owner);
  if (!file->path)
    *file = (struct used_file){file->key,  path,      use->flags,
                               use->flags, use->size, .size_left = NO_FILE};
  bool only_appends = file->uses & use->flags & USE_APPENDS;
  file->uses = ((file->uses | use->flags) & ~USE_APPENDS) | (only_appends ? USE_APPENDS : 0);
  return file;
}

struct table footprint_of(const struct trace *trace, struct arena *owner) {
  struct table files = {0};
  for (size_t i = 0; i < trace->use_count; i++)
    if (!(trace->uses[i].flags & USE_INHERITS))
      footprint_add(&files, &trace->uses[i], owner);
  return files;
}

const struct used_file *find_clash(const struct table *writer, const struct table *user) {
  const struct table *smaller = writer->count < user->count ? writer : user;
  for (size_t i = 0; i < smaller->count; i++) {
    uint64_t key = ((const struct used_file *)smaller->rows[i])->key;
    const struct used_file *written = keyed_find(writer, key);
    const struct used_file *used = keyed_find(user, key);
    if (written && used && written->uses & USE_WRITES &&
        !(written->uses & used->uses & USE_APPENDS))
      return written;
  }
  return NULL;
}

/* What is left behind */

void note_written_files(struct sweep *sweep, const struct trial *trial) {
  for (size_t i = 0; i < trial->trace.use_count; i++) {
    const struct file_use *use = &trial->trace.uses[i];
    if (use->flags & USE_WRITES && !(use->flags & USE_INHERITS) && *use->path == '/' &&
        !is_below(use->path, trial->folder)) {
      const char *path = plain_path(use);
      struct used_file *file =
          keyed_row(&sweep->written_files, hash_string(0, path), sizeof *file, &sweep->arena);
      file->size = file->path ? file->size : use->size;
      file->path = path;
    }
  }
}

static bool is_made_by_sweep(const struct sweep *sweep, const char *path) {
  const struct used_file *file = footprint_find(&sweep->written_files, path);
  return file && file->size == NO_FILE;
}

/* A new folder stands for all that is in it. */
void list_left_files(struct sweep *sweep) {
  for (size_t i = 0; i < sweep->written_files.count; i++) {
    const char *path = ((const struct used_file *)sweep->written_files.rows[i])->path;
    char *folder = format_text("%.*s", (int)(strrchr(path, '/') - path), path);
    struct stat status = {0};
    if (is_made_by_sweep(sweep, path) && !is_made_by_sweep(sweep, folder) &&
        lstat(path, &status) == 0)
      words_add(&sweep->results.left_files,
                ARENA_JOIN(&sweep->arena, path_below(path, current_folder()),
                           S_ISDIR(status.st_mode) ? "/" : ""));
    free(folder);
  }
}
