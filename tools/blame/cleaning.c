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
    if (*at == '\\' && at[1] && quote != '\'')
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

const char *without_cleaning(const char *build) {
  const char *done = "";
  const char *command = ""; /* the simple command so far */
  const char *program = NULL;
  for (const char *at = build; *(at += strspn(at, " \t"));) {
    const char *end = end_of_word(at);
    const char *word = format_text("%.*s", (int)(end - at), at);
    const char *space = format_text("%.*s", (int)strspn(end, " \t"), end);
    const char *next = end + strlen(space);
    at = end;
    if (strchr(SEPARATORS, *word)) {
      done = format_text("%s%s%s%s", done, command, word, space);
      command = "";
      program = NULL;
      continue;
    }
    if (!program && !strchr(word, '='))
      program = basename(word);
    bool is_make = program && is_among(program, "make gmake ");
    bool is_ninja = program && strcmp(program, "ninja") == 0;
    if ((is_make || is_ninja) && strcmp(word, "clean") == 0) {
      /* With no goal behind it, cleaning is all that this command is for. */
      bool is_last = !*next || strchr(SEPARATORS "<>12", *next);
      command = is_last ? ": " : command;
    } else if (!program || strcmp(program, "cmake") != 0 || strcmp(word, "--clean-first") != 0) {
      command = format_text("%s%s%s", command, is_make ? without_always_make(word) : word, space);
    }
  }
  return format_text("%s%s", done, command);
}
