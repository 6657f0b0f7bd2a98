#include "store/run_folder.h"

#include "os/message.h"
#include "os/pages.h"
#include "os/enclosing_run.h"
#include "os/system.h"
#include "shared/base/ignore_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <string.h>
#include <unistd.h>

static const char *default_name(const struct profile_header *header) {
  char buffer[FILE_NAME_SIZE];
  struct sink name = sink_into(buffer, sizeof buffer);
  write_run_name(&name, header->program, header->pid, header->started);
  return ARENA_JOIN(permanent_arena(), ALL_RUNS "/", sink_string(&name));
}

int run_folder_choose(struct run_folder *folder, const struct profile_header *header) {
  char here[PATH_MAX];
  here[0] = '\0';
  long status = SYSTEM(getcwd, here, sizeof here);
  folder->start_folder = ARENA_JOIN(permanent_arena(), here);
  const char *path = run_setting("INSTR_OUTPUT");
  folder->chosen = path;
  path = path ? path : default_name(header);
  bool from_here = path[0] != '/' && here[0] == '/';
  folder->path = ARENA_JOIN(permanent_arena(), from_here ? here : "", from_here ? "/" : "", path);
  return folder->path[0] == '/' ? 0 : status < 0 ? (int)-status : ENOENT;
}

static int make_folder(long at, const char *path) { return (int)-SYSTEM(mkdirat, at, path, 0777); }

static void remove_file(long at, const char *path) { SYSTEM(unlinkat, at, path, 0); }

static int rename_file(long at, const char *from, const char *to) {
  return (int)-SYSTEM(renameat, at, from, at, to);
}

static long open_folder(long at, const char *path, bool may_be_link) {
  return SYSTEM(openat, at, path,
                O_PATH | O_DIRECTORY | O_CLOEXEC | (may_be_link ? 0 : O_NOFOLLOW));
}

/* Whatever had either name is unlinked, not opened. */
static int write_file(long at, const char *draft, const char *name, const struct new_file *file) {
  enum { FLAGS = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC };
  long opened = SYSTEM(openat, at, draft, FLAGS, 0666);
  if (opened == -EEXIST) {
    remove_file(at, draft);
    opened = SYSTEM(openat, at, draft, FLAGS, 0666);
  }
  if (opened < 0)
    return (int)-opened;
  int error = file->fill(opened, file->context);
  int close_error = (int)-SYSTEM(close, opened);
  error = error ? error : close_error;
  /* If a file is renamed over another, ext4 starts to write it to the disk, which is slow. */
  bool is_exchanged =
      !error && file->replaces && SYSTEM(renameat2, at, draft, at, name, RENAME_EXCHANGE) == 0;
  if (!error && !is_exchanged && strcmp(draft, name) != 0)
    error = rename_file(at, draft, name);
  if (error || is_exchanged)
    remove_file(at, draft);
  return error;
}

static int put(const struct run_folder *folder, const struct new_file *file,
               const char *draft_suffix, struct arena *scratch) {
  long at = open_folder(AT_FDCWD, folder->path, folder->chosen);
  const char *path = folder->path;
  if (at >= 0 && file->subfolder) {
    make_folder(at, file->subfolder);
    long inner = open_folder(at, file->subfolder, false);
    SYSTEM(close, at);
    path = ARENA_JOIN(scratch, path, "/", file->subfolder);
    at = inner == -EMFILE ? open_folder(AT_FDCWD, path, false) : inner;
  }
  if (at < 0)
    return (int)-at;
  int error = write_file(at, ARENA_JOIN(scratch, file->name, draft_suffix), file->name, file);
  SYSTEM(close, at);
  if (error != EMFILE)
    return error;
  /* The folder took the program's last descriptor. It has been checked, at least. */
  path = ARENA_JOIN(scratch, path, "/", file->name);
  return write_file(AT_FDCWD, ARENA_JOIN(scratch, path, draft_suffix), path, file);
}

int run_folder_put(const struct run_folder *folder, const struct new_file *file,
                   struct arena *scratch) {
  return put(folder, file, file->writer ? ARENA_JOIN(scratch, ".", file->writer, ".part") : ".part",
             scratch);
}

