/* What the loaded files say of themselves. dl_iterate_phdr would take a lock, which a stopped
   thread may hold, or one that a fork has left behind. */
#include "probe/probe.h"

#include "os/system.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

bool visit_segments(uint32_t type, segment_visitor *visit, void *context) {
  for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->l_addr;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
    size_t count = getauxval(AT_PHNUM);

    if (module != _r_debug.r_map) {
      if (!is_readable(header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
      segments = (const Elf64_Phdr *)((const char *)header + header->e_phoff);
      count = header->e_phnum;
    }
    for (const Elf64_Phdr *each = segments; each < segments + count; each++)
      if (each->p_type == type && (type != PT_LOAD || each->p_flags & PF_W)) {
        const char *begin = (const char *)(module->l_addr + each->p_vaddr);
        visit((struct span){begin, begin + each->p_memsz}, each->p_align, context);
      }
  }
  return true;
}

static struct span names_in(const struct link_map *module) {
  const char *names = NULL;
  size_t size = 0;
  for (const Elf64_Dyn *entry = module->l_ld; entry && entry->d_tag; entry++) {
    /* The loader adds the module's address to this, where it can write there. */
    if (entry->d_tag == DT_STRTAB)
      names = (const char *)(entry->d_un.d_ptr +
                             (entry->d_un.d_ptr < module->l_addr ? module->l_addr : 0));
    size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
  }
  return (struct span){names, names ? names + size : NULL};
}

bool is_named_by_others(const char *part, const void *except) {
  for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
    struct span names = module == except ? (struct span){0} : names_in(module);
    for (const char *name; span_take_strings(&names, &name, 1);)
      if (find_text(name, part))
        return true;
  }
  return false;
}
