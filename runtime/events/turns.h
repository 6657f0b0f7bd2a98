/* How threads share the event file, with no system call for a line.

   A thread takes its *turn* by putting its own mark in one word, writes its lines into the tail,
   and ends the turn by putting there a pointer to the file's new state. Signals are not blocked
   meanwhile, so a handler may keep the thread away for ever. Nobody waits for that. A thread that
   has waited long enough takes the turn away:

   - It maps the tail a second time, and puts its own mark in the word.
   - It cuts off the tail's old address, so whatever the first thread still writes is lost.
   - It goes on from the first thread's new state if that thread had committed its lines, and
     otherwise from the state that it had started from.

   If the first thread ever comes back, it finds that the word is not its own. It then writes its
   lines again, unless they were committed. Apart from the tail, a turn changes only memory of its
   own thread's that no state points to.

   Whoever takes a turn away, or writes the tail out, holds the events' lock. That has signals
   blocked, so such a turn always ends. */
#ifndef INSTR_EVENTS_TURNS_H
#define INSTR_EVENTS_TURNS_H

#include "events/file.h"
#include "os/hot.h"

struct open_context {
  const struct event_name *key;
  uint64_t serial;
};

/* It is never freed, since a thread that has lost its turn may still be reading it. */
struct open_list {
  size_t capacity;
  _Atomic size_t count;
  struct open_context items[];
};

struct file_state {
  struct event_cursor cursor;
  const struct open_list *open; /* the contexts that are open in the file, or NULL */
  /* While this thread's count of changes is still this one, they are its contexts. */
  const struct thread_events *thread;
  uint64_t changes;
};

/* Of each pair, a turn writes the one that the file's state does not use. */
struct writer {
  struct file_state states[2];
  struct open_list *lists[2];
  uintptr_t started_from; /* the word before its latest turn */
  /* Whoever takes its turn away sets these. */
  struct event_tail *lost_tail; /* the old address, for this writer to free */
  bool was_committed;
};

/* All zero is a closed file. */
struct turns {
  struct event_tail *tail; /* as in the state, for a holder of the lock */
  struct file_state first_state;
  struct writer with_lock;
  _Atomic uintptr_t word; /* a file_state or zero; or else a writer's mark */
};

struct turn {
  struct file_state state;
  struct turns *turns;
  struct writer *writer;
  struct event_file *file; /* NULL unless the turn may flush */
  bool lacks_room;         /* so it has to be given back */
};

enum { TURN_TAKEN = 1 };

static inline uintptr_t mark_of(const struct writer *writer) {
  return (uintptr_t)writer | TURN_TAKEN;
}

HOT struct file_state state_at(uintptr_t word) {
  return word ? *(const struct file_state *)word : (struct file_state){.open = NULL};
}

/* Spins for a moment while the turn is taken. Returns the word. */
uintptr_t turn_await(const struct turns *turns);

HOT bool turn_is_held(const struct turn *turn) {
  atomic_thread_fence(memory_order_acq_rel);
  return LOAD(turn->turns->word) == mark_of(turn->writer);
}

/* Returns false if the turn does not come soon. */
HOT bool turn_take(struct turns *turns, struct writer *writer, struct turn *turn) {
  uintptr_t word;
  do {
    if (RARELY((word = LOAD(turns->word)) & TURN_TAKEN) && (word = turn_await(turns)) & TURN_TAKEN)
      return false;
    writer->started_from = word;
  } while (RARELY(!swap_shared(&turns->word, word, mark_of(writer))));
  turn->state = state_at(word);
  turn->turns = turns;
  turn->writer = writer;
  turn->file = NULL;
  turn->lacks_room = false;
  /* If the turn has gone already, that state may be a later one, whose tail is in use. */
  return turn_is_held(turn);
}

HOT struct file_state *next_state_of(struct writer *writer) {
  return &writer->states[writer->started_from == (uintptr_t)writer->states];
}

/* Makes the turn's lines visible. The state comes first, for whoever may take the turn away. */
HOT void turn_commit(struct turn *turn) {
  *next_state_of(turn->writer) = turn->state;
  if (turn->state.cursor.tail)
    event_tail_commit(&turn->state.cursor);
}

/* Follows turn_commit. Returns false if the turn has been taken away. */
HOT bool turn_end(struct turn *turn) {
  return swap_shared(&turn->turns->word, mark_of(turn->writer),
                     (uintptr_t)next_state_of(turn->writer));
}

/* Ends a turn that has committed nothing. */
HOT void turn_give_back(struct turn *turn) {
  swap_shared(&turn->turns->word, mark_of(turn->writer), turn->writer->started_from);
}

/* Call it before a line, so that one of any usual length is never flushed in part. Returns where
   the line goes, or NULL if the turn lacks room. */
enum { EVENT_LINE_ROOM = 4096 };
HOT char *turn_start_line(struct turn *turn) {
  struct event_cursor *cursor = &turn->state.cursor;
  if (RARELY(sizeof cursor->tail->text - cursor->used < EVENT_LINE_ROOM)) {
    if (!turn->file) {
      turn->lacks_room = true;
      return NULL;
    }
    event_file_flush(turn->file, cursor);
  }
  return cursor->tail->text + cursor->used;
}

void turn_write(struct turn *turn, const char *bytes, size_t size);
/* For the state's `open`. Returns NULL when out of memory. */
struct open_list *turn_new_list(struct turn *turn, size_t capacity);

/* The rest need the events' lock. */

/* Takes a turn that may flush, by force if need be. `own` is a writer that cannot go on meanwhile,
   since it is this thread's; or NULL. */
void turn_seize(struct turns *turns, struct event_file *file, const struct writer *own,
                struct turn *turn);
/* Ends such a turn, if it had nothing to write. */
void turn_pass(struct turn *turn);
/* For a writer whose last turn is over. Returns whether that was taken away after its commit. */
bool writer_recover(struct writer *writer);
/* Gives the turns a new file, or with NULL none. Any earlier file has been closed. */
void turns_start(struct turns *turns, struct event_tail *tail);
/* In a forked child: lets go of the parent's file. */
void turns_abandon(struct turns *turns);

#endif
