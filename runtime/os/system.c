#include "os/system.h"

#include "shared/base/arena.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>

uint64_t signals_block(void) {
  uint64_t all = UINT64_MAX;
  uint64_t old = 0;
  SYSTEM(rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof all);
  return old;
}

void signals_restore(uint64_t mask) { SYSTEM(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask); }

void sleep_briefly(void) { SYSTEM(nanosleep, &(struct timespec){.tv_nsec = 20000}); }

/* A requeue of no waiter is only a comparison. The advice spares Valgrind the bad address. */
bool memory_holds(const void *address, uint64_t value) {
  const uint32_t *halves = address;
  uintptr_t page = (uintptr_t)address & -getauxval(AT_PAGESZ);
  bool holds = SYSTEM(madvise, page, 1, MADV_WILLNEED) != -ENOMEM;
  for (int i = 0; holds && i < 2; i++)
    holds = SYSTEM(futex, halves + i, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, halves,
                   (int32_t)(value >> 32 * i)) >= 0;
  return holds;
}

bool is_readable(const void *address) {
  uintptr_t word = (uintptr_t)address & -sizeof(uint32_t);
  long result = SYSTEM(futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word, 0);
  return result >= 0 || result == -EAGAIN;
}

static void discard_pending(int signal) {
  uint64_t set = UINT64_C(1) << (signal - 1);
  SYSTEM(rt_sigtimedwait, &set, 0, &(struct timespec){0}, sizeof set);
}

int write_all(long file, const void *bytes, size_t size, int64_t offset) {
  for (size_t done = 0; done < size;) {
    const char *rest = (const char *)bytes + done;
    long written = offset < 0 ? SYSTEM(write, file, rest, size - done)
                              : SYSTEM(pwrite64, file, rest, size - done, offset + done);
    if (written == -EPIPE || written == -EFBIG)
      discard_pending(written == -EPIPE ? SIGPIPE : SIGXFSZ);
    if (written <= 0 && written != -EINTR)
      return written ? (int)-written : EIO;
    done += written > 0 ? (size_t)written : 0;
  }
  return 0;
}

int drain_to_file(void *file, const char *bytes, size_t size) {
  return write_all(*(long *)file, bytes, size, -1);
}

int move_pages_over(void *address, size_t size, void *from) {
  long moved = SYSTEM(mremap, from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, address);
  if (moved >= 0)
    return 0;
  pages_free(from, size);
  return (int)-moved;
}
