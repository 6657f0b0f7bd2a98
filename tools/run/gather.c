/* A test may list its folder, or ask git what has changed. So while the command runs, the run is
   kept out of the working tree, and it is moved there afterwards. */
#include "run.h"

#include "base/files.h"
#include "load/load.h"
#include "shared/base/ignore_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool exists_in(const char *folder, const char *name) {
  char *path = format_text("%s/%s", folder, name);
  bool exists = access(path, F_OK) == 0;
  free(path);
  return exists;
}

/* The real path of the nearest folder on the way to `path` that exists, or of `path` itself. */
static char *existing_part(const char *path) {
  char *real = realpath(path, NULL);
  if (real || errno != ENOENT)
    return real;
  char *parent = parent_of(path);
  real = existing_part(parent);
  free(parent);
  return real;
}

/* The top of the git checkout that holds this folder, or else the folder. */
static char *working_tree(const char *here) {
  char *top = format_text("%s", here);
  for (char *slash; !exists_in(top, ".git") && (slash = strrchr(top, '/'));)
    *slash = '\0';
  if (exists_in(top, ".git"))
    return top;
  free(top);
  return format_text("%s", here);
}

static bool is_within(const char *path, const char *tree) {
  char *real = existing_part(path);
  bool within = real && has_prefix(real, tree) && strchr("/", real[strlen(tree)]);
  free(real);
  return within;
}

static char *make_stage(const char *tree) {
  const char *choices[] = {folder_for_temporaries(), "/tmp", "/var/tmp", "/dev/shm"};
  for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
    char *stage = is_within(choices[i], tree) ? NULL : make_folder_in(choices[i], "instr-run-");
    if (stage)
      return stage;
  }
  die("cannot make a temporary folder outside %s; set TMPDIR, or give an --output there", tree);
}

/* A test may run as another user. So anyone may write to the live folder, but only those who are
   given its name can find it. */
static void make_live_folder(struct run_place *place) {
  place->live = make_folder_in(place->stage, "run-");
  if (!place->live || chmod(place->live, ACCESSPERMS | S_ISVTX) != 0 ||
      chmod(place->stage, S_IRWXU | S_IXGRP | S_IXOTH) != 0)
    die("cannot make a folder in %s: %s", place->stage, strerror(errno));
  place->held = open(place->live, O_PATH | O_CLOEXEC);
}

static char *new_run_in(const char *all_runs, const char *program, uint64_t now) {
  char buffer[FILE_NAME_SIZE];
  struct sink name = sink_into(buffer, sizeof buffer);
  const char *slash = strrchr(program, '/');
  write_run_name(&name, slash ? slash + 1 : program, getpid(), now);
  return format_text("%s/%s", all_runs, sink_string(&name));
}

/* A suite may take an hour, so this is found out first. */
static void check_output(const char *output, const char *path) {
  char *existing = existing_part(path);
  char *inside = existing ? format_text("%s/.", existing) : NULL;
  if (!inside || access(inside, W_OK | X_OK) != 0)
    die("--output: cannot write %s: %s", output, strerror(errno));
  free(inside);
  free(existing);
}

void place_choose(struct run_place *place, const char *output, const char *program, uint64_t now) {
  char *here = getcwd(NULL, 0);
  if (!here)
    die("cannot find the current folder: %s", strerror(errno));
  *place = (struct run_place){0};
  if (output) {
    place->final = *output == '/' ? format_text("%s", output) : format_text("%s/%s", here, output);
    check_output(output, place->final);
  } else {
    place->all_runs = format_text("%s/" ALL_RUNS, here);
    place->final = new_run_in(place->all_runs, program, now);
  }
  char *tree = working_tree(here);
  if (!output || is_within(place->final, tree)) {
    place->stage = make_stage(tree);
    make_live_folder(place);
  } else {
    place->live = format_text("%s", place->final);
  }
  free(tree);
  free(here);
}

/* Returns whether the folder is new. */
static bool make_folders(const char *path) {
  char *parent = parent_of(path);
  if (access(parent, F_OK) != 0 && errno == ENOENT)
    make_folders(parent);
  free(parent);
  if (mkdir(path, ACCESSPERMS) == 0)
    return true;
  if (errno != EEXIST)
    die("cannot make %s: %s", path, strerror(errno));
  return false;
}

