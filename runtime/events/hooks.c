/* The calls that <instr/statev.h> and the plugin's context= and key= make while statev is on. */
#include "shared/base/real.h"
#include "events/events.h"
#include "events/summaries.h"
#include "os/system.h"

#include <errno.h>
#include <instr/statev.h>
#include <stdarg.h>
#include <stdio.h>

enum call_kind { PUSH, POP, ENTER, LEAVE, UNWIND, HAND_OVER, INTEGER_EVENT, REAL_EVENT };

struct call {
  enum call_kind kind;
  const struct event_name *name;
  uint64_t number;  /* a serial, or the bits of an event's value */
  const char *text; /* a context's value, or an event's */
  size_t length;    /* of an event's text; or for a hand-over, its height on the stack */
};

/* The name is copied in whole strides, and what runs over is overwritten. */
HOT void write_event(struct turn *turn, const struct call *call) {
  struct span start = call->name->line_start;
  size_t length = (size_t)(start.end - start.begin);
  char *line = turn_start_line(turn);
  if (RARELY(length >= EVENT_LINE_ROOM / 2)) {
    struct turn copy = *turn;
    turn_write(&copy, start.begin, length);
    *turn = copy;
    line = turn_start_line(turn);
    length = 0;
  }
  if (RARELY(!line))
    return;
  for (size_t i = 0; i < length; i += EVENT_NAME_STRIDE)
    __builtin_memcpy(line + i, start.begin + i, EVENT_NAME_STRIDE);
  for (size_t i = 0; i < call->length; i++)
    line[length + i] = call->text[i];
  line[length + call->length] = '\n';
  turn->state.cursor.used += length + call->length + 1;
}

HOT void sum_up(const struct call *call) {
  if (call->kind == INTEGER_EVENT)
    sum_up_integer(LOAD(call->name->summary), (int64_t)call->number);
  else if (call->kind == REAL_EVENT)
    WITHOUT_TRACE(sum_up_real(LOAD(call->name->summary), call->number));
}

/* Writes the call's lines, adds its event to the summary and ends the turn. Returns false if the
   turn lacked room or was taken away. *is_summed then says how far it got. */
HOT bool use_turn(struct turn *turn, const struct thread_events *own, const struct call *call,
                  bool *is_summed) {
  if (RARELY(!turn->state.cursor.tail)) {
    turn_commit(turn);
    return turn_end(turn);
  }
  if (turn->state.thread != own || turn->state.changes != own->changes) {
    /* Only a copy has its address taken, so that the usual turn stays in registers. */
    struct turn copy = *turn;
    contexts_write(&copy, own);
    *turn = copy;
  }
  if (call->kind >= INTEGER_EVENT)
    write_event(turn, call);
  if (RARELY(turn->lacks_room)) {
    turn_give_back(turn);
    return false;
  }
  turn_commit(turn);
  /* Lines that came after the turn had gone are lost, and must not be in the summary either. */
  if (RARELY(!turn_is_held(turn)))
    return false;
  sum_up(call);
  *is_summed = true;
  return turn_end(turn);
}

COLD void warn_of_pop(struct events *events, const struct context *top, const struct call *call) {
  if (!atomic_exchange(&events->has_warned_of_pop, true))
    WARN("stat_ev_ctx_pop(\"", call->name->item.name,
         "\") is ignored: ", top ? "the innermost context is \"" : "no context is open",
         top ? top->key->item.name : "", top ? "\"" : "");
}

/* A longjmp may have left functions above it, or a coroutine's switch closed it. */
static void leave_functions(struct context_stack *stack, const struct call *call) {
  const struct context *contexts = stack->contexts.bytes;
  size_t depth = stack->depth;
  while (depth && contexts[depth - 1].serial > call->number)
    depth--;
  if (call->kind == LEAVE && (!depth || contexts[--depth].serial != call->number))
    return;
  while (stack->depth > depth)
    contexts_pop(stack);
}

