/* A byte of shadow for each 8 of the heap, mapped as it is needed. A block's first byte there is
   its size, or else LARGE and then the size. A block's shadow is its owner's alone, so threads,
   signals and forks need no lock. It holds no pointers, which would hide leaks from a checker. */
#include "heap/heap.h"

#include "os/system.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum { GRAIN_BITS = 3, LEAF_BITS = 19, TABLE_BITS = 13, LARGE = 255 };

struct __attribute__((packed)) shadow {
  uint8_t small_size;
  size_t large_size;
};

typedef void *_Atomic branch;

static void *grow(branch *link, size_t size) {
  long pages = SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  void *theirs = NULL;
  if (pages >= 0 && !atomic_compare_exchange_strong(link, &theirs, (void *)pages))
    SYSTEM(munmap, pages, size);
  return *link;
}

static inline void *follow(branch *link, size_t size, bool may_grow) {
  void *below = *link;
  return below || !may_grow ? below : grow(link, size);
}

static inline size_t bits_of(uintptr_t number, int first, int count) {
  return number >> first & (((size_t)1 << count) - 1);
}

/* The three levels cover 48 bits. Any above those are a tag. */
static inline struct shadow *shadow_of(const void *block, bool may_grow) {
  static branch root;
  uintptr_t grain = (uintptr_t)block >> GRAIN_BITS;
  branch *link = &root;
  for (int first = LEAF_BITS + TABLE_BITS; first >= LEAF_BITS; first -= TABLE_BITS) {
    branch *table = follow(link, sizeof(branch) << TABLE_BITS, may_grow);
    if (!table)
      return NULL;
    link = &table[bits_of(grain, first, TABLE_BITS)];
  }
  char *leaf = follow(link, (1 << LEAF_BITS) + sizeof(struct shadow), may_grow);
  return leaf ? (struct shadow *)(leaf + bits_of(grain, 0, LEAF_BITS)) : NULL;
}

bool sizes_put(const void *block, size_t size) {
  struct shadow *shadow = shadow_of(block, true);
  if (!shadow)
    return false;
  shadow->small_size = size < LARGE ? size : LARGE;
  if (size >= LARGE)
    shadow->large_size = size;
  return true;
}

size_t sizes_take(const void *block) {
  struct shadow *shadow = shadow_of(block, false);
  size_t size = shadow ? shadow->small_size : 0;
  if (size)
    shadow->small_size = 0;
  if (size == LARGE) {
    size = shadow->large_size;
    shadow->large_size = 0;
  }
  return size;
}
