/* The user's command compiles everything, so that blame sees every source. After that, blame itself
   deletes what must be made again. To run the whole command for each trial would then cost a
   process or ten for each file and, under Autotools, several runs of configure. The caller checks
   that the shorter command does all that is needed. */
#include "tree.h"

#include "base/cli.h"

#include <string.h>

#define SEPARATORS ";&|()\n"

/* As it is typed, with its quotes. A separator is a word by itself. */
static const char *end_of_word(const char *at) {
  if (strchr(SEPARATORS, *at))
    return at + 1;
  for (int quote = 0; *at && (quote || !strchr(" \t" SEPARATORS, *at)); at++) {
    if ((*at == '\\' && at[1] && quote != '\'') || has_prefix(at, ">&"))
      at++;
    else if (*at == quote || (!quote && strchr("'\"`", *at)))
      quote = quote ? '\0' : *at;
  }
  return at;
}

/* The letter may be among other options, as in -sBj8. It is part of a value after any other. */
static const char *without_always_make(const char *word) {
  if (strcmp(word, "--always-make") == 0 || strcmp(word, "-B") == 0)
    return "";
  size_t before = word[0] == '-' ? 1 + strspn(word + 1, "eikrRsw") : 0;
  return before && word[before] == 'B' ? format_text("%.*s%s", (int)before, word, word + before + 1)
                                       : word;
}

/* A simple command, as far as it has been read. */
struct simple_command {
  const char *text, *program, *last_word;
  bool cleans, has_other_goal;
};

static bool is_goal(const char *word, const char *before) {
  return !strchr("-<>", *word) && !is_digit(*word) && !strchr(word, '=') &&
         !has_suffix(before, ">") && !is_among(before, "-C -f -I -o -W --directory --file ");
}

static void add_word(struct simple_command *command, const char *word, const char *space) {
  bool is_make = is_among(command->program, "make gmake ");
  bool has_goals = is_make || strcmp(command->program, "ninja") == 0;
  bool is_cleaning =
      has_goals ? strcmp(word, "clean") == 0
                : strcmp(command->program, "cmake") == 0 && strcmp(word, "--clean-first") == 0;
  command->cleans |= has_goals && is_cleaning;
  command->has_other_goal |= has_goals && !is_cleaning && is_goal(word, command->last_word);
  if (!*command->program && !strchr(word, '='))
    command->program = basename(word);
  if (!is_cleaning)
    command->text =
        format_text("%s%s%s", command->text, is_make ? without_always_make(word) : word, space);
  command->last_word = word;
}

static const char *end_command(struct simple_command *command) {
  const char *text = command->cleans && !command->has_other_goal ? ": " : command->text;
  *command = (struct simple_command){"", "", .last_word = ""};
  return text;
}

const char *without_cleaning(const char *build) {
  const char *done = "";
  struct simple_command command = {0};
  end_command(&command);
  for (const char *at = build; *(at += strspn(at, " \t"));) {
    const char *end = end_of_word(at);
    const char *word = format_text("%.*s", (int)(end - at), at);
    const char *space = format_text("%.*s", (int)strspn(end, " \t"), end);
    at = end;
    if (strchr(SEPARATORS, *word))
      done = format_text("%s%s%s%s", done, end_command(&command), word, space);
    else
      add_word(&command, word, space);
  }
  return format_text("%s%s", done, end_command(&command));
}
