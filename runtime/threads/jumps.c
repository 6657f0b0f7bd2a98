/* The hooks around setjmp and swapcontext, which leave scopes and contexts without closing them. */
#include "abi/abi.h"
#include "threads/thread.h"

EXPORTED uint64_t ABI_BEFORE_SETJMP(void) {
  struct thread *thread = thread_if_any();
  return thread ? thread->serial : 0;
}

EXPORTED void ABI_AFTER_SETJMP(uint64_t mark) {
  struct thread *thread = thread_if_any();
  if (thread)
    thread_unwind(thread, mark);
}

/* What a coroutine has open ends when it switches away. What the thread has open on
   its own stack stays open, and so takes in the coroutine's work. */
EXPORTED uint64_t ABI_BEFORE_SWITCH(void) {
  struct thread *thread = this_thread();
  if (!thread)
    return true;
  bool was_in_coroutine = thread->in_coroutine;
  if (was_in_coroutine)
    thread_unwind(thread, thread->serial_at_switch);
  else
    thread->serial_at_switch = thread->serial;
  thread->in_coroutine = true;
  return was_in_coroutine;
}

EXPORTED void ABI_AFTER_SWITCH(uint64_t was_in_coroutine) {
  struct thread *thread = was_in_coroutine ? NULL : thread_if_any();
  if (!thread)
    return;
  thread_unwind(thread, thread->serial_at_switch);
  thread->in_coroutine = false;
}
