#include "os/pages.h"

#include "os/system.h"

#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { SPARE_SIZE = 1024 * 1024 };

static void *map_pages(size_t size) {
  long pages = SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  return pages < 0 ? NULL : (void *)pages;
}

static void *take_spare(size_t size) {
  for (size_t left = os->spare_size; size <= left;)
    if (atomic_compare_exchange_weak(&os->spare_size, &left, left - size))
      return os->spare_pages + left - size;
  return NULL;
}

void pages_start(void) {
  os->page_size = getauxval(AT_PAGESZ);
  os->arena = (struct arena){.next = os->first_memory, .room = sizeof os->first_memory};
  os->spare_pages = map_pages(SPARE_SIZE);
  os->spare_size = os->spare_pages ? SPARE_SIZE : 0;
  void *sign = take_spare(page_size());
  os->is_same_memory = sign ? sign : required(map_pages(page_size()));
  SYSTEM(madvise, os->is_same_memory, page_size(), MADV_WIPEONFORK);
  *os->is_same_memory = true;
}

void *pages_allocate(size_t size) {
  void *pages = map_pages(size);
  return pages || !os ? pages : take_spare(whole_pages(size));
}

void pages_free(void *pages, size_t size) { SYSTEM(munmap, pages, size); }