static bool is_link(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

char *draft_of(const char *path) { return format_text("%s.%d.part", path, (int)getpid()); }

/* A reader never sees part of the file, and no link that has its name is followed. */
static void put_file(const char *path, struct span bytes) {
  char *draft = draft_of(path);
  write_file(draft, bytes, O_EXCL);
  if (rename(draft, path) != 0)
    die("cannot write %s: %s", path, strerror(errno));
  free(draft);
}

static void hide_from_git(const char *folder) {
  char *path = format_text("%s/" IGNORE_FILE, folder);
  if (access(path, F_OK) != 0)
    put_file(path, span_of(IGNORE_FILE_TEXT));
  free(path);
}

static int is_whole_file(const struct dirent *entry) {
  return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
         fnmatch("*.part", entry->d_name, 0) != 0;
}

/* A live data file is of no use until its names are there. */
static int live_data_last(const struct dirent **left, const struct dirent **right) {
  return is_live_data_name((*left)->d_name) - is_live_data_name((*right)->d_name);
}

/* A copy shows no later change. If its process is then seen to have gone, that is no death. */
static void copy_file(const char *source, const char *target) {
  struct span bytes = read_file(source);
  if (!bytes.begin && errno == ENOENT)
    return;
  if (!bytes.begin)
    die("cannot read %s: %s", source, strerror(errno));
  struct profile_header *header = (struct profile_header *)bytes.begin;
  if (span_length(bytes) >= sizeof *header && is_current_header(header) &&
      !has_recorded_end(header))
    header->flags |= PROFILE_COPY;
  put_file(target, bytes);
  free(header);
}

/* A second name for the same file shows each count as it is made. */
static bool link_file(const char *source, const char *target) {
  char *draft = draft_of(target);
  bool is_linked =
      link(source, target) == 0 || (link(source, draft) == 0 && rename(draft, target) == 0);
  /* It is still there if the target was that same file. */
  unlink(draft);
  free(draft);
  return is_linked;
}

/* The originals are left. */
static void share_contents(const char *from, const char *to) {
  struct dirent **entries;
  int count = scandir(from, &entries, is_whole_file, live_data_last);
  if (count < 0)
    die("cannot read %s: %s", from, strerror(errno));
  for (int i = 0; i < count; i++) {
    char *source = format_text("%s/%s", from, entries[i]->d_name);
    char *target = format_text("%s/%s", to, entries[i]->d_name);
    struct stat status;
    if (lstat(source, &status) == 0 && S_ISDIR(status.st_mode)) {
      if (!make_folders(target) && is_link(target))
        die("cannot write %s: it is a link", target);
      share_contents(source, target);
    } else if (!link_file(source, target)) {
      copy_file(source, target);
    }
    free(target);
    free(source);
    free(entries[i]);
  }
  free(entries);
}

static void link_latest(const struct run_place *place) {
  char *latest = format_text("%s/" LATEST_RUN, place->all_runs);
  char *draft = format_text("%s/.%d.part", place->all_runs, (int)getpid());
  if (symlink(strrchr(place->final, '/') + 1, draft) != 0 || rename(draft, latest) != 0) {
    complain("cannot point %s at this run, %s: %s", latest, place->final, strerror(errno));
    unlink(draft);
  }
  free(draft);
  free(latest);
}

/* A suite may empty TMPDIR. An empty live data file tells every reader that counts are missing. */
static void note_any_deletion(const struct run_place *place) {
  struct stat status;
  if (fstat(place->held, &status) != 0 || status.st_nlink)
    return;
  complain("the command deleted %s, and the counts that were in it; to keep them, give an "
           "--output outside the working tree",
           place->stage);
  make_folders(place->live);
  char *path = format_text("%s/deleted-while-running" PROFILE_SUFFIX, place->live);
  write_file(path, span_of(""), 0);
  free(path);
}

/* One step does it if the final folder is new and on the same file system. */
static bool move_whole(const struct run_place *place) {
  struct stat usual;
  return stat(place->final, &usual) == 0 && chmod(place->live, usual.st_mode) == 0 &&
         rename(place->live, place->final) == 0;
}

void place_gather(const struct run_place *place, bool stays) {
  if (!place->stage)
    return;
  note_any_deletion(place);
  /* If nothing ran, no folder is made, unless `latest` would then still lead to an earlier run. A
     check in CI would take that run for this one. */
  bool has_earlier_run = place->all_runs && exists_in(place->all_runs, LATEST_RUN);
  if (has_earlier_run || stays || rmdir(place->live) != 0) {
    bool is_new = make_folders(place->final);
    if (!is_new || stays || !move_whole(place))
      share_contents(place->live, place->final);
    /* What a link leads to may hold the user's own files too. */
    if (is_new)
      hide_from_git(place->all_runs && !is_link(place->all_runs) ? place->all_runs : place->final);
    if (place->all_runs)
      link_latest(place);
  }
  if (!stays)
    remove_tree(place->stage);
}

void place_update(const struct run_place *place, bool stays) {
  struct stat final;
  if (!place->stage)
    return;
  if (stat(".", &final) == 0 && final.st_nlink)
    share_contents(place->live, ".");
  if (!stays)
    remove_tree(place->stage);
}