static __attribute__((noinline)) void
change_contexts(struct events *events, struct thread_events *own, const struct call *call) {
  const struct context *top = contexts_top(&own->by_hand);
  if (call->kind == PUSH || call->kind == ENTER)
    contexts_push(call->kind == PUSH ? &own->by_hand : &own->functions, call->name, call->text,
                  call->number, call->name->passes ? LOAD(events->session) : 0);
  else if (call->kind == HAND_OVER)
    contexts_hand_over(&own->functions, call->number, call->length);
  else if (call->kind != POP)
    leave_functions(&own->functions, call);
  else if (top && top->key == call->name)
    contexts_pop(&own->by_hand);
  else
    warn_of_pop(events, top, call);
}

COLD void forget_contexts(struct events *events, struct thread_events *own) {
  if (!own->session || !process->keeps_contexts) {
    own->by_hand.depth = own->by_hand.visible_count = 0;
    own->functions.depth = own->functions.visible_count = 0;
  }
  own->session = events->session;
}

HOT void update_contexts(struct events *events, struct thread_events *own,
                         const struct call *call) {
  bool is_stale = own->session != LOAD(events->session);
  if (!RARELY(is_stale) && call->kind >= INTEGER_EVENT)
    return;
  own->before_change =
      (struct before_change){own->session, own->by_hand.depth, own->functions.depth};
  atomic_signal_fence(memory_order_seq_cst);
  own->changes++;
  atomic_signal_fence(memory_order_seq_cst);
  if (RARELY(is_stale))
    forget_contexts(events, own);
  if (call->kind < INTEGER_EVENT)
    change_contexts(events, own, call);
  atomic_signal_fence(memory_order_seq_cst);
  own->changes++;
  show_contexts(events, own);
}

static __attribute__((noinline)) void touch_stack_to_come(void) {
  volatile char stack[2048];
  stack[0] = 0;
  (void)stack[0];
}

/* For a full tail, and for a turn that has not come or has been taken away. */
COLD void write_with_lock(struct events *events, struct thread_events *own, struct call call,
                          bool is_summed) {
  /* A fault with signals blocked would be fatal. */
  touch_stack_to_come();
  uint64_t signals = signals_block();
  events_lock(events);
  bool was_committed = writer_recover(&own->writer);
  if (!is_summed) {
    struct turn turn;
    turn_seize(&events->turns, &events->file, NULL, &turn);
    if (was_committed) {
      sum_up(&call);
      turn_pass(&turn);
    } else {
      use_turn(&turn, own, &call, &is_summed);
    }
  }
  lock_release(&events->lock);
  signals_restore(signals);
}

/* Returns NULL when out of memory. A signal handler may claim or replace the state meanwhile. */
HOT struct thread_events *claim_state(struct thread *thread, volatile uint64_t *in_frame) {
  for (;;) {
    struct thread_events *own = *events_of(thread);
    *in_frame = (uintptr_t)own;
    if (RARELY(!own || swap_alone(&own->busy, 0, (uintptr_t)in_frame))) {
      if (!(own ? events_interrupt(thread) : events_start_thread(thread)))
        return NULL;
    } else if (RARELY(own != *events_of(thread))) {
      STORE(own->busy, 0);
    } else {
      return own;
    }
  }
}

COLD void catch_up(struct thread *thread, struct call call, bool lacks_change);

HOT void submit_inline(struct thread *thread, const struct call *call) {
  struct events *events = shared_events;
  /* With the lock held, zlib may call the program's own memcpy, which is then ignored. */
  if (!thread || RARELY(lock_is_mine(&events->lock)))
    return;
  volatile uint64_t in_frame;
  struct thread_events *own = claim_state(thread, &in_frame);
  if (RARELY(!own))
    return;
  update_contexts(events, own, call);
  struct turn turn;
  bool is_summed = false;
  if (RARELY(!turn_take(&events->turns, &own->writer, &turn)) ||
      RARELY(!use_turn(&turn, own, call, &is_summed)))
    write_with_lock(events, own, *call, is_summed);
  atomic_signal_fence(memory_order_seq_cst);
  bool is_replaced = *events_of(thread) != own;
  bool lacks_change = RARELY(is_replaced) && own->changes_in_copy != own->changes;
  atomic_signal_fence(memory_order_seq_cst);
  STORE(own->busy, 0);
  if (RARELY(is_replaced))
    catch_up(thread, *call, lacks_change);
}

