#include "os/lock.h"

#include "os/system.h"
#include "shared/base/assertion.h"

/* A child of vfork shares its memory with a holder that is alive, so it is given a while. */
enum { SPINS_BEFORE_SLEEP = 200, WAITS_IN_A_CHILD = 5000 };

bool lock_take(struct lock *lock, long pid) {
  ASSERT(signals_are_blocked() && !lock_is_mine(lock));
  for (long tries = 0;; tries++) {
    char *owner = lock->owner;
    bool is_gone = owner && tries > WAITS_IN_A_CHILD && pid && SYSTEM(getpid) != pid;
    if ((!owner || is_gone) &&
        atomic_compare_exchange_strong(&lock->owner, &owner, thread_pointer()))
      return is_gone;
    if (tries < SPINS_BEFORE_SLEEP)
      relax();
    else
      sleep_briefly();
  }
}
