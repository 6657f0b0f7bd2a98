#include "export/html/sources.h"

#include "cli.h"
#include "common/hash.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The messages below and docs/html.md state these. */
enum { MOST_FILE_BYTES = 10 << 20, MOST_TOTAL_BYTES = 32 << 20 };

static int path_order(const void *left, const void *right) {
  return strcmp(((const struct source_file *)left)->path,
                ((const struct source_file *)right)->path);
}

const struct source_file *source_files_find(const struct source_files *files, const char *path) {
  return table_find(&files->table, hash_string(0, path), &(struct source_file){.path = path},
                    path_order);
}

static void add_file(struct source_files *files, const char *path) {
  struct source_file file = {.path = path, .index = files->table.count, .problem = ""};
  if (*path && !source_files_find(files, path))
    table_add(&files->table, &files->arena, hash_string(0, path), &file, sizeof file);
}

bool source_files_gather(struct source_files *files, const struct snapshot *snapshot) {
  for (size_t i = 0; i < snapshot->functions.count; i++)
    add_file(files, ((const struct function_row *)snapshot->functions.rows[i])->file);
  for (size_t i = 0; i < snapshot->scopes.count; i++)
    add_file(files, ((const struct scope_row *)snapshot->scopes.rows[i])->file);
  for (size_t i = 0; i < snapshot->loops.count; i++)
    add_file(files, ((const struct loop_row *)snapshot->loops.rows[i])->file);
  return !files->arena.failed;
}

static char *leave_out(struct source_files *files, struct source_file *file, const char *problem) {
  file->problem = ARENA_JOIN(&files->arena, problem);
  return NULL;
}

char *source_file_read(struct source_files *files, struct source_file *file) {
  /* Before opening, which would wait on a FIFO and might disturb a device. */
  struct stat status;
  if (stat(file->path, &status) != 0)
    return leave_out(files, file, strerror(errno));
  if (!S_ISREG(status.st_mode))
    return leave_out(files, file, "It is not a regular file");
  if (status.st_size > MOST_FILE_BYTES)
    return leave_out(files, file, "It is larger than 10 MiB");
  size_t size = (size_t)status.st_size;
  if (files->bytes_read + size > MOST_TOTAL_BYTES)
    return leave_out(files, file, "It would take the page's source past 32 MiB");

  FILE *stream = fopen(file->path, "re");
  if (!stream)
    return leave_out(files, file, strerror(errno));
  char *text = allocate(size + 1, 1);
  size = fread(text, 1, size, stream);
  text[size] = '\0';
  const char *problem = ferror(stream)        ? strerror(errno)
                        : strlen(text) < size ? "It is not a text file"
                                              : NULL;
  fclose(stream);
  if (problem) {
    free(text);
    return leave_out(files, file, problem);
  }
  files->bytes_read += size;
  file->modified =
      (uint64_t)status.st_mtim.tv_sec * 1000000 + (uint64_t)status.st_mtim.tv_nsec / 1000;
  return text;
}