/* Only the commonest call, an integer's event, has a copy of that code to itself. */
static __attribute__((noinline)) void submit(struct thread *thread, const struct call *call) {
  submit_inline(thread, call);
}

/* A signal handler has gone on with a copy of the thread's state (interruptions.c). The file and
   the run folder must now show that copy's contexts, and the copy may still lack this call's
   change. */
COLD void catch_up(struct thread *thread, struct call call, bool lacks_change) {
  struct call no_change = {.kind = UNWIND, .number = UINT64_MAX};
  submit(thread, lacks_change && call.kind < INTEGER_EVENT ? &call : &no_change);
}

HOT bool is_same_text(const char *left, const char *right) {
  for (; *left == *right; left++, right++)
    if (!*left)
      return true;
  return false;
}

/* NULL if the filter drops the name. Names are nearly always literals, so their
   addresses make a quick first guess. */
HOT const struct event_name *find_name(const char *text, bool is_event) {
  struct events *events = shared_events;
  if (!events || !LOAD(events->session) || hooks_are_off())
    return NULL;
  text = text ? text : "(null)";
  _Atomic(struct event_name *) *guess =
      &events->name_cache[((uintptr_t)text ^ (uintptr_t)text >> 8) % EVENT_NAME_CACHE_SIZE];
  struct event_name *name = *guess;
  if (!name || !is_same_text(name->item.name, text))
    atomic_store_explicit(guess, name = index_find(&events->names, text), memory_order_release);
  if (!name || name->session != LOAD(events->session) ||
      (name->passes && (LOAD(events->child_needs_file) || (is_event && !name->summary))))
    name = events_prepare_name(text, is_event);
  return name && (name->passes || (!is_event && process->keeps_contexts)) ? name : NULL;
}

static uint64_t submit_context_call(enum call_kind kind, const char *key, const char *value) {
  const struct event_name *name = find_name(key, false);
  struct thread *thread = name ? this_thread() : NULL;
  uint64_t serial = thread ? ++thread->serial : 0;
  submit(thread, &(struct call){kind, name, serial, value, 0});
  return serial;
}

EXPORTED void __instr_ev_push(const char *key, const char *value) {
  submit_context_call(PUSH, key, value ? value : "(null)");
}

EXPORTED void __instr_ev_pop(const char *key) { submit_context_call(POP, key, NULL); }

EXPORTED void __instr_ev_push_format(const char *key, const char *format, ...) {
  if (!find_name(key, false))
    return;
  int saved_errno = errno;
  struct arena scratch = {0};
  char small[256] = "";
  va_list values;
  va_start(values, format);
  int length = vsnprintf(small, sizeof small, format, values);
  va_end(values);
  char *large = length >= (int)sizeof small ? arena_allocate(&scratch, (size_t)length + 1) : NULL;
  if (large) {
    va_start(values, format);
    vsnprintf(large, (size_t)length + 1, format, values);
    va_end(values);
  }
  submit_context_call(PUSH, key, large ? large : small);
  arena_free(&scratch);
  errno = saved_errno;
}

uint64_t enter_context(const char *key, const char *value) {
  return submit_context_call(ENTER, key, value);
}

EXPORTED uint64_t ABI_CONTEXT_ENTER(const char *function) {
  return stat_ev_enabled ? enter_context("function", function) : 0;
}

EXPORTED void ABI_CONTEXT_LEAVE(uint64_t serial) {
  if (serial)
    submit(this_thread(), &(struct call){.kind = LEAVE, .number = serial});
}

