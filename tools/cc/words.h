/* Lists of words, for command lines. Nothing is freed, since an exec follows. */
#ifndef INSTR_TOOLS_CC_WORDS_H
#define INSTR_TOOLS_CC_WORDS_H

#include <stdbool.h>
#include <stddef.h>

struct words {
  const char **items;
  size_t count;
};

void words_add(struct words *list, const char *word);
void words_add_all(struct words *list, struct words more);
#define WORDS(...)                                                                                 \
  ((struct words){(const char *[]){__VA_ARGS__},                                                   \
                  sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})

/* A variable's words. White space parts them, and quotes join them. A backslash is kept, for
   patterns, unless it is before a space or a quote. Exits if a quote is left open. */
struct words words_of_setting(const char *variable, const char *value);

/* The arguments as GCC sees them, with each @FILE replaced by its words. */
struct words words_with_response_files(struct words arguments);

/* `choices` has a space after each word. */
bool is_among(const char *word, const char *choices);

#endif
