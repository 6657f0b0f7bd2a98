#include "events/turns.h"

#include "os/pages.h"
#include "os/system.h"
#include "store/store.h"

#include <string.h>

enum {
  /* During a long pause, the other thread writes many lines with no cache miss. */
  FIRST_PAUSE = 32,
  LAST_PAUSE = 512,
  WAITS_BEFORE_FORCE = 50,
  /* If the tail cannot be mapped again, the file is given up after a few seconds. */
  WAITS_BEFORE_FAILURE = 50000
};

uintptr_t turn_await(const struct turns *turns) {
  uintptr_t word = TURN_TAKEN;
  for (int pause = FIRST_PAUSE; word & TURN_TAKEN && pause <= LAST_PAUSE; pause *= 2) {
    for (int i = 0; i < pause; i++)
      relax();
    word = LOAD(turns->word);
  }
  return word;
}

void turn_write(struct turn *turn, const char *bytes, size_t size) {
  struct event_cursor *cursor = &turn->state.cursor;
  for (size_t piece; size; bytes += piece, size -= piece) {
    if (cursor->used == sizeof cursor->tail->text && !turn_start_line(turn))
      return;
    size_t room = sizeof cursor->tail->text - cursor->used;
    piece = size < room ? size : room;
    memcpy(cursor->tail->text + cursor->used, bytes, piece);
    cursor->used += piece;
  }
}

struct open_list *turn_new_list(struct turn *turn, size_t capacity) {
  struct open_list **lists = turn->writer->lists;
  struct open_list **spare = &lists[lists[0] && lists[0] == turn->state.open];
  if (*spare && (*spare)->capacity >= capacity)
    return *spare;
  size_t size = whole_pages(sizeof **spare + 2 * capacity * sizeof(struct open_context));
  struct open_list *larger = pages_allocate(size);
  if (!larger) {
    store_note_no_memory();
    return NULL;
  }
  larger->capacity = (size - sizeof *larger) / sizeof(struct open_context);
  return *spare = larger;
}

static void start_turn(struct turns *turns, uintptr_t word, struct event_file *file,
                       struct turn *turn) {
  turns->with_lock.started_from = word;
  *turn = (struct turn){
      .state = state_at(word), .turns = turns, .writer = &turns->with_lock, .file = file};
}

static void go_on_without(struct writer *loser, struct event_tail *copy, struct turn *turn) {
  struct event_cursor *cursor = &turn->state.cursor;
  event_tail_cut_off(cursor->tail);
  loser->lost_tail = cursor->tail;
  const struct file_state *next = next_state_of(loser);
  loser->was_committed =
      copy->position != position_of(cursor) && copy->position == position_of(&next->cursor);
  if (loser->was_committed)
    turn->state = *next;
  cursor->tail = turn->turns->tail = copy;
}

void turn_seize(struct turns *turns, struct event_file *file, const struct writer *own,
                struct turn *turn) {
  for (int waits = 0;; waits++) {
    uintptr_t word = turns->word;
    bool is_own = own && word == mark_of(own);
    bool takes_tail = word & TURN_TAKEN && turns->tail;
    if (word & TURN_TAKEN && !is_own && waits < WAITS_BEFORE_FORCE) {
      sleep_briefly();
      continue;
    }
    long copy = takes_tail ? event_tail_map_again(file, turns->tail) : 0;
    if (copy < 0) {
      if (is_own || waits > WAITS_BEFORE_FAILURE)
        event_file_fail(file, (int)-copy);
      sleep_briefly();
    } else if (atomic_compare_exchange_strong(&turns->word, &word, mark_of(&turns->with_lock))) {
      struct writer *loser = word & TURN_TAKEN ? (struct writer *)(word - TURN_TAKEN) : NULL;
      start_turn(turns, loser ? loser->started_from : word, file, turn);
      if (loser && takes_tail)
        go_on_without(loser, (struct event_tail *)copy, turn);
      return;
    } else if (copy) {
      pages_free((void *)copy, EVENT_TAIL_SIZE);
    }
  }
}

void turn_pass(struct turn *turn) {
  turn_commit(turn);
  turn_end(turn);
}

bool writer_recover(struct writer *writer) {
  bool was_committed = writer->was_committed;
  if (writer->lost_tail)
    pages_free(writer->lost_tail, EVENT_TAIL_SIZE);
  writer->lost_tail = NULL;
  writer->was_committed = false;
  return was_committed;
}

/* A thread may have a turn with the closed file. It writes nothing in that, and tries again. */
void turns_start(struct turns *turns, struct event_tail *tail) {
  turns->tail = tail;
  turns->first_state = (struct file_state){.cursor.tail = tail};
  turns->word = tail ? (uintptr_t)&turns->first_state : 0;
}

/* A signal handler may have forked in the middle of this thread's turn, which may yet go on. */
void turns_abandon(struct turns *turns) {
  if (turns->tail)
    event_tail_cut_off(turns->tail);
  turns_start(turns, NULL);
}
