#include "words.h"

#include "cli.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

void words_add(struct words *list, const char *word) {
  list->items = make_room(list->items, list->count, sizeof *list->items);
  list->items[list->count++] = word;
}

void words_add_all(struct words *list, struct words more) {
  for (size_t i = 0; i < more.count; i++)
    words_add(list, more.items[i]);
}

bool has_prefix(const char *word, const char *prefix) {
  return strncmp(word, prefix, strlen(prefix)) == 0;
}

bool is_among(const char *word, const char *choices) {
  for (const char *end; (end = strchr(choices, ' ')); choices = end + 1)
    if (span_is((struct span){choices, end}, word))
      return true;
  return false;
}

/* The length of the white space at `text`. Pasted text has no-break spaces and byte order marks. */
static size_t space_at(const char *text, bool is_typed) {
  if (is_typed && has_prefix(text, "\xc2\xa0"))
    return 2;
  if (is_typed && has_prefix(text, "\xef\xbb\xbf"))
    return 3;
  return isspace((unsigned char)*text) != 0;
}

static bool escapes(const char *text, char quote, bool is_typed) {
  if (text[0] != '\\' || !text[1])
    return false;
  return !is_typed || (quote ? quote == '"' && text[1] == '"' : strchr(" '\"", text[1]) != NULL);
}

/* Returns the quote that was left open, or zero. */
static char split(struct words *list, const char *text, bool is_typed) {
  char *out = allocate(strlen(text) + 1, 1);
  char quote = 0;
  while (*text) {
    if (space_at(text, is_typed)) {
      text += space_at(text, is_typed);
      continue;
    }
    words_add(list, out);
    for (; *text && (quote || !space_at(text, is_typed)); text++) {
      if (escapes(text, quote, is_typed))
        *out++ = *++text;
      else if (*text == quote)
        quote = 0;
      else if (!quote && (*text == '\'' || *text == '"'))
        quote = *text;
      else
        *out++ = *text;
    }
    out++;
  }
  return quote;
}

struct words words_of_setting(const char *variable, const char *value) {
  struct words list = {0};
  char quote = split(&list, value ? value : "", true);
  if (quote)
    die("%s has a %c that is not closed: %s", variable, quote, value);
  return list;
}

/* GCC takes any other @WORD, a pipe too, as the name of an input. */
static char *read_response_file(const char *path) {
  struct stat status;
  FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
  if (!file)
    return NULL;
  char *text = allocate((size_t)status.st_size + 1, 1);
  text[fread(text, 1, (size_t)status.st_size, file)] = '\0';
  fclose(file);
  return text;
}

static void expand(struct words *list, struct words arguments, int *files_left) {
  for (size_t i = 0; i < arguments.count; i++) {
    const char *word = arguments.items[i];
    char *text = word[0] == '@' && --*files_left > 0 ? read_response_file(word + 1) : NULL;
    if (text) {
      struct words inner = {0};
      split(&inner, text, false);
      expand(list, inner, files_left);
    } else {
      words_add(list, word);
    }
  }
}

struct words words_with_response_files(struct words arguments) {
  int files_left = 2000; /* GCC's own limit, which ends a loop */
  struct words list = {0};
  expand(&list, arguments, &files_left);
  return list;
}
