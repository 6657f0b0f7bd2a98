/* What the frames of a named stack say, and how they are shown. */
#include "stack.h"

#include "base/cli.h"
#include "base/paths.h"
#include "shared/render/report.h"

#include <string.h>

struct stack own_frames(struct stack stack) {
  for (size_t i = 0; i < stack.count; i++)
    if (!stack.frames[i].is_system)
      return (struct stack){.frames = stack.frames + i, .count = stack.count - i};
  return stack;
}

bool stack_has(struct stack stack, const char *function) {
  for (size_t i = 0; i < stack.count; i++)
    if (strcmp(stack.frames[i].function, function) == 0)
      return true;
  return false;
}

bool is_same_frame(const struct frame *a, const struct frame *b) {
  return a->module == b->module && a->address == b->address;
}

/* Either stack may have lost its outer frames. */
const struct frame *meeting_frame(struct stack a, struct stack b) {
  for (size_t i = 0; i < a.count; i++)
    for (size_t j = 0; j < b.count; j++) {
      bool meets = strcmp(a.frames[i].function, b.frames[j].function) == 0;
      for (size_t out = 1; meets && i + out < a.count && j + out < b.count; out++)
        meets = a.frames[i + out].line == b.frames[j + out].line &&
                strcmp(a.frames[i + out].function, b.frames[j + out].function) == 0;
      if (meets)
        return &a.frames[i];
    }
  return NULL;
}

bool has_word(const char *name, const char *words) {
  char lower[128] = "";
  for (size_t i = 0; name[i] && i < sizeof lower - 1; i++)
    lower[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
  struct span list = span_of(words);
  for (struct span word; span_next_item(&list, &word);)
    if (memmem(lower, strlen(lower), word.begin, span_length(word)))
      return true;
  return false;
}

struct stack outer_frames(struct stack stack) {
  return own_frames((struct stack){.frames = stack.frames + 1, .count = stack.count - 1});
}

struct stack past_helpers(struct stack stack, const char *words) {
  stack = own_frames(stack);
  for (int i = 0; i < MOST_WRAPPERS && stack.count > 1 && has_word(stack.frames->function, words);
       i++)
    stack = outer_frames(stack);
  return stack;
}

struct stack past_allocators(struct stack stack) {
  return past_helpers(stack, "alloc,strdup,strndup,memdup,operator new");
}

bool is_uncaught_exception(struct stack stack) {
  struct stack own = own_frames(stack);
  stack.count -= own.count;
  return stack_has(stack, "std::terminate") && !stack_has(stack, "__gxx_personality_v0") &&
         (stack_has(stack, "__cxa_throw") || stack_has(stack, "__cxa_rethrow"));
}

char *describe_stack(struct stack stack, size_t most_frames) {
  struct text text;
  FILE *out = text_open(&text);
  /* How libc started the thread is of no interest. */
  while (stack.count > 1 && stack.frames[stack.count - 1].is_system &&
         !own_frames(stack).frames->is_system)
    stack.count--;
  for (size_t i = 0; i < stack.count && i < most_frames; i++) {
    const struct frame *frame = &stack.frames[i];
    fprintf(out, "%s%s", i ? " < " : "", frame->function);
    if (*frame->file)
      fprintf(out, " (%s:%d)", path_below(frame->file, current_folder()), frame->line);
  }
  return text_close(&text);
}

void json_stack(struct json *object, const char *key, struct stack stack) {
  struct json list = JSON_LIST(json_item(object, key));
  for (size_t i = 0; i < stack.count; i++) {
    struct json frame = JSON_OBJECT(json_item(&list, NULL));
    json_text(&frame, "function", stack.frames[i].function);
    json_text(&frame, "file", stack.frames[i].file);
    json_whole(&frame, "line", stack.frames[i].line);
    if (stack.frames[i].is_system)
      json_flag(&frame, "system", true);
    json_end(&frame);
  }
  json_end(&list);
}

void json_text_or_null(struct json *object, const char *key, const char *text) {
  if (text && *text)
    json_text(object, key, text);
  else
    sink_text(json_item(object, key), "null");
}

void json_words(struct json *object, const char *key, struct words words) {
  struct json list = JSON_LIST(json_item(object, key));
  for (size_t i = 0; i < words.count; i++)
    json_text(&list, NULL, words.items[i]);
  json_end(&list);
}
