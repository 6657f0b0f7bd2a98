/* A program may have a malloc or an operator new of its own, which comes before this library's.
   Many of those only count, and then call malloc. Calling one is the only way to tell. */
#include "heap/preloaded.h"

#include "os/system.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { TRIES = 3, PATIENCE_SECONDS = 2 };

typedef void *allocator(size_t size);

/* In a child, so that the program's allocator is left as it was. A pool calls malloc now and then,
   so one call proves nothing. */
static bool leads_here(allocator *allocate) {
  if (loaded_file_of(allocate) == loaded_file_of(leads_here))
    return true;
  long child = SYSTEM(clone, 0);
  if (child == 0) {
    probe_forget();
    SYSTEM(setitimer, ITIMER_REAL, (&(struct itimerval){.it_value = {PATIENCE_SECONDS, 0}}));
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
      SYSTEM(close, file);
    heap_thread.depth++;
    int entries = 0;
    for (int i = 0; i < TRIES; i++) {
      heap_thread.entered = false;
      allocate(sizeof(void *));
      entries += heap_thread.entered;
    }
    SYSTEM(exit_group, entries != TRIES);
  }
  int status = -1;
  while (child > 0 && SYSTEM(wait4, child, &status, __WALL) == -EINTR)
    continue;
  return status == 0;
}

static const struct {
  char name[sizeof "malloc"];
  enum process_flag flag;
} allocators[] = {
    {"malloc", PROCESS_OWN_MALLOC}, {"_Znwm", PROCESS_OWN_NEW}, {"_Znam", PROCESS_OWN_NEW}};
enum { ALLOCATOR_COUNT = sizeof allocators / sizeof *allocators };

/* The definitions that the loader finds first. */
static allocator *first_allocators[ALLOCATOR_COUNT];

void find_first_allocators(void) {
  for (size_t i = 0; i < ALLOCATOR_COUNT; i++)
    first_allocators[i] = dlsym(RTLD_DEFAULT, allocators[i].name);
}

/* The executable exports its operator new only if some library of its uses that. */
static void find_in_symbols(const char *file, size_t size, allocator *found[ALLOCATOR_COUNT]) {
  const Elf64_Ehdr *header = (const void *)file;
  const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
  if (header->e_shoff + header->e_shnum * sizeof *sections > size)
    return;
  for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
    if (table->sh_type != SHT_SYMTAB)
      continue;
    const char *names = file + sections[table->sh_link].sh_offset;
    const Elf64_Sym *symbol = (const void *)(file + table->sh_offset);
    for (const Elf64_Sym *end = symbol + table->sh_size / sizeof *symbol; symbol < end; symbol++)
      for (size_t i = 0; i < ALLOCATOR_COUNT && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC; i++)
        if (symbol->st_shndx && strcmp(names + symbol->st_name, allocators[i].name) == 0)
          found[i] = (allocator *)(_r_debug.r_map->l_addr + symbol->st_value);
  }
}

uint32_t try_own_allocators(void) {
  allocator *found[ALLOCATOR_COUNT];
  for (size_t i = 0; i < ALLOCATOR_COUNT; i++)
    found[i] = first_allocators[i];
  long file = SYSTEM(openat, AT_FDCWD, "/proc/self/exe", O_RDONLY | O_CLOEXEC);
  long size = SYSTEM(lseek, file, 0, SEEK_END);
  long pages = SYSTEM(mmap, 0, size, PROT_READ, MAP_PRIVATE, file);
  SYSTEM(close, file);
  /* If the loader was run as a program, then that file is the loader. */
  if (pages > 0 && getauxval(AT_BASE))
    find_in_symbols((const char *)pages, (size_t)size, found);
  if (pages > 0)
    SYSTEM(munmap, pages, size);
  /* valgrind runs its own code in place of ours. */
  void (*volatile release)(void *) = free;
  heap_thread.entered = false;
  release(NULL);
  uint32_t flags = heap_thread.entered ? 0 : PROCESS_OWN_MALLOC;
  for (size_t i = 0; i < ALLOCATOR_COUNT; i++)
    flags |= leads_here(found[i]) ? 0 : allocators[i].flag;
  return flags;
}
