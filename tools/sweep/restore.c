/* A program that updates a file in place, as `sort -o f f` does, may destroy it when a call fails.
   No later run could make that file again, so the sweep keeps a copy, and puts it back. */
#include "sweep.h"

#include "base/files.h"
#include "base/keyed.h"
#include "base/paths.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_KEPT_BYTES = 1 << 30 };

struct kept_file {
  uint64_t key;
  const char *path;
  struct span bytes;
  struct stat status;
  bool is_steady; /* each clean run leaves it the same */
};

static const struct traced_output *last_output_at(const struct trace *trace, const char *path) {
  const struct traced_output *last = NULL;
  for (size_t i = 0; i < trace->output_count; i++) {
    const struct traced_output *output = trace->outputs[i];
    if (output->kind == TO_FILE && strcmp(basename(output->path), basename(path)) == 0 &&
        strcmp(plain_path(&(struct file_use){.path = output->path}), path) == 0)
      last = output;
  }
  return last;
}

/* Any other file may be one that the user's other programs are changing meanwhile. */
static bool is_the_commands(const struct traced_process *process, const char *path) {
  bool is = is_below(path, current_folder());
  for (size_t i = 1; i < process->command.count; i++)
    is |= strcmp(basename(process->command.items[i]), basename(path)) == 0;
  return is;
}

static void keep(struct sweep *sweep, const char *path, uint64_t hash, int64_t *room) {
  struct stat status = {0};
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
    return;
  if ((*room -= status.st_size) < 0)
    die("the command updates %s, which a failed call could destroy, and there is more than 1 GiB "
        "of such files to keep; work on a copy, and put it back with --reset=COMMAND",
        describe_file(path));
  const struct traced_output *before = last_output_at(&sweep->again->trace, path);
  struct kept_file *file =
      keyed_row(&sweep->kept_files, hash_string(0, path), sizeof *file, &sweep->arena);
  *file =
      (struct kept_file){file->key, path, read_file(path), status, before && before->hash == hash};
}

void keep_updated_files(struct sweep *sweep) {
  const struct trace *trace = &sweep->clean->trace;
  struct arena scratch = {0};
  struct table files = footprint_of(trace, &scratch);
  int64_t room = MOST_KEPT_BYTES;
  for (size_t i = trace->output_count; !sweep->reset && i--;) {
    const struct traced_output *output = trace->outputs[i];
    const struct used_file *file =
        output->kind == TO_FILE
            ? footprint_find(&files, plain_path(&(struct file_use){.path = output->path}))
            : NULL;
    if (file && depends_on(file) && file->size > 0 && !keyed_find(&sweep->kept_files, file->key) &&
        is_the_commands(output->process, file->path))
      keep(sweep, file->path, output->hash, &room);
  }
  arena_free(&scratch);
}

bool is_always_restored(const struct sweep *sweep, const struct used_file *used) {
  const struct kept_file *file = keyed_find(&sweep->kept_files, used->key);
  return file && file->is_steady;
}

/* One that changes in every run is left to do so, unless it has lost some of its bytes. */
static void restore(const struct kept_file *file) {
  size_t size = span_length(file->bytes);
  struct span now = read_file_start(file->path, size + 1);
  bool is_damaged = span_length(now) < size ||
                    (file->is_steady &&
                     (span_length(now) > size || memcmp(now.begin, file->bytes.begin, size) != 0));
  free((char *)now.begin);
  if (!is_damaged || !file->bytes.begin)
    return;
  chmod(file->path, S_IWUSR);
  write_file(file->path, file->bytes, O_TRUNC);
  chmod(file->path, file->status.st_mode & ALLPERMS);
  utimensat(AT_FDCWD, file->path, (struct timespec[]){file->status.st_atim, file->status.st_mtim},
            0);
}

void restore_files(struct sweep *sweep, const struct trace *trace) {
  for (size_t i = 0; !trace && i < sweep->kept_files.count; i++)
    restore(sweep->kept_files.rows[i]);
  for (size_t i = 0; trace && sweep->kept_files.count && i < trace->use_count; i++) {
    const struct file_use *use = &trace->uses[i];
    const struct kept_file *file =
        use->flags & USE_WRITES ? keyed_find(&sweep->kept_files, hash_string(0, plain_path(use)))
                                : NULL;
    if (file)
      restore(file);
  }
}
