#include "core/run_folder.h"

#include "core/message.h"
#include "core/process.h"
#include "core/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

enum { LONGEST_NAME_PART = 64, NAME_SIZE = 256 };

/* Keeps file names short, visible and harmless in a shell. */
static void write_name_part(struct sink *name, const char *text) {
  for (size_t i = 0; text[i] && i < LONGEST_NAME_PART; i++) {
    char c = text[i];
    bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    bool plain = letter || is_digit(c) || (i > 0 && strchr(".+-", c));
    sink_bytes(name, plain ? &c : "_", 1);
  }
}

static int make_folder(const char *path) {
  long status = SYSTEM(mkdirat, AT_FDCWD, path, 0777);
  return status == -EEXIST ? 0 : (int)-status;
}

static int make_folder_and_parents(const char *path) {
  int error = make_folder(path);
  if (error != ENOENT)
    return error;
  char *parent = required(arena_string(&process->arena, path));
  for (char *slash = parent; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    if ((error = make_folder(parent)))
      return error;
  }
  return make_folder(path);
}

static void link_latest(const char *parent, const char *name) {
  const char *temporary = ARENA_JOIN(&process->arena, parent, ".", name);
  const char *latest = ARENA_JOIN(&process->arena, parent, "latest");
  long status = SYSTEM(symlinkat, name, AT_FDCWD, temporary);
  if (status == 0 && (status = SYSTEM(renameat, AT_FDCWD, temporary, AT_FDCWD, latest)) != 0)
    SYSTEM(unlinkat, AT_FDCWD, temporary, 0);
  /* A full disk is about to be reported anyway. */
  if (status != 0 && status != -ENOSPC && status != -EDQUOT)
    WARN("cannot point ", latest, " at this run, ", name, ": ", error_text((int)-status));
}

static int create_default_folder(struct run_folder *folder, const struct profile_header *header) {
  char buffer[NAME_SIZE];
  struct sink name = sink_into(buffer, sizeof buffer);
  sink_date(&name, header->started, "YMD-hms.");
  sink_padded(&name, header->started % 1000000, 6);
  sink_text(&name, "-");
  write_name_part(&name, header->program);
  sink_text(&name, "-");
  sink_unsigned(&name, header->pid);
  const char *parent = ARENA_JOIN(&process->arena, folder->start_folder, "/instr.out/");
  folder->path = ARENA_JOIN(&process->arena, parent, sink_string(&name));
  int error = make_folder_and_parents(folder->path);
  if (!error)
    link_latest(parent, sink_string(&name));
  return error;
}

int run_folder_create(struct run_folder *folder, const struct profile_header *header) {
  char *start_folder = process_allocate(PATH_MAX);
  long status = SYSTEM(getcwd, start_folder, PATH_MAX);
  folder->start_folder = start_folder;
  const char *chosen = setting("INSTR_OUTPUT");
  bool absolute = chosen && chosen[0] == '/';
  if (!absolute && start_folder[0] != '/') {
    folder->path = ARENA_JOIN(&process->arena, chosen ? chosen : "instr.out");
    return status < 0 ? (int)-status : ENOENT;
  }
  if (!chosen)
    return create_default_folder(folder, header);
  folder->path = absolute ? ARENA_JOIN(&process->arena, chosen)
                          : ARENA_JOIN(&process->arena, start_folder, "/", chosen);
  return make_folder_and_parents(folder->path);
}

const char *run_folder_stem(const struct run_folder *folder, const struct profile_header *header) {
  char buffer[NAME_SIZE];
  struct sink name = sink_into(buffer, sizeof buffer);
  write_name_part(&name, header->program);
  sink_text(&name, "-");
  write_name_part(&name, header->host);
  sink_text(&name, "-");
  sink_unsigned(&name, header->pid);
  sink_text(&name, "-");
  sink_unsigned(&name, header->started);
  return ARENA_JOIN(&process->arena, folder->path, "/", sink_string(&name));
}

int run_folder_snapshot_stem(const struct run_folder *folder, const char *name, struct arena *arena,
                             const char **stem) {
  char buffer[NAME_SIZE];
  struct sink file = sink_into(buffer, sizeof buffer);
  write_name_part(&file, name);
  sink_text(&file, "-");
  sink_signed(&file, process->pid);
  const char *snapshots = ARENA_JOIN(arena, folder->path, "/snapshots");
  *stem = ARENA_JOIN(arena, snapshots, "/", sink_string(&file));
  return make_folder(snapshots);
}

int replace_file(const char *path, int (*fill)(long file, void *context), void *context) {
  struct arena scratch = {0};
  const char *temporary = ARENA_JOIN(&scratch, path, ".part");
  long file = SYSTEM(openat, AT_FDCWD, temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  int error = file < 0 ? (int)-file : fill(file, context);
  if (file >= 0) {
    int close_error = (int)-SYSTEM(close, file);
    error = error ? error : close_error;
    error = error ? error : (int)-SYSTEM(renameat, AT_FDCWD, temporary, AT_FDCWD, path);
    if (error)
      SYSTEM(unlinkat, AT_FDCWD, temporary, 0);
  }
  arena_free(&scratch);
  return error;
}
