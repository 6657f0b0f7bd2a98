/* One line on stderr that is redrawn in place. Only a terminal gets it. */
#ifndef INSTR_TOOLS_PROGRESS_H
#define INSTR_TOOLS_PROGRESS_H

#include <stdint.h>

void progress_show(uint64_t done, uint64_t total, const char *note);
void progress_clear(void);

#endif