EXPORTED void ABI_CONTEXT_HAND_OVER(uint64_t serial, const void *frame) {
  struct thread *thread = serial ? this_thread() : NULL;
  if (thread)
    submit(thread, &(struct call){.kind = HAND_OVER,
                                  .number = serial,
                                  .length = thread_hand_over(thread, frame)});
}

static void unwind(struct thread *thread, uint64_t serial) {
  const struct thread_events *own = *events_of(thread);
  const struct context *top = own ? contexts_top(&own->functions) : NULL;
  if (own && (own->busy || (top && top->serial > serial)))
    submit(thread, &(struct call){.kind = UNWIND, .number = serial});
}

static void end_tail_calls(struct thread *thread, uintptr_t height) {
  const struct thread_events *own = *events_of(thread);
  size_t depth = own && !is_changing(own) ? own->functions.depth : 0;
  const struct context *contexts = depth ? own->functions.contexts.bytes : NULL;
  uint64_t first_ended = 0;
  for (; depth && contexts[depth - 1].handed_over_at && contexts[depth - 1].handed_over_at < height;
       depth--)
    first_ended = contexts[depth - 1].serial;
  ABI_CONTEXT_LEAVE(first_ended);
}

/* In a signal handler that has interrupted a call, they may be half changed. */
static void visit_contexts(context_visitor *visit, void *argument) {
  struct thread *thread = thread_in(table_if_any());
  const struct thread_events *own = thread ? *events_of(thread) : NULL;
  if (own && own->session && !is_changing(own))
    for (struct context_walk walk = {0}; contexts_next(own, &walk);)
      visit(argument, walk.context->key->item.name, walk.value);
}

/* `negative` and `size` give the value; one beyond int64_t is summed up as a double. */
static __attribute__((noinline)) void emit_integer(const char *text, bool negative, uint64_t size) {
  const struct event_name *name = find_name(text, true);
  if (!name)
    return;
  char digits[REAL_TEXT_SIZE];
  char *first = digits + sizeof digits;
  uint64_t rest = size;
  do
    *--first = (char)('0' + rest % 10);
  while (rest /= 10);
  if (negative)
    *--first = '-';
  bool fits = size <= INT64_MAX;
  uint64_t number = negative ? -size : size;
  if (RARELY(!fits))
    WITHOUT_TRACE(number = nearest_real(size));
  submit_inline(this_thread(), &(struct call){fits ? INTEGER_EVENT : REAL_EVENT, name, number,
                                              first, (size_t)(digits + sizeof digits - first)});
}

EXPORTED void __instr_ev_signed(const char *name, int value) {
  emit_integer(name, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

EXPORTED void __instr_ev_unsigned(const char *name, unsigned long long value) {
  emit_integer(name, false, value);
}

EXPORTED void __instr_ev_plain(const char *text) {
  const struct event_name *name = find_name(text, true);
  if (name)
    submit(this_thread(), &(struct call){INTEGER_EVENT, name, 0, "0.0", strlen("0.0")});
}

EXPORTED void __instr_ev_real(const char *text, double value) {
  const struct event_name *name = find_name(text, true);
  char digits[REAL_TEXT_SIZE];
  size_t length;
  if (!name)
    return;
  WITHOUT_TRACE(length = format_real(digits, value));
  submit(this_thread(), &(struct call){REAL_EVENT, name, bits_of_real(value), digits, length});
}

/* What it pushed by hand may still be open. */
static void end_thread(struct thread *thread) {
  if (*events_of(thread))
    show_no_contexts((*events_of(thread))->kept);
}

FEATURE(EVENTS_FEATURE, shared_events, .join = events_join, .leave = events_leave_process,
        .end_thread = end_thread, .start_child = events_start_child, .reset = events_reset,
        .unwind = unwind, .end_tail_calls = end_tail_calls, .visit_contexts = visit_contexts);
