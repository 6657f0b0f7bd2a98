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

/* The mark is the thread pointer, with this added if the switch is out of a coroutine. */
enum { FROM_COROUTINE = 1 };

/* What a coroutine has open ends when it switches away. What the thread has open on
   its own stack stays open, and so takes in the coroutine's work. */
EXPORTED uint64_t ABI_BEFORE_SWITCH(void) {
  struct thread *thread = this_thread();
  if (!thread)
    return (uintptr_t)thread_pointer() | FROM_COROUTINE;
  bool was_in_coroutine = thread->in_coroutine;
  if (was_in_coroutine)
    thread_unwind(thread, thread->serial_at_switch);
  else
    thread->serial_at_switch = thread->serial;
  thread->in_coroutine = true;
  return (uintptr_t)thread_pointer() | (was_in_coroutine ? FROM_COROUTINE : 0);
}

EXPORTED void ABI_AFTER_SWITCH(uint64_t mark) {
  /* The functions on this stack may still hold the address of the first thread's counts. */
  if ((mark & ~(uint64_t)FROM_COROUTINE) != (uintptr_t)thread_pointer())
    store_note_race("a fiber moved to another thread; calls that both threads made at once may be "
                    "missing");
  struct thread *thread = mark & FROM_COROUTINE ? NULL : thread_if_any();
  if (!thread)
    return;
  thread_unwind(thread, thread->serial_at_switch);
  thread->in_coroutine = false;
}
