/* A signal handler may make a call while another of its thread is under way, and half done.

   Nobody can tell whether that call will go on: the handler may return, jump out, switch to another
   fiber or end the process. So the interrupted call keeps the thread's state for itself, and the
   handler goes on with a copy, which is the thread's state from then on. The copy has the contexts
   from before any change that was half done. If the interrupted call does go on, it finishes its
   own lines, and then makes its change again in the copy. */
#include "events/events.h"
#include "os/system.h"

/* A call that a longjmp has left stays busy, but later calls soon write over its frame. */
static bool is_free(const struct thread_events *state) {
  return !state->busy || !memory_holds((const void *)state->busy, (uintptr_t)state);
}

static struct thread_events *spare_state(struct kept_events *kept,
                                         const struct thread_events *old) {
  struct thread_events *state = kept->copies;
  while (state && (state == old || !is_free(state)))
    state = state->next_copy;
  if (!state && (state = pages_allocate(sizeof *state))) {
    state->kept = kept;
    state->next_copy = kept->copies;
    kept->copies = state;
  }
  return state;
}

/* The turn may be with a call that cannot go on, or not before this one has ended. */
static void take_turn_from(const struct thread_events *state) {
  struct events *events = shared_events;
  struct turn turn;
  if (events->turns.word == mark_of(&state->writer)) {
    turn_seize(&events->turns, &events->file, &state->writer, &turn);
    turn_pass(&turn);
  }
}

/* `old` is NULL for a new thread, which starts with no session. */
static struct thread_events *replace_state(struct thread *thread, struct kept_events *kept,
                                           struct thread_events *old) {
  struct thread_events *state = spare_state(kept, old);
  if (!state)
    return NULL;
  events_lock(shared_events);
  take_turn_from(old ? old : state);
  take_turn_from(state);
  writer_recover(&state->writer);
  lock_release(&shared_events->lock);
  state->busy = 0;
  state->session = 0;
  /* The file may have this state's old count, and must not take that for the present one. */
  state->changes = (state->changes | 1) + 1;
  return *events_of(thread) = state;
}

struct thread_events *events_start_thread(struct thread *thread) {
  struct kept_events *kept = (struct kept_events *)table_of(thread)->kept.of[EVENTS_FEATURE];
  uint64_t signals = signals_block();
  kept->thread_id = SYSTEM(gettid);
  struct thread_events *state =
      *events_of(thread) ? *events_of(thread) : replace_state(thread, kept, NULL);
  signals_restore(signals);
  return state;
}

struct thread_events *events_interrupt(struct thread *thread) {
  uint64_t signals = signals_block();
  struct thread_events *old = *events_of(thread);
  struct thread_events *state = replace_state(thread, old->kept, old);
  if (state) {
    struct before_change whole =
        is_changing(old)
            ? old->before_change
            : (struct before_change){old->session, old->by_hand.depth, old->functions.depth};
    old->changes_in_copy = old->changes - is_changing(old);
    state->session = whole.session;
    contexts_copy(&state->by_hand, &old->by_hand, whole.by_hand_depth);
    contexts_copy(&state->functions, &old->functions, whole.functions_depth);
  }
  signals_restore(signals);
  return state;
}
