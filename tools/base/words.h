/* Lists of words: command lines, environments, and the operands of a subcommand. */
#ifndef INSTR_TOOLS_BASE_WORDS_H
#define INSTR_TOOLS_BASE_WORDS_H

#include "shared/base/arena.h"
#include "shared/base/span.h"

/* A zeroed list is empty. In any other that this file makes, a NULL follows the last item, as exec
   wants. A list does not own its words. */
struct words {
  const char **items;
  size_t count;
};

/* For a list that has only ever grown by these two. The caller may free `items`. */
void words_add(struct words *list, const char *word);
void words_add_all(struct words *list, struct words more);
/* Adds it only if the list does not have it. */
void words_add_once(struct words *list, const char *word);
#define WORDS(...)                                                                                 \
  ((struct words){(const char *[]){__VA_ARGS__, NULL},                                             \
                  sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})
/* The items up to a NULL, in place. */
struct words words_until_null(char **items);
/* The list and its words, all in the arena. */
struct words words_copy(struct words list, struct arena *arena);
bool words_are_equal(struct words a, struct words b);
bool words_have(struct words list, const char *word);
void words_sort(struct words list);

/* Between a list and bytes in which a zero ends each word. The caller frees `begin` or `items`. */
struct span join_words(struct words words);
struct words split_words(struct span bytes);

/* A variable's words. White space parts them, and quotes join them. A backslash is kept, for
   patterns, unless it is before a space or a quote. Exits if a quote is left open. */
struct words words_of_setting(const char *variable, const char *value);

/* The arguments as GCC sees them, with each @FILE replaced by its words. */
struct words words_with_response_files(struct words arguments);

/* As a shell would need it typed, and safe to show on a terminal. The caller frees the result. */
char *command_text(struct words command);
/* The same for a line that a shell is to run. */
char *shell_command(struct words command);

/* `choices` has a space after each word. */
bool is_among(const char *word, const char *choices);

#endif
