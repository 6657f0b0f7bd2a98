/* What the runtime's C code needs from the processor. Each has a header, and a .S file
   with the stubs that generated code calls. */
#ifndef INSTR_CORE_PROCESSOR_H
#define INSTR_CORE_PROCESSOR_H

#include "core/x86_64.h"

#endif
