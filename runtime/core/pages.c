#include "core/pages.h"

#include "core/process.h"
#include "core/system.h"

#include <sys/mman.h>

enum { SPARE_SIZE = 1024 * 1024 };

static void *map_pages(size_t size) {
  long pages = SYSTEM(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  return pages < 0 ? NULL : (void *)pages;
}

void pages_keep_spare(void) {
  process->spare_pages.start = map_pages(SPARE_SIZE);
  process->spare_pages.left = process->spare_pages.start ? SPARE_SIZE : 0;
}

static void *take_spare(size_t size) {
  struct spare_pages *spare = &process->spare_pages;
  for (size_t left = spare->left; size <= left;)
    if (atomic_compare_exchange_weak(&spare->left, &left, left - size))
      return spare->start + left - size;
  return NULL;
}

void *pages_allocate(size_t size) {
  void *pages = map_pages(size);
  return pages || !process ? pages : take_spare(whole_pages(size));
}

void pages_free(void *pages, size_t size) { SYSTEM(munmap, pages, size); }

size_t whole_pages(size_t size) {
  size_t page_size = process->store.page_size;
  return (size + page_size - 1) & -page_size;
}
