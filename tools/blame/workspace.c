#include "workspace.h"

#include "base/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *workspace;

char *workspace_path(const char *folder, const char *name) {
  return format_text("%s/%s/%s", workspace, folder, name);
}

char *name_of_hash(uint64_t hash) { return format_text("%016" PRIx64, hash); }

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

enum { COMPILE_FIELDS = sizeof(struct compile) / sizeof(const char *) };

void journal_add(const struct compile *compile) {
  const char *fields[COMPILE_FIELDS];
  memcpy(fields, compile, sizeof fields);
  write_file(workspace_path(".", "journal"), join_words((struct words){fields, COMPILE_FIELDS}),
             O_APPEND);
}

struct compile *journal_take(size_t *count) {
  struct words fields = read_words(workspace_path(".", "journal"));
  unlink(workspace_path(".", "journal"));
  *count = fields.count / COMPILE_FIELDS;
  struct compile *compiles = allocate(*count, sizeof *compiles);
  if (*count)
    memcpy(compiles, fields.items, *count * sizeof *compiles);
  return compiles;
}

void command_save(const char *name, const struct command *command) {
  char *path = workspace_path("commands", name);
  if (access(path, F_OK) == 0)
    return;
  struct words words = {0};
  words_add_all(&words, WORDS(command->folder, command->compiler,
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

static const char *variable_of(const struct command *command, const char *start) {
  for (size_t i = 0; i < command->environment.count; i++)
    if (has_prefix(command->environment.items[i], start))
      return command->environment.items[i] + strlen(start);
  return "";
}

struct words command_of_driver(const struct command *command) {
  struct words words = {0};
  words_add(&words, variable_of(command, "COLLECT_GCC="));
  words_add_all(&words, words_of_setting("COLLECT_GCC_OPTIONS",
                                         variable_of(command, "COLLECT_GCC_OPTIONS=")));
  return words;
}

const char *command_source(const struct command *command) {
  static const char options_with_value[] =
      "-A -D -F -I -U -MD -MMD -MF -MQ -MT -aux-info -dumpbase -dumpbase-ext -dumpdir -idirafter "
      "-imacros -imultiarch -imultilib -include -iprefix -iquote -isysroot -isystem -iwithprefix "
      "-iwithprefixbefore --param ";
  for (size_t i = 0; i < command->arguments.count; i++) {
    const char *word = command->arguments.items[i];
    if (word[0] != '-')
      return word;
    i += is_among(word, options_with_value);
  }
  return NULL;
}

bool command_has(const struct command *command, const char *prefix) {
  for (size_t i = 0; i < command->arguments.count; i++)
    if (has_prefix(command->arguments.items[i], prefix))
      return true;
  return false;
}
