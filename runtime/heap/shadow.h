/* Memory that stands for the heap: something for each grain of 8 bytes, in leaves that are mapped
   as they are needed. Finding a leaf takes no lock. */
#ifndef INSTR_HEAP_SHADOW_H
#define INSTR_HEAP_SHADOW_H

#include "os/system.h"

#include <stdatomic.h>
#include <sys/mman.h>

/* The address bits above these are a tag. */
enum { GRAIN_BITS = 3, ADDRESS_BITS = 48 };

typedef void *_Atomic shadow_link;

static __attribute__((noinline, unused)) void *grow_shadow(shadow_link *link, size_t size) {
  long pages = SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  void *theirs = NULL;
  if (pages >= 0 && !atomic_compare_exchange_strong(link, &theirs, (void *)pages))
    SYSTEM(munmap, pages, size);
  return *link;
}

static inline void *follow_link(shadow_link *link, size_t size, bool may_grow) {
  void *below = *link;
  return below || !may_grow ? below : grow_shadow(link, size);
}

static inline size_t grain_bits(const void *address, int first, int count) {
  return (uintptr_t)address >> (GRAIN_BITS + first) & (((size_t)1 << count) - 1);
}

static inline size_t grain_in_leaf(const void *address, int leaf_bits) {
  return grain_bits(address, 0, leaf_bits);
}

/* Two levels of tables lead to a leaf, which has 2^leaf_bits grains and starts as zeros. Returns
   NULL if there is none yet, or no room for it. */
static inline void *find_leaf(shadow_link *root, const void *address, int leaf_bits,
                              size_t leaf_size, bool may_grow) {
  int table_bits = (ADDRESS_BITS - GRAIN_BITS - leaf_bits) / 2;
  shadow_link *link = root;
  for (int first = leaf_bits + table_bits; first >= leaf_bits; first -= table_bits) {
    shadow_link *table = follow_link(link, sizeof *table << table_bits, may_grow);
    if (!table)
      return NULL;
    link = &table[grain_bits(address, first, table_bits)];
  }
  return follow_link(link, leaf_size, may_grow);
}

#endif
