#include "words.h"

#include "cli.h"
#include "shared/base/table.h"

#include <ctype.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

void words_add(struct words *list, const char *word) {
  list->items = make_room(list->items, list->count + 1, sizeof *list->items);
  list->items[list->count++] = word;
  list->items[list->count] = NULL;
}

void words_add_all(struct words *list, struct words more) {
  for (size_t i = 0; i < more.count; i++)
    words_add(list, more.items[i]);
}

struct words words_until_null(char **items) {
  struct words list = {(const char **)items, 0};
  while (items[list.count])
    list.count++;
  return list;
}

struct words words_copy(struct words list, struct arena *arena) {
  struct words copy = {arena_allocate(arena, (list.count + 1) * sizeof *list.items), list.count};
  for (size_t i = 0; i < list.count; i++)
    copy.items[i] = arena_string(arena, list.items[i]);
  return copy;
}

void words_add_once(struct words *list, const char *word) {
  if (!words_have(*list, word))
    words_add(list, word);
}

bool words_have(struct words list, const char *word) {
  for (size_t i = 0; i < list.count; i++)
    if (strcmp(list.items[i], word) == 0)
      return true;
  return false;
}

static int word_order(const void *left, const void *right) { return strcmp(left, right); }

void words_sort(struct words list) { sort_rows((void **)list.items, list.count, word_order); }

bool words_are_equal(struct words a, struct words b) {
  bool are_equal = a.count == b.count;
  for (size_t i = 0; are_equal && i < a.count; i++)
    are_equal = strcmp(a.items[i], b.items[i]) == 0;
  return are_equal;
}

struct span join_words(struct words words) {
  struct text text;
  FILE *out = text_open(&text);
  for (size_t i = 0; i < words.count; i++)
    fwrite(words.items[i], 1, strlen(words.items[i]) + 1, out);
  const char *bytes = text_close(&text);
  return (struct span){bytes, bytes + text.size};
}

struct words split_words(struct span bytes) {
  struct words words = {0};
  for (const char *word; span_take_strings(&bytes, &word, 1);)
    words_add(&words, word);
  return words;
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
  char **expanded = (char **)line.items;
  expandargv(&count, &expanded);
  return (struct words){(const char **)expanded + 1, (size_t)count - 1};
}

/* What a terminal would act on is made by printf, so the line is safe to show. */
static void write_shell_word(struct sink *sink, const char *word) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
  if (*word && !word[strspn(word, plain)]) {
    sink_text(sink, word);
    return;
  }
  sink_text(sink, "'");
  for (struct span rest = span_of(word); rest.begin < rest.end;) {
    unsigned char c = (unsigned char)*rest.begin;
    size_t length = c == '\n' ? 1 : printable_length(rest);
    char escape[sizeof "'\"$(printf '\\377')\"'"];
    snprintf(escape, sizeof escape, "'\"$(printf '\\%03o')\"'", c);
    if (c == '\'')
      sink_text(sink, "'\\''");
    else if (length)
      sink_bytes(sink, rest.begin, length);
    else
      sink_text(sink, escape);
    rest.begin += length ? length : 1;
  }
  sink_text(sink, "'");
}

char *command_text(struct words command) {
  struct text text;
  struct output output;
  struct sink *sink = output_to_stream(&output, text_open(&text), "memory");
  for (size_t i = 0; i < command.count; i++) {
    sink_text(sink, i ? " " : "");
    write_shell_word(sink, command.items[i]);
  }
  sink_flush(sink);
  return text_close(&text);
}

char *shell_command(struct words command) {
  char *text = command_text(command);
  /* The shell would take an unquoted `a=b` here for a variable. */
  char *line = format_text("%s%s", strchr(command.items[0], '=') ? "command " : "", text);
  free(text);
  return line;
}
