/* A report may come from anyone, and a #line may name any file. A page is made to be passed on, so
   a name alone never gets a file into it. */
#include "source_files.h"

#include "base/cli.h"
#include "base/files.h"
#include "base/paths.h"
#include "shared/base/hash.h"
#include "shared/render/report.h"
#include "shared/spec/source_names.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The message below and docs/html.md state this. */
enum { MOST_TOTAL_BYTES = 32 << 20 };

struct function_name {
  const char *name;
  struct function_name *next;
};

static int path_order(const void *left, const void *right) {
  return strcmp(((const struct source_file *)left)->path,
                ((const struct source_file *)right)->path);
}

static struct source_file *find_file(const struct source_files *files, const char *path) {
  return table_find(&files->table, hash_string(0, path), &(struct source_file){.path = path},
                    path_order);
}

const struct source_file *source_files_find(const struct source_files *files, const char *path) {
  return find_file(files, path);
}

static void add_file(struct source_files *files, const char *path, const char *function) {
  if (!*path)
    return;
  struct source_file *file = find_file(files, path);
  struct source_file first = {.path = path, .index = files->table.count, .problem = ""};
  if (!file)
    file = table_add(&files->table, &files->arena, hash_string(0, path), &first, sizeof first);
  struct function_name *added = arena_allocate(&files->arena, sizeof *added);
  *added = (struct function_name){function, file->functions};
  file->functions = added;
}

bool source_files_gather(struct source_files *files, const struct snapshot *snapshot) {
  for (size_t k = 0; k < ROW_KIND_COUNT; k++) {
    const struct row_kind *kind = row_kinds[k];
    const struct table *table = rows_of(snapshot, kind);
    for (size_t i = 0; i < table->count; i++)
      add_file(files, text_in(table->rows[i], kind->file), text_in(table->rows[i], kind->name));
  }
  for (size_t i = 0; i < snapshot->edges.count; i++) {
    const struct edge_end *caller = &((const struct edge_row *)snapshot->edges.rows[i])->caller;
    add_file(files, caller->file, caller->name);
  }
  const struct table *sources = &files->options->whole->sources;
  for (size_t i = 0; i < sources->count; i++) {
    const struct source_row *source = sources->rows[i];
    struct source_file *file = find_file(files, source->file);
    if (file)
      file->is_compiled |= source->compiled;
  }
  files->project = find_project(&files->arena);
  return !files->arena.failed;
}

static bool is_system_header(const char *path) {
  static const char *const folders[] = {"/usr/include", "/usr/local/include", "/usr/lib/gcc",
                                        "/usr/lib64/gcc", "/usr/lib/gcc-cross"};
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
    if (is_below(path, folders[i]))
      return true;
  return false;
}

static bool is_name_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

/* Whether the text has the name, less its namespaces, before a parenthesis. */
static bool shows_function(const char *text, const char *name) {
  name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
  size_t length = strlen(name);
  for (const char *at = text; length && (at = strcasestr(at, name)); at++)
    if ((at == text || !is_name_character(at[-1])) &&
        at[length + strspn(at + length, " \t\r\n")] == '(')
      return true;
  return false;
}

/* Macros may make every name, so a few tries are enough, however many functions there are. */
static bool shows_a_function(const struct source_file *file, const char *text) {
  enum { MOST_TRIES = 32 };
  const struct function_name *each = file->functions;
  for (int tries = 0; each && tries < MOST_TRIES; each = each->next, tries++)
    if (shows_function(text, each->name))
      return true;
  return false;
}

/* Only someone who had the text can have written its digest. */
static bool is_as_compiled(const struct source_files *files, const struct source_file *file,
                           const char *text) {
  char digest[sizeof "18446744073709551615"];
  snprintf(digest, sizeof digest, "%" PRIu64, hash_bytes(0, text, strlen(text)));
  return find_row(files->options->whole, &sources_kind,
                  &(struct source_row){.file = file->path, .digest = digest});
}

static bool belongs_to_run(const struct source_files *files, const struct source_file *file,
                           const char *real_path, const char *text) {
  if (is_system_header(real_path) || is_below(real_path, files->options->source_root))
    return true;
  bool has_source_name = has_source_suffix(real_path);
  bool has_function = shows_a_function(file, text);
  /* It may have been edited since, and runs of earlier releases have no digests. */
  if (has_source_name && has_function && is_below(real_path, files->project))
    return true;
  if (!is_as_compiled(files, file, text))
    return false;
  /* A #line may name any file, and a line marker may pass for an #include. So each needs a second
     sign that this is source code. A grammar does not name the functions that come of it. */
  return file->is_compiled ? has_source_name || has_function
                           : is_generator_input(real_path) || (has_source_name && has_function);
}

static char *leave_out(struct source_files *files, struct source_file *file, const char *problem) {
  file->problem = ARENA_JOIN(&files->arena, problem);
  return NULL;
}

static char *read_text(struct source_files *files, struct source_file *file, const char *path) {
  /* Before opening, which would wait on a FIFO and might disturb a device. */
  struct stat status;
  if (stat(path, &status) != 0)
    return leave_out(files, file, strerror(errno));
  if (!S_ISREG(status.st_mode))
    return leave_out(files, file, "It is not a regular file");
  if (status.st_size > LARGEST_SOURCE_FILE)
    return leave_out(files, file, "It is larger than 10 MiB");
  size_t size = (size_t)status.st_size;
  if (files->bytes_read + size > MOST_TOTAL_BYTES)
    return leave_out(files, file, "It would take the page's source past 32 MiB");

  struct span bytes = read_file_start(path, LARGEST_SOURCE_FILE);
  if (!bytes.begin)
    return leave_out(files, file, strerror(errno));
  char *text = (char *)bytes.begin;
  size = span_length(bytes);
  const char *problem = strlen(text) < size ? "It is not a text file" : NULL;
  if (!problem && !belongs_to_run(files, file, path, text)) {
    problem = "Nothing shows it to be this run's source; --source-root admits a folder's files";
    files->refused++;
  }
  if (problem) {
    free(text);
    return leave_out(files, file, problem);
  }
  files->bytes_read += size;
  file->modified =
      (uint64_t)status.st_mtim.tv_sec * 1000000 + (uint64_t)status.st_mtim.tv_nsec / 1000;
  return text;
}

/* A link is judged by where it leads. */
char *source_file_read(struct source_files *files, struct source_file *file) {
  if (files->options->without_source)
    return leave_out(files, file, "It was left out with --no-source");
  char *real_path = realpath(file->path, NULL);
  char *text =
      real_path ? read_text(files, file, real_path) : leave_out(files, file, strerror(errno));
  free(real_path);
  return text;
}
