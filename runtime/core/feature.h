/* The parts of the runtime that a program links only if it uses them. The core
   must not name them, so each announces itself from a constructor. */
#ifndef INSTR_CORE_FEATURE_H
#define INSTR_CORE_FEATURE_H

#include <stdint.h>

struct thread;

/* Any of these may be NULL. The first three run with the lock held, and in every
   copy of the runtime that has the feature. */
struct feature {
  void (*before_fork)(void);
  void (*start_child)(void);
  void (*close)(void); /* this copy is being unloaded, or the process is exiting */
  /* Control has left all that the thread opened after `serial`. */
  void (*unwind)(struct thread *thread, uint64_t serial);
  struct feature *next;
};

/* This copy's, in the order of their constructors. */
extern struct feature *features;
void feature_add(struct feature *feature);

/* Constructor priorities. Modules open at 2. */
enum { PRIORITY_CORE = 1, PRIORITY_THREADS = 3, PRIORITY_FEATURE = 4 };

#endif
