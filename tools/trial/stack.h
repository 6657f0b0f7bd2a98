/* Call stacks, named from debug information, or else from symbols. The names last until exit. */
#ifndef INSTR_TOOLS_TRIAL_STACK_H
#define INSTR_TOOLS_TRIAL_STACK_H

#include "base/words.h"
#include "shared/render/json.h"

struct frame {
  const char *function; /* or MODULE+0xADDRESS */
  const char *file;     /* empty if unknown; named stacks have one pointer for each */
  int line;
  bool is_system; /* in the C or C++ library, or their headers */
  const char *module;
  uint64_t address; /* within that */
  uint64_t offset;  /* of that address in its symbol, or in the module if it has none */
  int first_line;   /* of the function; zero if unknown */
};

/* Innermost first, up to main. Inlined functions are frames; instr's and the sanitizers' are not.
 */
struct stack {
  struct frame *frames;
  size_t count;
  bool is_in_sanitizer; /* which was running on the program's behalf */
};

/* A stack as places in files. Naming its frames is slow, and most stacks are never shown. */
struct raw_stack {
  struct file_place {
    const char *module;
    uint64_t address; /* as the module's own file numbers it */
    bool is_program;
  } * places;
  size_t count;
  uint64_t hash;     /* of the places, whatever their folders and the program are called */
  uint64_t identity; /* as the journal has it */
  uint64_t variant;  /* likewise */
  struct stack named;
  bool is_named;
  struct arena *arena;
};

/* It and its frames belong to the arena, which must not move until it has been named. */
struct raw_stack *raw_stack_new(struct arena *arena);
/* The module's path must last as long as the stack. */
void raw_stack_add(struct raw_stack *stack, struct file_place place);
/* A NULL stack has no frames. */
struct stack named_stack(struct raw_stack *stack);
/* The same, but its frames last only until another stack is named. */
struct stack briefly_named_stack(const struct raw_stack *stack);
/* Whether it is in libgcov or Clang's counterpart, which allocate as they write their counts. */
bool is_in_coverage_runtime(const struct raw_stack *stack);

struct stack stack_copy(struct stack stack, struct arena *arena);

/* frames.c */

enum { MOST_WRAPPERS = 3 };

/* From the innermost frame that is not the system's, if there is one. */
struct stack own_frames(struct stack stack);
/* The same, after the first frame. */
struct stack outer_frames(struct stack stack);
/* Whether a name, in lower case, has one of these words in it. Commas separate them. */
bool has_word(const char *name, const char *words);
/* From the first own frame whose function has none of those words. */
struct stack past_helpers(struct stack stack, const char *words);
/* From the first own frame that is not an allocator's wrapper. */
struct stack past_allocators(struct stack stack);
bool is_uncaught_exception(struct stack stack);
bool stack_has(struct stack stack, const char *function);
bool is_same_frame(const struct frame *a, const struct frame *b);
/* The innermost frame of `a` that is the same run of a function as one of `b`, or NULL. */
const struct frame *meeting_frame(struct stack a, struct stack b);

/* As "push (list.c:12) < parse_list (list.c:58)". The caller frees it. */
char *describe_stack(struct stack stack, size_t most_frames);
void json_stack(struct json *object, const char *key, struct stack stack);
void json_words(struct json *object, const char *key, struct words words);
/* Empty text is null too. */
void json_text_or_null(struct json *object, const char *key, const char *text);

#endif
