/* The pages that the program has mapped itself. A pointer there keeps a block, as in an arena. */
#include "heap/preloaded.h"

#include "os/system.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/mman.h>

/* The kernel allows a process no more by default. */
enum { MOST_MAPPINGS = 1 << 16 };

static struct {
  __typeof__(mmap) *map;
  __typeof__(munmap) *unmap;
  __typeof__(mremap) *remap;
} next;

/* They are in order of address, and do not overlap. */
static struct span *ranges;
static size_t range_count;
static atomic_bool is_locked;

void find_mapping_functions(void) {
  next.unmap = dlsym(RTLD_NEXT, "munmap");
  next.remap = dlsym(RTLD_NEXT, "mremap");
  next.map = dlsym(RTLD_NEXT, "mmap");
}

void mappings_start_child(void) { is_locked = false; }

const struct span *own_mappings(size_t *count) {
  *count = range_count;
  return ranges;
}

static size_t first_ending_after(const char *address) {
  size_t low = 0;
  for (size_t high = range_count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (ranges[middle].end <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Puts `count` ranges in the place of those from `first` up to `limit`. */
static void splice_ranges(size_t first, size_t limit, const struct span *added, size_t count) {
  size_t moved = range_count - limit;
  for (size_t i = 0; i < moved && first + count != limit; i++) {
    size_t which = first + count < limit ? i : moved - 1 - i;
    ranges[first + count + which] = ranges[limit + which];
  }
  for (size_t i = 0; i < count; i++)
    ranges[first + i] = added[i];
  range_count = first + count + moved;
}

/* Returns whether any of the pages were the program's own before. */
static bool set_pages(const void *start, size_t size, bool are_own) {
  if (!blocks_allow_leak_check())
    return false;
  struct span pages = {start,
                       (const char *)start + ((size + SMALLEST_PAGE - 1) & -(size_t)SMALLEST_PAGE)};
  uint64_t signals = signals_block();
  while (atomic_exchange(&is_locked, true))
    sleep_briefly();
  size_t first = first_ending_after(pages.begin);
  size_t limit = first;
  while (limit < range_count && ranges[limit].begin < pages.end)
    limit++;
  struct span parts[3];
  size_t count = 0;
  if (limit > first && ranges[first].begin < pages.begin)
    parts[count++] = (struct span){ranges[first].begin, pages.begin};
  if (are_own)
    parts[count++] = pages;
  if (limit > first && ranges[limit - 1].end > pages.end)
    parts[count++] = (struct span){pages.end, ranges[limit - 1].end};
  ranges = ranges ? ranges : map_private(MOST_MAPPINGS * sizeof *ranges);
  if (ranges && range_count + count <= MOST_MAPPINGS)
    splice_ranges(first, limit, parts, count);
  else
    stop_following_blocks(PROCESS_LOST_BLOCKS);
  is_locked = false;
  signals_restore(signals);
  return limit > first;
}

/* An allocator's mappings hold the blocks themselves, and pointers to free ones. */
INTERPOSED void *mmap(void *address, size_t size, int access, int flags, int file, off_t offset) {
  if (!next.map)
    find_mapping_functions();
  void *pages = next.map(address, size, access, flags, file, offset);
  if (pages != MAP_FAILED && blocks_allow_leak_check() &&
      loaded_file_of(__builtin_return_address(0)) != loaded_file_of(next_allocator()->malloc))
    set_pages(pages, size, flags & MAP_ANONYMOUS || access & PROT_WRITE);
  return pages;
}

INTERPOSED __attribute__((alias("mmap"))) void *mmap64(void *address, size_t size, int access,
                                                       int flags, int file, off64_t offset) __THROW;

/* The pages are forgotten first, since another thread may map them as soon as they are free. */
INTERPOSED int munmap(void *pages, size_t size) {
  if (!next.map)
    find_mapping_functions();
  set_pages(pages, size, false);
  return next.unmap(pages, size);
}

INTERPOSED void *mremap(void *old, size_t old_size, size_t size, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void *address = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
  va_end(rest);
  if (!next.map)
    find_mapping_functions();
  bool were_own = set_pages(old, old_size, false);
  void *pages = next.remap(old, old_size, size, flags, address);
  if (were_own)
    set_pages(pages == MAP_FAILED ? old : pages, pages == MAP_FAILED ? old_size : size, true);
  return pages;
}
