#include "words.h"

#include "cli.h"

#include <ctype.h>
#include <libiberty/libiberty.h>
#include <string.h>

void words_add(struct words *list, const char *word) {
  list->items = make_room(list->items, list->count, sizeof *list->items);
  list->items[list->count++] = word;
}

void words_add_all(struct words *list, struct words more) {
  for (size_t i = 0; i < more.count; i++)
    words_add(list, more.items[i]);
}

bool is_among(const char *word, const char *choices) {
  for (const char *end; (end = strchr(choices, ' ')); choices = end + 1)
    if (span_is((struct span){choices, end}, word))
      return true;
  return false;
}

/* The length of the white space at `text`. Pasted text has no-break spaces and byte order marks. */
static size_t space_at(const char *text) {
  if (has_prefix(text, "\xc2\xa0"))
    return 2;
  if (has_prefix(text, "\xef\xbb\xbf"))
    return 3;
  return isspace((unsigned char)*text) != 0;
}

static bool escapes(const char *text, char quote) {
  if (text[0] != '\\' || !text[1])
    return false;
  return quote ? quote == '"' && text[1] == '"' : strchr(" '\"", text[1]) != NULL;
}

/* Returns the quote that was left open, or zero. */
static char split(struct words *list, const char *text) {
  char *out = allocate(strlen(text) + 1, 1);
  char quote = 0;
  while (*text) {
    if (space_at(text)) {
      text += space_at(text);
      continue;
    }
    words_add(list, out);
    for (; *text && (quote || !space_at(text)); text++) {
      if (escapes(text, quote))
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
  char quote = split(&list, value ? value : "");
  if (quote)
    die("%s has a %c that is not closed: %s", variable, quote, value);
  return list;
}

struct words words_with_response_files(struct words arguments) {
  /* expandargv takes a whole command line, and it is what GCC itself calls. */
  struct words line = {0};
  words_add(&line, "gcc");
  words_add_all(&line, arguments);
  int count = (int)line.count;
  words_add(&line, NULL);
  char **expanded = (char **)line.items;
  expandargv(&count, &expanded);
  return (struct words){(const char **)expanded + 1, (size_t)count - 1};
}
