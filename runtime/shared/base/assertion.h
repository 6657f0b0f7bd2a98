/* ASSERT states an invariant. The command, the plugin and the tests' runtime check it. The
   runtime that users link does not, nor does it evaluate the condition. */
#ifndef INSTR_BASE_ASSERTION_H
#define INSTR_BASE_ASSERTION_H

#ifdef INSTR_ASSERTIONS
#undef NDEBUG
#include <assert.h>
#define ASSERT(condition) assert(condition)
#else
#define ASSERT(condition) ((void)sizeof(!(condition)))
#endif

#endif
