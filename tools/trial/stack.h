/* Call stacks, named from debug information, or else from symbols. All of it lasts until exit. */
#ifndef INSTR_TOOLS_TRIAL_STACK_H
#define INSTR_TOOLS_TRIAL_STACK_H

#include "shared/render/json.h"

struct frame {
  const char *function; /* or MODULE+0xADDRESS */
  const char *file;     /* empty if unknown */
  int line;
  bool is_system; /* in the C or C++ library, or their headers */
  const char *module;
  uint64_t address; /* within that */
};

/* Innermost first, up to main. Inlined functions are frames; instr's and the sanitizers' are not.
 */
struct stack {
  struct frame *frames;
  size_t count;
  bool is_in_sanitizer; /* which was running on the program's behalf */
};

/* Adds the frames at an address, as the module's own file numbers it. */
void stack_add(struct stack *stack, const char *module, uint64_t address);
/* For addresses in a process whose /proc/PID/maps is given. */
struct stack stack_in_process(const uint64_t *addresses, size_t count, const char *maps);
void stack_free(struct stack *stack);
struct stack stack_copy(struct stack stack);

/* From the innermost frame that is not the system's, if there is one. */
struct stack own_frames(struct stack stack);
bool stack_has(struct stack stack, const char *function);
bool is_same_frame(const struct frame *a, const struct frame *b);

/* As "push (list.c:12) < parse_list (list.c:58)". The caller frees it. */
char *describe_stack(struct stack stack, size_t most_frames);
void json_stack(struct json *object, const char *key, struct stack stack);
void json_command(struct json *object, const char *key, char **command);

#endif
