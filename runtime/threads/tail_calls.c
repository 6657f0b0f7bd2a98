/* The hooks around a tail call out of a scope or context. plugin/measures/hand_over.cc explains
   them. */
#include "os/hot.h"
#include "os/system.h"
#include "threads/thread.h"

/* A return address may lead to code that cannot be read, or in a fiber to nothing at all. So the
   kernel is asked, and this caches the pages that it has called readable. */
enum { PAGE_BITS = 12, KNOWN_PAGES = 2048 };
static _Atomic uint32_t readable_pages[KNOWN_PAGES];

HOT _Atomic uint32_t *place_of_page(const char *code) {
  return &readable_pages[((uintptr_t)code >> PAGE_BITS) % KNOWN_PAGES];
}

HOT uint32_t tag_of_page(const char *code) {
  return (uint32_t)(((uintptr_t)code >> PAGE_BITS) / KNOWN_PAGES + 1);
}

HOT bool is_known_readable(const char *code) {
  return LOAD(*place_of_page(code)) == tag_of_page(code);
}

static bool can_read(const char *code) {
  if (!is_known_readable(code) && is_readable(code))
    STORE(*place_of_page(code), tag_of_page(code));
  return is_known_readable(code);
}

HOT bool has_mark(const char *code) {
  uint64_t bytes;
  __builtin_memcpy(&bytes, code, sizeof bytes);
  return bytes == KEPT_CALL_MARK;
}

/* A thread with no table reads the blank one, where nothing has been handed over. */
HOT struct thread *own_or_blank_thread(void) {
  return (struct thread *)known_or_blank_table()->state.of[THREADS_FEATURE];
}

COLD uint64_t before_with_care(const char *return_address) {
  bool is_kept = return_address && can_read(return_address) &&
                 can_read(return_address + sizeof(uint64_t) - 1) && has_mark(return_address);
  return is_kept ? 0 : own_or_blank_thread()->hand_overs + 1;
}

EXPORTED uint64_t ABI_BEFORE_TAIL_CALL(const char *return_address) {
  enum { LAST_IN_PAGE = (1 << PAGE_BITS) - 1 };
  if (RARELY(!is_known_readable(return_address)) ||
      RARELY(((uintptr_t)return_address & LAST_IN_PAGE) > LAST_IN_PAGE - sizeof(uint64_t)))
    return before_with_care(return_address);
  return has_mark(return_address) ? 0 : own_or_blank_thread()->hand_overs + 1;
}

/* `hand_overs` goes back to what it was, so that the kept calls further out see no change. */
COLD void end_tail_calls(struct thread *thread, uint64_t hand_overs, const void *frame) {
  if (!thread)
    return;
  thread->hand_overs = hand_overs;
  TELL_FEATURES(end_tail_calls, thread, (uintptr_t)frame - thread->stack_bias)
}

EXPORTED void ABI_AFTER_TAIL_CALL(uint64_t before, const void *frame) {
  if (RARELY(own_or_blank_thread()->hand_overs + 1 != before))
    end_tail_calls(known_thread(), before - 1, frame);
}
