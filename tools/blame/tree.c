#include "tree.h"

#include "base/cli.h"
#include "base/paths.h"
#include "stand_in/stand_in.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_LOCKS = 64, A_DAY = 24 * 60 * 60 };
enum { LONGEST_CLOCK_TICK = 20000, ALMOST_A_SECOND = 999999 }; /* microseconds */

/* Some tools take a time of zero for a missing file. */
static const struct timespec long_ago[] = {{A_DAY, 0}, {A_DAY, 0}};

static pid_t guard;
static int line_to_guard;

/* One blame at a time */

/* The lock is on the folder itself, so it leaves no file. The guard inherits that on the current
 * folder. Returns false only if another process has it. */
static bool lock_folder(const char *folder, bool waits) {
  static struct words locked;
  if (words_have(locked, folder) || locked.count == MOST_LOCKS)
    return true;
  int file = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (file >= 0 && flock(file, LOCK_EX | (waits ? 0 : LOCK_NB)) != 0 && errno == EWOULDBLOCK) {
    close(file);
    return false;
  }
  words_add(&locked, folder);
  return true;
}

void tree_claim(const char *output) {
  /* Unrelated builds may put their programs in the folders that everyone shares. */
  struct stat folder;
  if (stat(parent_of(output), &folder) == 0 && !(folder.st_mode & S_ISVTX) && *stamp_of(output) &&
      !lock_folder(parent_of(output), false))
    die("another 'instr blame' is building in %s; wait for it to end", parent_of(output));
}

/* Outputs */

/* libtool hides x.o and .libs/x.o behind a note, x.lo, which is what make knows. Returns "" if the
   output is no object. */
static const char *libtool_note_of(const char *output) {
  if (!has_suffix(output, ".o"))
    return "";
  char *folder = parent_of(output);
  const char *name = basename(output);
  return format_text("%s/%.*s.lo", has_suffix(folder, "/.libs") ? parent_of(folder) : folder,
                     (int)(strlen(name) - strlen(".o")), name);
}

static bool is_libtool_note(const char *path) {
  return contains(read_file_start(path, 1), "a libtool object file");
}

/* The build may have given /dev/null as its output. */
static void remove_file(const char *path) {
  struct stat file;
  if (lstat(path, &file) == 0 && S_ISREG(file.st_mode))
    unlink(path);
}

static char *copy_of(const char *path) { return workspace_path("plain", hash_of_text(path)); }

static void keep_copy(const char *path, const struct step *step) {
  struct span bytes = *stamp_of(path) ? read_file(path) : (struct span){0};
  if (bytes.begin &&
      link(format_text("%s.inputs", step->result), format_text("%s.inputs", copy_of(path))) == 0)
    replace_file(copy_of(path), bytes);
  free((char *)bytes.begin);
}

void tree_keep(const struct step *step) {
  struct command command = command_load(step->command);
  if (writes_more_than_code(&command))
    return;
  keep_copy(step->output, step);
  if (is_libtool_note(libtool_note_of(step->output)))
    keep_copy(libtool_note_of(step->output), step);
}

void tree_remove(const char *output) {
  append_words(workspace_path(".", "tainted"), WORDS(output));
  if (is_libtool_note(libtool_note_of(output)))
    remove_file(libtool_note_of(output));
  remove_file(output);
}

/* make does not build a missing object again if it is .SECONDARY and what was made from it is still
   there. So the plain object comes back as a new file, and make renews every archive, program and
   copy that has a trial's code. If its source has been edited meanwhile, it must look old. */
static void put_back_file(const char *path) {
  struct span plain = read_file(copy_of(path));
  const char *draft = tree_draft_of(path);
  int file = plain.begin ? open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
  if (file < 0 || write(file, plain.begin, span_length(plain)) != (ssize_t)span_length(plain) ||
      (changed_input(copy_of(path)) && futimens(file, long_ago) != 0) || rename(draft, path) != 0) {
    unlink(draft);
    remove_file(path);
  }
  if (file >= 0)
    close(file);
  free((char *)plain.begin);
}

static char *hiding_place(const char *output) {
  return format_text("%s/.%s%s", parent_of(output), WORKSPACE_PREFIX, basename(output));
}

char *tree_draft_of(const char *output) { return format_text("%s.trial", hiding_place(output)); }

/* The trial's file is older than its objects, so make replaces it even if nothing is put back. */
bool tree_swap_in(const char *output) {
  if (access(hiding_place(output), F_OK) != 0 && rename(output, hiding_place(output)) != 0)
    return false;
  return utimensat(AT_FDCWD, tree_draft_of(output), long_ago, 0) == 0 &&
         rename(tree_draft_of(output), output) == 0;
}

void tree_prepare_swap(const char *output) {
  /* One that is there already was left by a search that lost its guard too. */
  unlink(hiding_place(output));
  append_words(workspace_path(".", "swapped"), WORDS(output));
}