/* Up to and with the slash before the last name. */
static char *parent_of(const char *path) {
  size_t length = strlen(path);
  while (length > 1 && path[length - 1] == '/')
    length--;
  while (path[length - 1] != '/')
    length--;
  return required(arena_copy(permanent_arena(), path, length));
}

static int make_folder_and_parents(const char *path) {
  int error = make_folder(AT_FDCWD, path);
  if (error != ENOENT)
    return error;
  error = make_folder_and_parents(parent_of(path));
  return error && error != EEXIST ? error : make_folder(AT_FDCWD, path);
}

static int write_ignore_rule(long file, void *unused) {
  (void)unused;
  return write_all(file, IGNORE_FILE_TEXT, strlen(IGNORE_FILE_TEXT), 0);
}

/* Returns false if the folder is a link, whose target may hold the user's own files too. Several
   processes may do this at once, so each gives a name of its own for the draft. */
static bool hide_from_git(const char *folder, const char *own_name) {
  long at = open_folder(AT_FDCWD, folder, false);
  if (at < 0)
    return false;
  if (SYSTEM(faccessat, at, IGNORE_FILE, F_OK) == -ENOENT)
    write_file(at, ARENA_JOIN(permanent_arena(), ".", own_name, IGNORE_FILE ".part"), IGNORE_FILE,
               &(struct new_file){.fill = write_ignore_rule});
  SYSTEM(close, at);
  return true;
}

/* Another process may have made the folder meanwhile, and NFS has no renameat2. */
static int move_into_place(const struct run_folder *folder, const char *draft, const char *name,
                           bool *is_new) {
  *is_new = SYSTEM(renameat2, AT_FDCWD, draft, AT_FDCWD, folder->path, RENAME_NOREPLACE) == 0;
  if (*is_new)
    return 0;
  const char *file = ARENA_JOIN(permanent_arena(), draft, "/", name);
  int error = make_folder(AT_FDCWD, folder->path);
  *is_new = !error;
  if (!error || (error == EEXIST && folder->chosen))
    error = rename_file(AT_FDCWD, file, ARENA_JOIN(permanent_arena(), folder->path, "/", name));
  remove_file(AT_FDCWD, file);
  SYSTEM(unlinkat, AT_FDCWD, draft, AT_REMOVEDIR);
  return error;
}

static void link_latest(const char *parent, const char *name, const char *draft) {
  const char *latest = ARENA_JOIN(permanent_arena(), parent, LATEST_RUN);
  int error = (int)-SYSTEM(symlinkat, name, AT_FDCWD, draft);
  if (!error && (error = rename_file(AT_FDCWD, draft, latest)))
    remove_file(AT_FDCWD, draft);
  /* A full disk is about to be reported anyway. */
  if (error && error != ENOSPC && error != EDQUOT)
    WARN("cannot point ", latest, " at this run, ", name, ": ", error_text(error));
}

int run_folder_create(const struct run_folder *folder, const struct new_file *file) {
  int error = folder->chosen ? run_folder_put(folder, file, permanent_arena()) : ENOENT;
  if (error != ENOENT)
    return error;
  const char *parent = parent_of(folder->path);
  struct run_folder draft = {.path =
                                 ARENA_JOIN(permanent_arena(), parent, ".", file->name, ".part")};
  if ((error = make_folder_and_parents(draft.path)))
    return error;
  int file_error = put(&draft, file, "", permanent_arena());
  bool is_new;
  error = move_into_place(folder, draft.path, file->name, &is_new);
  if (error)
    return file_error ? file_error : error;
  /* A slash at the end would follow a link. */
  const char *all_runs = required(arena_copy(permanent_arena(), parent, strlen(parent) - 1));
  if (folder->chosen ? is_new : !hide_from_git(all_runs, file->name))
    hide_from_git(folder->path, file->name);
  if (!folder->chosen)
    link_latest(parent, folder->path + strlen(parent), draft.path);
  return file_error;
}
