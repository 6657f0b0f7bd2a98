/* Finds the descriptors that a trial has leaked.

   In the clean run, some function is running both when a descriptor is opened and when it is
   closed. The innermost one is its *owner*. A descriptor that is open at the exit has leaked if its
   owner has returned. If the owner is still running, the program has merely exited on the error,
   unless the descriptors that it has opened since show that it went on. */
#include "sweep.h"

#include "base/keyed.h"

#include <stdlib.h>

/* What a clean run does with the descriptors that one stack opens. */
struct usual_fate {
  uint64_t key;
  const struct note **closes;
  size_t close_count;
  int64_t most_left_open; /* by one process */
  bool overlap;           /* several of them are open at once */
  int64_t most_opened_meanwhile;
};

static bool is_about_descriptor(const struct note *note, enum note_kind kind) {
  return note->kind == kind && note->stack;
}

void learn_descriptors(struct clean_run *run) {
  struct trace *trace = &run->trace;
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
    if (!is_about_descriptor(note, NOTE_CLOSED) && !is_about_descriptor(note, NOTE_LEFT_OPEN))
      continue;
    struct usual_fate *fate =
        keyed_row(&run->descriptors, note->stack->hash, sizeof *fate, &trace->arena);
    fate->overlap |= note->number;
    if (note->extra > fate->most_opened_meanwhile)
      fate->most_opened_meanwhile = note->extra;
    if (note->kind == NOTE_LEFT_OPEN) {
      fate->most_left_open =
          note->count > fate->most_left_open ? note->count : fate->most_left_open;
    } else if (note->other_stack &&
               (!fate->close_count || fate->closes[fate->close_count - 1]->other_stack->hash !=
                                          note->other_stack->hash)) {
      fate->closes = make_room(fate->closes, fate->close_count, sizeof note);
      fate->closes[fate->close_count++] = note;
    }
  }
}

void forget_descriptors(struct clean_run *run) {
  for (size_t i = 0; i < run->descriptors.count; i++)
    free(((struct usual_fate *)run->descriptors.rows[i])->closes);
}

/* To return from main is to exit. */
static bool has_owner_returned(const struct note *left_open, const struct note *close) {
  struct stack opening = named_stack(left_open->stack);
  const struct frame *owner = meeting_frame(opening, named_stack(close->other_stack));
  const struct frame *running = meeting_frame(opening, named_stack(left_open->other_stack));
  return owner && !owner->is_system && strcmp(owner->function, "main") != 0 &&
         (!running || running > owner);
}

/* As to the next turn of a loop. A program that reports an error may open a log for that, so other
   files count only if it ends well. */
static bool has_gone_on(const struct note *left_open, const struct usual_fate *fate) {
  return (left_open->number && !fate->overlap) ||
         (!exit_status_of(left_open->process) && left_open->extra > fate->most_opened_meanwhile);
}

void find_descriptor_leaks(const struct clean_run *run, const struct trace *trace,
                           struct faults *faults) {
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
    const struct usual_fate *fate = is_about_descriptor(note, NOTE_LEFT_OPEN)
                                        ? keyed_find(&run->descriptors, note->stack->hash)
                                        : NULL;
    if (!fate || !fate->close_count || note->count <= fate->most_left_open)
      continue;
    bool is_ownerless = true;
    for (size_t i = 0; i < fate->close_count; i++)
      is_ownerless &= has_owner_returned(note, fate->closes[i]);
    if (is_ownerless || has_gone_on(note, fate))
      faults_add(faults, DESCRIPTOR_LEAK, note);
  }
}
