/* A static program's libc calls functions such as memcpy before it has set up TLS, and the
   program may have its own. Generated code needs TLS, so it gets a temporary one. The hooks must
   do nothing until libc has replaced that. */
#ifndef INSTR_OS_BEFORE_LIBC_H
#define INSTR_OS_BEFORE_LIBC_H

#include <stdbool.h>

bool is_before_libc(void);

#endif
