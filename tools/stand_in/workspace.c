#include "workspace.h"

#include "base/cli.h"
#include "shared/base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *workspace;

char *workspace_path(const char *folder, const char *name) {
  return format_text("%s/%s/%s", workspace, folder, name);
}

static char *name_of_hash(uint64_t hash) { return format_text("%016" PRIx64, hash); }

char *hash_of_text(const char *text) { return name_of_hash(hash_string(0, text)); }

char *hash_of_bytes(struct span bytes) {
  return name_of_hash(hash_bytes(0, bytes.begin, span_length(bytes)));
}

void replace_file(const char *path, struct span bytes) {
  char *draft = format_text("%s.%d", path, getpid());
  write_file(draft, bytes, O_TRUNC);
  if (rename(draft, path) != 0)
    die("cannot write %s: %s", path, strerror(errno));
  free(draft);
}

struct words read_words(const char *path) {
  return split_words(read_file(path));
}

void append_words(const char *path, struct words words) {
  write_file(path, join_words(words), O_APPEND);
}

struct plan plan_parse(const char *text) {
  struct plan plan = {0};
  char *rest = format_text("%s", text);
  for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
    if (has_prefix(line, "good ") || has_prefix(line, "bad "))
      plan.baseline = strchr(line, ' ') + 1;
    else if (has_prefix(line, "swap "))
      words_add(&plan.swaps, line + strlen("swap "));
    else if (has_prefix(line, "hunk "))
      words_add(&plan.hunks, line + strlen("hunk "));
    else if (line[0] == '-')
      words_add(&plan.flags, line);
    plan.is_good |= has_prefix(line, "good ");
    plan.is_portable |= strcmp(line, "portable") == 0;
    plan.is_recording |= strcmp(line, "record") == 0;
  }
  plan.steering = rest ? rest : "";
  return plan;
}

/* Steps */

enum { STEP_FIELDS = sizeof(struct step) / sizeof(const char *) };

bool has_ended(const struct step *step, const char *ending) {
  return strcmp(step->ending, ending) == 0;
}

void step_append(const char *path, const struct step *step) {
  const char *fields[STEP_FIELDS];
  memcpy(fields, step, sizeof fields);
  append_words(path, (struct words){fields, STEP_FIELDS});
}

struct step *steps_read(const char *path, size_t *count) {
  struct words fields = read_words(path);
  *count = fields.count / STEP_FIELDS;
  struct step *steps = allocate(*count, sizeof *steps);
  if (*count)
    memcpy(steps, fields.items, *count * sizeof *steps);
  return steps;
}

/* Commands */

void command_save(const char *name, const struct command *command) {
  char *path = workspace_path("commands", name);
  if (access(path, F_OK) == 0)
    return;
  struct words words = {0};
  words_add_all(&words, WORDS(command->folder, command->program,
                              format_text("%zu", command->arguments.count)));
  words_add_all(&words, command->arguments);
  words_add_all(&words, command->environment);
  replace_file(path, join_words(words));
}

struct command command_load(const char *name) {
  enum { HEAD = 3 };
  struct words words = read_words(workspace_path("commands", name));
  if (words.count < HEAD)
    die("the temporary folder %s has been emptied", workspace);
  size_t count = strtoul(words.items[2], NULL, 10);
  return (struct command){words.items[0],
                          words.items[1],
                          {words.items + HEAD, count},
                          {words.items + HEAD + count, words.count - HEAD - count}};
}

const char *command_variable(const struct command *command, const char *start) {
  for (size_t i = 0; i < command->environment.count; i++)
    if (has_prefix(command->environment.items[i], start))
      return command->environment.items[i] + strlen(start);
  return "";
}

struct words command_of_driver(const struct command *command) {
  struct words words = {0};
  words_add(&words, command_variable(command, "COLLECT_GCC="));
  words_add_all(&words, words_of_setting("COLLECT_GCC_OPTIONS",
                                         command_variable(command, "COLLECT_GCC_OPTIONS=")));
  return words;
}

bool command_runs(const struct command *command, const char *program) {
  return strcmp(basename(command->program), program) == 0;
}

bool command_takes_value(const struct command *command, const char *option) {
  return is_among(
      option,
      command_runs(command, "collect2")
          ? "-L -Map -R -T -dynamic-linker -e -h -l -m -plugin -rpath -rpath-link -soname -u -z "
            "--defsym --dependency-file --dynamic-list --exclude-libs --version-script --wrap "
            "-retain-symbols-file -version-script "
          : "-A -D -F -I -J -U -MD -MMD -MF -MQ -MT -aux-info -auxbase -auxbase-strip -dumpbase "
            "-dumpbase-ext -dumpdir -fintrinsic-modules-path -idirafter -imacros -imultiarch "
            "-imultilib -include -iprefix -iquote -isysroot -isystem -iwithprefix "
            "-iwithprefixbefore --param ");
}

const char *command_source(const struct command *command) {
  for (size_t i = 0; i < command->arguments.count; i++) {
    const char *word = command->arguments.items[i];
    if (word[0] != '-')
      return word;
    i += command_takes_value(command, word);
  }
  return NULL;
}

bool command_has(const struct command *command, const char *prefix) {
  for (size_t i = 0; i < command->arguments.count; i++)
    if (has_prefix(command->arguments.items[i], prefix))
      return true;
  return false;
}

const char *command_path(const struct command *command, const char *path) {
  return path[0] == '/' ? path : format_text("%s/%s", command->folder, path);
}

/* Files */

char *cached_object(const char *command, const char *code) {
  return workspace_path("cache", format_text("%s-%s.o", command, code));
}

const char *stamp_of(const char *path) {
  struct stat file;
  if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
    return "";
  return format_text("%ld %ld.%ld", file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

/* STEM.inputs has the path, the stamp and the hash of each. The build may write a source anew each
   time, with or without a change. */
const char *changed_input(const char *stem) {
  struct words inputs = read_words(format_text("%s.inputs", stem));
  for (const char **input = inputs.items; input < inputs.items + inputs.count; input += 3)
    if (strcmp(stamp_of(input[0]), input[1]) != 0 &&
        strcmp(hash_of_bytes(read_file(input[0])), input[2]) != 0)
      return input[0];
  return NULL;
}

bool has_changed_since(const char *path, const char *other) {
  struct stat first;
  struct stat second;
  if (stat(path, &first) != 0 || stat(other, &second) != 0)
    return false;
  return first.st_ctim.tv_sec != second.st_ctim.tv_sec
             ? first.st_ctim.tv_sec > second.st_ctim.tv_sec
             : first.st_ctim.tv_nsec > second.st_ctim.tv_nsec;
}

bool is_system_file(const char *path) {
  static const char *const own[] = {"/usr/local/", "/usr/src/"};
  static const char *const packaged[] = {"/usr/", "/bin/", "/sbin/", "/lib/", "/lib32/", "/lib64/"};
  const char *real = realpath(path, NULL);
  bool is_packaged = false;
  for (size_t i = 0; real && i < sizeof packaged / sizeof *packaged; i++)
    is_packaged |= has_prefix(real, packaged[i]);
  for (size_t i = 0; real && i < sizeof own / sizeof *own; i++)
    is_packaged &= !has_prefix(real, own[i]);
  return is_packaged;
}
