/* A lock that no thread can hold for ever. Its holder has signals blocked, so it cannot be parked
   or cancelled, and it never waits for the program. A fork may still leave a child without it. */
#ifndef INSTR_OS_LOCK_H
#define INSTR_OS_LOCK_H

#include "os/processor.h"

#include <stdatomic.h>
#include <stddef.h>

struct lock {
  _Atomic(char *) owner; /* a thread pointer, which a fork leaves as it is */
};

/* `pid` is the process that the lock's users last knew of. In any other, this takes it from a
   holder that does not let go. Returns whether it did. */
bool lock_take(struct lock *lock, long pid);

static inline bool lock_is_mine(const struct lock *lock) { return lock->owner == thread_pointer(); }

static inline void lock_release(struct lock *lock) {
  atomic_store_explicit(&lock->owner, NULL, memory_order_release);
}

#endif
