/* Makes one thread's libc calls ignore the host's locale for a while. */
#ifndef INSTR_BASE_C_LOCALE_H
#define INSTR_BASE_C_LOCALE_H

#include <locale.h>

/* Returns what to give uselocale afterwards. glibc's "C" locale is a static
   object, so nothing is allocated and nothing needs freeing. */
static inline locale_t use_c_locale(void) {
  return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

#endif
