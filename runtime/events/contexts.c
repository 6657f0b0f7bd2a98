/* A file has one stack of contexts, in which no key is open twice. A thread's own
   stack may repeat keys, so the file gets only the innermost of each, and is brought
   into line whenever that changes or another thread writes. */
#include "events/events.h"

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

static void put_on_top(struct context_stack *stack, struct context context) {
  context.shadowed = show(stack, stack->depth, context.key);
  ((struct context *)stack->contexts.bytes)[stack->depth] = context;
  atomic_signal_fence(memory_order_seq_cst);
  stack->depth++;
}

void contexts_push(struct context_stack *stack, const struct event_name *key, const char *value,
                   uint64_t serial, uint64_t session) {
  struct context context = {.key = key, .serial = serial, .session = session};
  context.value_start = stack->depth ? contexts_top(stack)->value_end : 0;
  struct span text = span_of(value);
  if (!buffer_reserve(&stack->contexts, (stack->depth + 1) * sizeof context) ||
      !buffer_reserve(&stack->visible, (stack->visible_count + 1) * sizeof(size_t)) ||
      !buffer_reserve(&stack->values,
                      context.value_start + EVENT_ESCAPE_LENGTH * span_length(text) + 1))
    return;
  context.value_end =
      context.value_start + event_escape((char *)stack->values.bytes + context.value_start, text);
  put_on_top(stack, context);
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

/* Pops it with all that is above it, and puts those back. */
static void remove_context(struct context_stack *stack, size_t index) {
  struct context *contexts = stack->contexts.bytes;
  char *values = stack->values.bytes;
  struct context removed = contexts[index];
  size_t depth = stack->depth;
  while (stack->depth > index)
    contexts_pop(stack);
  memmove(values + removed.value_start, values + removed.value_end,
          contexts[depth - 1].value_end - removed.value_end);
  for (; index + 1 < depth; index++) {
    struct context moved = contexts[index + 1];
    moved.value_start -= removed.value_end - removed.value_start;
    moved.value_end -= removed.value_end - removed.value_start;
    put_on_top(stack, moved);
  }
}

/* The contexts of one chain of tail calls end together. So one that another of them hides will
   never be seen again, and a loop of tail calls need not pile it up. */
void contexts_hand_over(struct context_stack *stack, uint64_t serial, uintptr_t height) {
  struct context *contexts = stack->contexts.bytes;
  size_t depth = stack->depth;
  while (depth && contexts[depth - 1].serial > serial)
    depth--;
  if (!depth || contexts[depth - 1].serial != serial)
    return;
  contexts[depth - 1].handed_over_at = height;
  size_t shadowed = contexts[depth - 1].shadowed;
  if (shadowed && contexts[shadowed - 1].handed_over_at == height)
    remove_context(stack, shadowed - 1);
}

static const struct context *visible_at(const struct context_stack *stack, size_t position) {
  const size_t *visible = stack->visible.bytes;
  return position < stack->visible_count ? context_at(stack, visible[position]) : NULL;
}

static bool hides(const struct context_stack *stack, size_t from, const struct context *context) {
  while (from < stack->visible_count && visible_at(stack, from)->key != context->key)
    from++;
  return from < stack->visible_count;
}

bool contexts_next(const struct thread_events *thread, struct context_walk *walk) {
  const struct context_stack *stacks[] = {&thread->by_hand, &thread->functions};
  for (;;) {
    const struct context *by_hand = visible_at(stacks[0], walk->passed[0]);
    const struct context *function = visible_at(stacks[1], walk->passed[1]);
    if (!by_hand && !function)
      return false;
    size_t own = !by_hand || (function && function->serial < by_hand->serial);
    const struct context *context = walk->context = own ? function : by_hand;
    const char *values = stacks[own]->values.bytes;
    walk->value = (struct span){values + context->value_start, values + context->value_end};
    walk->passed[own]++;
    if (!hides(stacks[!own], walk->passed[!own], context))
      return true;
  }
}

/* A push if there is a value, or else a pop. */
static void write_line(struct turn *turn, const struct event_name *key, const struct span *value) {
  turn_start_line(turn);
  turn_write(turn, value ? "P" : "O", 1);
  turn_write(turn, key->line_start.begin + 1, span_length(key->line_start) - (value ? 1 : 2));
  if (value)
    turn_write(turn, value->begin, span_length(*value));
  turn_write(turn, "\n", 1);
}

/* Closes those of the old list from number `kept` on. */
static void close_down_to(struct turn *turn, const struct open_list *old, size_t *count,
                          size_t kept) {
  while (old && *count > kept)
    write_line(turn, old->items[--*count].key, NULL);
}

void contexts_write(struct turn *turn, const struct thread_events *thread) {
  const struct open_list *old = turn->state.open;
  size_t still_open = old ? old->count : 0;
  size_t most = thread ? thread->by_hand.visible_count + thread->functions.visible_count : 0;
  struct open_list *list = most ? turn_new_list(turn, most) : NULL;
  size_t count = 0;
  for (struct context_walk walk = {0}; list && contexts_next(thread, &walk);) {
    if (walk.context->session != thread->session)
      continue;
    if (!old || count >= still_open || old->items[count].serial != walk.context->serial) {
      close_down_to(turn, old, &still_open, count);
      write_line(turn, walk.context->key, &walk.value);
    }
    list->items[count++] = (struct open_context){walk.context->key, walk.context->serial};
  }
  close_down_to(turn, old, &still_open, count);
  if (list)
    list->count = count;
  turn->state.open = count ? list : NULL;
  turn->state.thread = thread;
  turn->state.changes = thread ? thread->changes : 0;
}

/* A push writes only above the old top, and a pop only lowers the depth. So the contexts that were
   there before either are whole, though the list of visible ones may not be. */
void contexts_copy(struct context_stack *to, const struct context_stack *from, size_t depth) {
  size_t values_size = depth ? context_at(from, depth - 1)->value_end : 0;
  to->depth = to->visible_count = 0;
  if (!buffer_reserve(&to->contexts, depth * sizeof(struct context)) ||
      !buffer_reserve(&to->visible, from->visible.size) ||
      !buffer_reserve(&to->values, values_size))
    return;
  memcpy(to->values.bytes, from->values.bytes, values_size);
  for (size_t i = 0; i < depth; i++)
    put_on_top(to, *context_at(from, i));
}
