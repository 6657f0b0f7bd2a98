/* The runtime's memory, behind pages_allocate (common/arena.h). */
#ifndef INSTR_CORE_PAGES_H
#define INSTR_CORE_PAGES_H

#include <stddef.h>

/* Set aside at the start, for a program that then uses up its address space. */
struct spare_pages {
  char *start;
  _Atomic size_t left;
};

void pages_keep_spare(void);

/* `size`, rounded up. */
size_t whole_pages(size_t size);

#endif
