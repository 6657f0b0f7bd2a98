/* A byte of shadow for each 8 of the heap, mapped as it is needed. A block's first byte there is
   its size, or else LARGE and then the size. A block's shadow is its owner's alone, so threads,
   signals and forks need no lock. It holds no pointers, which would hide leaks from a checker. */
#include "heap/heap.h"
#include "heap/shadow.h"

enum { LEAF_BITS = 19, LARGE = 255 };

struct __attribute__((packed)) shadow {
  uint8_t small_size;
  size_t large_size;
};

static inline struct shadow *shadow_of(const void *block, bool may_grow) {
  static shadow_link root;
  char *leaf =
      find_leaf(&root, block, LEAF_BITS, (1 << LEAF_BITS) + sizeof(struct shadow), may_grow);
  return leaf ? (struct shadow *)(leaf + grain_in_leaf(block, LEAF_BITS)) : NULL;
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
