/* A function drops a block and returns, and its caller calls one that reports the error and exits.
   The new frames lie where the old ones did, and any gap in them still shows the lost pointer.

   So the stack is copied when the allocation fails. In a frame that is younger than that, a word
   that has not changed since is no pointer of the program's. It may be a register that was saved in
   the same place twice, so the unwinder supplies each frame's registers. */
#include "heap/preloaded.h"

#include "os/system.h"

#include <string.h>
#include <unwind.h>

enum { COPIED_WORDS = 8192, WORDS_BENEATH = 2048 };

#ifdef __x86_64__
static const int saved_registers[] = {3, 6, 12, 13, 14, 15};
#else
static const int saved_registers[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
#endif
enum { SAVED_COUNT = sizeof saved_registers / sizeof *saved_registers };

struct frames {
  size_t count;
  struct {
    uintptr_t bottom; /* the stack pointer, as the frame made its call */
    uintptr_t resumes_at;
    uintptr_t registers[SAVED_COUNT];
  } each[2 * MOST_FRAMES];
};

/* It is in a mapping of its own, which no leak check reads. */
static struct old_stack {
  const char *thread;
  const uintptr_t *start;
  struct frames at_failure, at_end;
  uintptr_t words[COPIED_WORDS];
} * old;

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *argument) {
  struct frames *frames = argument;
  frames->each[frames->count].bottom = _Unwind_GetCFA(context);
  frames->each[frames->count].resumes_at = _Unwind_GetIP(context);
  for (size_t i = 0; i < SAVED_COUNT; i++)
    frames->each[frames->count].registers[i] = _Unwind_GetGR(context, saved_registers[i]);
  return ++frames->count < sizeof frames->each / sizeof *frames->each ? _URC_NO_REASON
                                                                      : _URC_END_OF_STACK;
}

static void copy_stack(void *stack) {
  struct old_stack *copy = map_private(sizeof *copy);
  if (!copy)
    return;
  copy->thread = thread_pointer();
  copy->start = (const uintptr_t *)((uintptr_t)stack & -SMALLEST_PAGE) - WORDS_BENEATH;
  for (size_t i = 0; i < COPIED_WORDS; i += SMALLEST_PAGE / sizeof *copy->words)
    if (is_readable(copy->start + i))
      memcpy(copy->words + i, copy->start + i, SMALLEST_PAGE);
  _Unwind_Backtrace(take_frame, &copy->at_failure);
  old = copy;
}

void remember_stack(void) {
  tracer_run_apart(probe_tracer(), copy_stack, __builtin_frame_address(0));
}

/* A frame that makes the same call from the same place is taken to have been there all along. The
   frame beneath it is then the function that it called, and the one beneath that is younger. */
static const char *top_of_young_frames(const struct ending *ending) {
  const struct frames *now = &old->at_end;
  for (size_t i = 1; i < now->count; i++)
    for (size_t j = 0; j < old->at_failure.count && now->each[i].bottom > (uintptr_t)ending->stack;
         j++)
      if (now->each[i].bottom == old->at_failure.each[j].bottom &&
          now->each[i].resumes_at == old->at_failure.each[j].resumes_at)
        return (const char *)now->each[i - 1].bottom;
  return NULL;
}

const char *visit_young_frames(const struct ending *ending,
                               void (*visit)(uintptr_t word, void *context), void *context) {
  if (!old || old->thread != thread_pointer())
    return ending->stack;
  const char *top = top_of_young_frames(ending);
  const uintptr_t *word = (const uintptr_t *)((uintptr_t)ending->stack & -sizeof *word);
  if (top <= (const char *)word || top > (const char *)(old->start + COPIED_WORDS) ||
      word < old->start - COPIED_WORDS)
    return ending->stack;
  for (; (const char *)word < top; word++)
    if (word < old->start || *word != old->words[word - old->start])
      visit(*word, context);
  for (size_t i = 0; i < old->at_end.count; i++)
    for (size_t j = 0; j < SAVED_COUNT && old->at_end.each[i].bottom >= (uintptr_t)ending->stack;
         j++)
      visit(old->at_end.each[i].registers[j], context);
  return top;
}

void find_young_frames(void) {
  if (!old || old->thread != thread_pointer())
    return;
  old->at_end.count = 0;
  _Unwind_Backtrace(take_frame, &old->at_end);
}
