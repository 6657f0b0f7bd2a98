#include "os/executable.h"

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

/* Zero if the executable has no such entry. */
static uintptr_t dynamic_value(int tag) {
  struct span dynamic;
  if (!next_executable_segment(PT_DYNAMIC, &(size_t){0}, &dynamic))
    return 0;
  const ElfW(Dyn) *entry = (const void *)dynamic.begin;
  while (entry->d_tag != DT_NULL && entry->d_tag != tag)
    entry++;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* NULL if the executable has no such table. The loader relocates the address, unless the section is
   read-only. */
static const void *dynamic_table(int tag) {
  uintptr_t start = dynamic_value(tag);
  return start ? (const void *)(start + (start < load_bias() ? load_bias() : 0)) : NULL;
}

/* Such a function's symbol is undefined, and yet has a value. */
const char *import_with_address(uintptr_t address) {
  const ElfW(Rela) *calls = dynamic_table(DT_JMPREL);
  const ElfW(Sym) *symbols = dynamic_table(DT_SYMTAB);
  uintptr_t value = address - load_bias();
  for (size_t i = calls && value ? dynamic_value(DT_PLTRELSZ) / sizeof *calls : 0; i-- > 0;) {
    const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(calls[i].r_info)];
    if (symbol->st_value == value && symbol->st_shndx == SHN_UNDEF)
      return (const char *)dynamic_table(DT_STRTAB) + symbol->st_name;
  }
  return NULL;
}

/* The second word of a GNU hash table is the number of symbols that come before the exported ones.
   In the older kind of table, it is the number of all symbols. */
bool executable_imports_any(const char *names) {
  const uint32_t *hash_table = dynamic_table(DT_GNU_HASH);
  hash_table = hash_table ? hash_table : dynamic_table(DT_HASH);
  const ElfW(Sym) *symbols = dynamic_table(DT_SYMTAB);
  const char *strings = dynamic_table(DT_STRTAB);
  for (size_t i = 0; hash_table && i < hash_table[1]; i++)
    for (const char *name = names; *name; name += strlen(name) + 1)
      if (strcmp(strings + symbols[i].st_name, name) == 0)
        return true;
  return false;
}

bool is_in_executable(void) {
  extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
  return getauxval(AT_PHDR) == (uintptr_t)&__ehdr_start + __ehdr_start.e_phoff;
}

/* NOLINTNEXTLINE(readability-redundant-declaration): a static program has none */
extern ElfW(Dyn) _DYNAMIC[] __attribute__((weak, visibility("hidden")));

bool stays_loaded(void) {
  bool stays = is_in_executable();
  for (const ElfW(Dyn) *entry = _DYNAMIC; !stays && entry->d_tag != DT_NULL; entry++)
    stays = entry->d_tag == DT_FLAGS_1 && entry->d_un.d_val & DF_1_NODELETE;
  return stays;
}

/* The loader lists itself among the libraries that it loads at the start, and dlopen adds to the
   end of that list. So the entries before its own never change. */
static bool is_early(const struct link_map *map) {
  return map && _r_debug.r_ldbase && map->l_addr != _r_debug.r_ldbase;
}

bool was_loaded_at_start(void) {
  bool found = is_in_executable();
  for (const struct link_map *map = _r_debug.r_map; !found && is_early(map); map = map->l_next)
    found = map->l_ld == _DYNAMIC;
  return found;
}

/* Linkers put a library's constants between its start and its dynamic section. */
bool is_lasting_constant(const void *address) {
  uintptr_t place = (uintptr_t)address;
  struct span segment;
  for (size_t next = 0; next_executable_segment(PT_LOAD, &next, &segment);)
    if (place - (uintptr_t)segment.begin < span_length(segment))
      return true;
  for (const struct link_map *map = _r_debug.r_map; is_early(map); map = map->l_next)
    if (map->l_addr && place >= map->l_addr && place < (uintptr_t)map->l_ld)
      return true;
  return false;
}

void *follow_note_in_executable(const struct runtime_note *own) {
  struct span notes;
  for (size_t next = 0; next_executable_segment(PT_NOTE, &next, &notes);)
    for (; span_length(notes) >= sizeof *own; notes.begin += sizeof(uint32_t)) {
      const struct runtime_note *note = (const void *)notes.begin;
      if (memcmp(note, own, offsetof(struct runtime_note, distance)) == 0)
        return (char *)&note->distance + note->distance;
    }
  return NULL;
}

static bool is_in_first_namespace;

/* The loader's list stands still while it runs constructors. */
void find_namespace(void) {
  for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
    is_in_first_namespace |= map->l_ld == _DYNAMIC;
}

bool may_use_keys(void) { return is_in_first_namespace || is_in_executable(); }
