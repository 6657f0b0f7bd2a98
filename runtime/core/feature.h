/* The parts of the runtime that a program links only if it uses them. The core
   must not name them, so each announces itself from a constructor. */
#ifndef INSTR_CORE_FEATURE_H
#define INSTR_CORE_FEATURE_H

#include <stdint.h>

struct thread;

/* Any of these may be NULL. They run in every copy of the runtime that has the feature,
   the first two with the lock held. */
struct feature {
  void (*before_fork)(void);
  void (*start_child)(void);
  void (*close)(void); /* this copy is being unloaded, or the process is exiting */
  /* Control has left all that the thread opened after `serial`. */
  void (*unwind)(struct thread *thread, uint64_t serial);
  struct feature *next;
};

/* A copy of the runtime. The process lists it only while it is loaded. */
struct copy {
  struct copy *next;
  struct feature *features;   /* in the order of their constructors */
  void (*update_gates)(void); /* NULL unless it has the code for gates */
};

extern __attribute__((visibility("hidden"))) struct copy this_copy;
void feature_add(struct feature *feature);

/* Constructor priorities. Modules open at 2. */
enum { PRIORITY_CORE = 1, PRIORITY_THREADS = 3, PRIORITY_FEATURE = 4, PRIORITY_MEASURES = 5 };

/* A program that links this file also links the one that defines `symbol`. */
#define LINK_WITH(symbol)                                                                          \
  static __typeof__(symbol) *const link_with_##symbol __attribute__((used)) = &(symbol)

#endif
