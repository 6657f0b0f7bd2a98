/* A file has one stack of contexts, in which no key is open twice. A thread's own
   stack may repeat keys, so the file gets only the innermost of each, and is brought
   into line whenever that changes or another thread writes. */
#include "core/events.h"

/* `out` needs room for EVENT_ESCAPE_LENGTH times the text. */
size_t escape_event_text(char *out, const char *text) {
  char *next = out;
  for (; *text; text++) {
    const char *escape = *text == ';'                            ? "\\x3b"
                         : *text == '\n'                         ? "\\x0a"
                         : *text == '\r'                         ? "\\x0d"
                         : *text == '\\' && event_unescape(text) ? "\\x5c"
                                                                 : NULL;
    if (escape)
      memcpy(next, escape, EVENT_ESCAPE_LENGTH);
    else
      *next = *text;
    next += escape ? EVENT_ESCAPE_LENGTH : 1;
  }
  return (size_t)(next - out);
}

static const struct context *context_at(const struct context_stack *stack, size_t index) {
  return (const struct context *)stack->contexts.bytes + index;
}

const struct context *contexts_top(const struct context_stack *stack) {
  return stack->depth ? context_at(stack, stack->depth - 1) : NULL;
}

/* Makes context number `index` visible. Returns what goes in its `shadowed`. */
static size_t show(struct context_stack *stack, size_t index, const struct event_name *key) {
  size_t *visible = stack->visible.bytes;
  size_t kept = 0;
  size_t shadowed = 0;
  for (size_t i = 0; i < stack->visible_count; i++)
    if (context_at(stack, visible[i])->key == key)
      shadowed = visible[i] + 1;
    else
      visible[kept++] = visible[i];
  visible[kept] = index;
  stack->visible_count = kept + 1;
  return shadowed;
}

void contexts_push(struct context_stack *stack, const struct event_name *key, const char *value,
                   uint64_t serial) {
  struct context context = {.key = key, .serial = serial};
  context.value_start = stack->depth ? contexts_top(stack)->value_end : 0;
  if (!buffer_reserve(&stack->contexts, (stack->depth + 1) * sizeof context) ||
      !buffer_reserve(&stack->visible, (stack->visible_count + 1) * sizeof(size_t)) ||
      !buffer_reserve(&stack->values,
                      context.value_start + EVENT_ESCAPE_LENGTH * strlen(value) + 1))
    return;
  context.value_end = context.value_start +
                      escape_event_text((char *)stack->values.bytes + context.value_start, value);
  context.shadowed = show(stack, stack->depth, key);
  ((struct context *)stack->contexts.bytes)[stack->depth] = context;
  atomic_signal_fence(memory_order_seq_cst);
  stack->depth++;
}

void contexts_pop(struct context_stack *stack) {
  size_t shadowed = context_at(stack, --stack->depth)->shadowed;
  size_t *visible = stack->visible.bytes;
  size_t place = --stack->visible_count;
  if (!shadowed)
    return;
  for (; place > 0 && visible[place - 1] >= shadowed; place--)
    visible[place] = visible[place - 1];
  visible[place] = shadowed - 1;
  stack->visible_count++;
}

/* A push if there is a value, or else a pop. */
static void write_line(struct events *events, const struct event_name *key,
                       const struct span *value) {
  struct event_file *file = &events->file;
  event_file_start_line(file);
  event_file_write(file, value ? "P" : "O", 1);
  event_file_write(file, key->line_start.begin + 1, span_length(key->line_start) - (value ? 1 : 2));
  if (value)
    event_file_write(file, value->begin, span_length(*value));
  event_file_write(file, "\n", 1);
  events->promised_length = file->flushed + file->used;
  events->promised_count = value ? events->open_count + 1 : events->open_count - 1;
  atomic_signal_fence(memory_order_seq_cst);
  event_file_commit(file);
  atomic_signal_fence(memory_order_seq_cst);
  events->open_count = events->promised_count;
}

static void close_down_to(struct events *events, size_t count) {
  const struct context *open = events->open_contexts.bytes;
  while (events->open_count > count)
    write_line(events, open[events->open_count - 1].key, NULL);
}

/* Makes `context` the file's context number *count. */
static void put(struct events *events, size_t *count, const struct context_stack *stack,
                const struct context *context) {
  struct context *open = events->open_contexts.bytes;
  if (*count >= events->open_count || open[*count].serial != context->serial) {
    close_down_to(events, *count);
    const char *values = stack->values.bytes;
    open[events->open_count] = *context;
    write_line(events, context->key,
               &(struct span){values + context->value_start, values + context->value_end});
  }
  ++*count;
}

static void put_all(struct events *events, size_t *count, const struct thread_events *thread) {
  const struct context_stack *by_hand = &thread->by_hand;
  const size_t *visible = by_hand->visible.bytes;
  const struct context *function = contexts_top(&thread->functions);
  const struct context *hidden = NULL;
  for (size_t i = 0; function && i < by_hand->visible_count; i++) {
    const struct context *rival = context_at(by_hand, visible[i]);
    if (rival->key == function->key && rival->serial < function->serial)
      hidden = rival;
    else if (rival->key == function->key)
      function = NULL;
  }
  for (size_t i = 0; i <= by_hand->visible_count; i++) {
    const struct context *next =
        i < by_hand->visible_count ? context_at(by_hand, visible[i]) : NULL;
    if (function && (!next || function->serial < next->serial)) {
      put(events, count, &thread->functions, function);
      function = NULL;
    }
    if (next && next != hidden)
      put(events, count, by_hand, next);
  }
}

void contexts_write(struct events *events, const struct thread_events *thread) {
  size_t count = 0;
  if (thread && buffer_reserve(&events->open_contexts,
                               (thread->by_hand.visible_count + 1) * sizeof(struct context)))
    put_all(events, &count, thread);
  close_down_to(events, count);
  events->file_thread = thread;
}

static void find_visible_again(struct context_stack *stack) {
  stack->visible_count = 0;
  for (size_t i = 0; i < stack->depth; i++)
    show(stack, i, context_at(stack, i)->key);
}

void events_repair(struct events *events, struct thread_events *thread) {
  find_visible_again(&thread->by_hand);
  find_visible_again(&thread->functions);
  struct event_file *file = &events->file;
  if (!file->tail)
    return;
  file->used = file->tail->position % (1 << EVENT_TAIL_USED_BITS);
  if (file->flushed + file->used == events->promised_length)
    events->open_count = events->promised_count;
  events->promised_length = UINT64_MAX;
  events->file_thread = NULL;
}
