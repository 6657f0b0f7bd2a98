#include "core/executable.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

/* Only a static program has no PT_PHDR. There the table follows the file's header,
   which starts the first segment. */
static uintptr_t load_bias(void) {
  const ElfW(Phdr) *table = (const void *)getauxval(AT_PHDR);
  const ElfW(Phdr) *first = table;
  while (first->p_type != PT_PHDR && first->p_type != PT_LOAD)
    first++;
  return (uintptr_t)table - first->p_vaddr - (first->p_type == PT_LOAD ? sizeof(ElfW(Ehdr)) : 0);
}

bool next_executable_segment(uint32_t type, size_t *next, struct span *segment) {
  const ElfW(Phdr) *table = (const void *)getauxval(AT_PHDR);
  for (size_t count = getauxval(AT_PHNUM); *next < count;) {
    const ElfW(Phdr) *entry = &table[(*next)++];
    if (entry->p_type == type) {
      segment->begin = (const char *)(load_bias() + entry->p_vaddr);
      segment->end = segment->begin + entry->p_memsz;
      return true;
    }
  }
  return false;
}

static struct span dynamic_strings(void) {
  struct span dynamic;
  uintptr_t start = 0;
  size_t size = 0;
  if (next_executable_segment(PT_DYNAMIC, &(size_t){0}, &dynamic))
    for (const ElfW(Dyn) *entry = (const void *)dynamic.begin; entry->d_tag != DT_NULL; entry++) {
      start = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : start;
      size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
    }
  /* The loader relocates the address, unless the section is read-only. */
  start += start < load_bias() ? load_bias() : 0;
  return (struct span){(const char *)start, (const char *)start + size};
}

/* The linker stores a name that is the end of another only once. */
bool executable_imports_any(const char *names) {
  struct span strings = dynamic_strings();
  for (const char *string; span_take_strings(&strings, &string, 1);) {
    const char *end = strings.begin - 1;
    for (const char *name = names; *name; name += strlen(name) + 1)
      if ((size_t)(end - string) >= strlen(name) && strcmp(end - strlen(name), name) == 0)
        return true;
  }
  return false;
}