void tree_swap_back(void) {
  struct words outputs = read_words(workspace_path(".", "swapped"));
  for (size_t i = 0; i < outputs.count; i++) {
    unlink(tree_draft_of(outputs.items[i]));
    rename(hiding_place(outputs.items[i]), outputs.items[i]);
  }
}

void tree_forget_good_build(void) { unlink(workspace_path(".", "recorded")); }

void tree_note_plain(void) {
  unlink(workspace_path(".", "tainted"));
  tree_forget_good_build();
}

/* The objects must be newer than all that was made from a trial's. */
static void renew_objects(struct words outputs, useconds_t delay) {
  if (outputs.count)
    usleep(delay);
  for (size_t i = 0; i < outputs.count; i++) {
    const char *files[] = {outputs.items[i], libtool_note_of(outputs.items[i])};
    for (size_t j = 0; j < sizeof files / sizeof *files; j++)
      if (*stamp_of(copy_of(files[j])) && !changed_input(copy_of(files[j])))
        utimensat(AT_FDCWD, files[j], NULL, 0);
  }
}

static void put_back_files(struct words outputs) {
  words_sort(outputs);
  for (size_t i = 0; i < outputs.count; i++) {
    if (i && strcmp(outputs.items[i], outputs.items[i - 1]) == 0)
      continue;
    const char *note = libtool_note_of(outputs.items[i]);
    if (is_libtool_note(note) || *stamp_of(copy_of(note)))
      put_back_file(note);
    put_back_file(outputs.items[i]);
  }
}

static void remove_unfinished(void) {
  DIR *notes = opendir(workspace_path(".", "unfinished"));
  for (const struct dirent *note; notes && (note = readdir(notes));) {
    const char *path = workspace_path("unfinished", note->d_name);
    if (*stamp_of(path))
      remove_file(read_file(path).begin);
  }
  if (notes)
    closedir(notes);
}

static struct words put_back_all(void) {
  remove_unfinished();
  tree_swap_back();
  remove_tree(workspace_path(".", "plans"));
  struct words outputs = {0};
  words_add_all(&outputs, read_words(workspace_path(".", "tainted")));
  words_add_all(&outputs, read_words(workspace_path(".", "recorded")));
  put_back_files(outputs);
  tree_note_plain();
  renew_objects(outputs, LONGEST_CLOCK_TICK);
  return outputs;
}

bool tree_put_back(void) { return put_back_all().count > 0; }

/* A process that outlives even kill -9 of this one's group, or of all that are called instr. The
   process that runs the builds inherits the line, so this waits for that one too. */
static void start_guard(void) {
  int line[2];
  if (pipe2(line, O_CLOEXEC) != 0 || (guard = fork()) < 0)
    die("cannot start a process: %s", strerror(errno));
  line_to_guard = line[1];
  close(line[guard ? 0 : 1]);
  if (guard)
    return;
  setsid();
  prctl(PR_SET_NAME, "blame-guard");
  char farewell;
  if (read(line[0], &farewell, 1) != 1) {
    /* If the runner of builds was killed too, a stand-in may still be at work on a trial. */
    remove_tree(workspace_path(".", "plans"));
    flock(open(workspace_path(".", "bin"), O_RDONLY), LOCK_EX);
    /* The user's next make may have begun at once, and read a trial's object. */
    renew_objects(put_back_all(), ALMOST_A_SECOND);
  }
  remove_tree(workspace);
  _exit(0);
}

static void link_into_bin(const char *file, const char *name) {
  if (symlink(file, workspace_path("bin", name)) != 0)
    die("cannot create %s: %s", workspace_path("bin", name), strerror(errno));
}

void tree_open(void) {
  const char *plugin = own_file("instr.so");
  const char *stand_in = own_file("instr-gcc");
  if (!lock_folder(current_folder(), false)) {
    complain("waiting for another 'instr blame' in this folder to end");
    lock_folder(current_folder(), true);
  }
  if (!(workspace = make_temporary_folder(WORKSPACE_PREFIX)))
    die("cannot create a folder in %s: %s", folder_for_temporaries(), strerror(errno));
  start_guard();
  if (strchr(workspace, ':'))
    die("GCC cannot be led to %s; set TMPDIR to a folder without a colon", workspace);
  struct words folders =
      WORDS("bin", "plans", "commands", "good", "cache", "plain", "trials", "unfinished");
  for (size_t i = 0; i < folders.count; i++)
    if (mkdir(workspace_path(".", folders.items[i]), 0700) != 0)
      die("cannot create a folder in %s: %s", workspace, strerror(errno));
  struct words names = words_of_setting("", STAND_IN_NAMES);
  for (size_t i = 0; i < names.count; i++)
    link_into_bin(stand_in, names.items[i]);
  link_into_bin(plugin, "instr.so");
}

void tree_close(void) {
  if (guard && write(line_to_guard, "", 1) == 1)
    waitpid(guard, NULL, 0);
  guard = 0;
}
