/* A feature is a part of the runtime that the layers below it never name. It lists itself with
   FEATURE, in a section that the linker gathers from whatever parts the program uses. */
#ifndef INSTR_PROCESS_FEATURE_H
#define INSTR_PROCESS_FEATURE_H

#include "shared/base/span.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FEATURE_LIMIT = 6 };

struct module;
struct thread;

/* The value has the escapes of an event file. */
typedef void context_visitor(void *argument, const char *key, struct span value);

struct feature {
  unsigned number; /* its own, below FEATURE_LIMIT. Features are told in this order. */
  /* Zeroed state that all copies of the runtime share. `state` is this copy's pointer to it. */
  size_t state_size;
  void *state;

  /* Any of the rest may be NULL. These two run in each copy that has the feature. */
  void (*join)(bool is_first); /* with the lock */
  void (*leave)(void);         /* the copy is being unloaded, or the process is exiting */

  /* These run in one copy, with the lock. */
  void (*add_module)(struct module *module); /* at each load */
  void (*settle)(void); /* before the lock is released, if process->unsettled */
  void (*before_fork)(void);
  void (*repair)(void); /* in a child, first, if another thread had the lock at the fork */
  void (*start_child)(void);
  void (*after_reset)(void); /* the header's count of resets has just risen */
  void (*finish)(void);      /* before the last report */

  /* And these without it. */
  void (*reset)(void);         /* for instr_reset, before the header's count of resets rises */
  void (*update_thread)(void); /* this thread's figures are about to be read */
  /* Control has left all that the thread opened after `serial`. */
  void (*unwind)(struct thread *thread, uint64_t serial);
  void (*end_thread)(struct thread *thread); /* after it has been unwound */
  /* The tail calls below this height of the stack have returned, so what they were handed ends. */
  void (*end_tail_calls)(struct thread *thread, uintptr_t height);
  /* Shows the contexts that this thread has open, outermost first. */
  void (*visit_contexts)(context_visitor *visit, void *argument);
};

#define FEATURE(its_number, pointer, ...)                                                          \
  static const struct feature feature = {                                                          \
      .number = (its_number), .state_size = sizeof *(pointer), .state = &(pointer), __VA_ARGS__};  \
  __attribute__((used, retain,                                                                     \
                 section("instr_features"))) static const struct feature *const listed_feature =   \
      &feature

struct feature_list {
  struct copy *copies; /* those that are loaded */
  void *states[FEATURE_LIMIT];
  _Atomic(const struct feature *) providers[FEATURE_LIMIT]; /* in any of those copies */
  atomic_int borrowers; /* threads that are running another copy's code */
};

/* Adds this copy of the runtime to the process's. Needs the lock. */
void features_join(void);
/* Tells this copy's features that it is leaving. */
void features_leave(void);
/* Takes this copy off the list. Needs the lock. */
void features_withdraw(void);
/* After that, waits for other copies' calls into this one. */
void features_await_borrowers(void);

/* This copy's code for a feature, or another's, or NULL. It stays loaded until it is released. */
const struct feature *feature_hold(unsigned number);
void feature_release(const struct feature *held);

#define TELL_FEATURES(event, ...)                                                                  \
  for (unsigned number_ = 0; number_ < FEATURE_LIMIT; number_++) {                                 \
    const struct feature *held_ = feature_hold(number_);                                           \
    if (held_ && held_->event)                                                                     \
      held_->event(__VA_ARGS__);                                                                   \
    feature_release(held_);                                                                        \
  }

#endif
