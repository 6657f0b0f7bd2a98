/* How threads share the event file, with no system call for a line.

   A thread takes its *turn* by putting its own mark in one word, writes its lines into the tail,
   and ends the turn by putting there a pointer to the file's new state. Signals are not blocked
   meanwhile, so a handler may keep the thread away for ever. Nobody waits for that. A thread that
   has waited long enough takes the turn away:

   1. It maps the tail a second time, and puts its own mark in the word.
   2. It puts private memory at the tail's old address. Whatever the first thread still writes is
   lost.
   3. It goes on from the state that the first thread had started from.

   If the first thread ever comes back, it finds that the word is not its own, and writes its lines
   again. Apart from the tail, a turn changes only memory of its own thread's that no state points
   to.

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
  /* They are those that this thread had after so many changes. */
  const struct thread_events *thread;
  uint64_t changes;
};

/* Of each pair, a turn writes the one that the file's state does not use. */
struct writer {
  struct file_state states[2];
  struct open_list *lists[2];
  uintptr_t started_from;       /* the word before its latest turn */
  struct event_tail *lost_tail; /* the private memory of step 2, for this writer to free */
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
  atomic_thread_fence(memory_order_acquire);
  return LOAD(turns->word) == mark_of(writer);
}

/* Returns false if the turn has been taken away. */
HOT bool turn_end(struct turn *turn) {
  struct writer *writer = turn->writer;
  struct file_state *state = &writer->states[writer->started_from == (uintptr_t)writer->states];
  *state = turn->state;
  return swap_shared(&turn->turns->word, mark_of(writer), (uintptr_t)state);
}

/* Ends the writer's turn as if it had written nothing. Returns false if it has none. */
static inline bool turn_give_back(struct turns *turns, struct writer *writer) {
  return swap_shared(&turns->word, mark_of(writer), writer->started_from);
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

/* Takes a turn that may flush, by force if need be. `own` is this thread's writer, or NULL. Returns
   false only if that has the turn, and the tail cannot be opened again. */
bool turn_seize(struct turns *turns, struct event_file *file, const struct writer *own,
                struct turn *turn);
/* For a writer whose last turn will never go on. */
void writer_recover(struct turns *turns, struct writer *writer);
/* Gives the turns a new file, or with NULL none. Any earlier file has been closed. */
void turns_start(struct turns *turns, struct event_tail *tail);
/* In a forked child: lets go of the parent's file. */
void turns_abandon(struct turns *turns);

#endif
