/* Fits users' text into a number of a terminal's cells. */
#ifndef INSTR_TOOLS_REPORT_SHORTEN_H
#define INSTR_TOOLS_REPORT_SHORTEN_H

#include "shared/render/columns.h"

/* What sink_printable writes for both pieces. The caller frees it. */
char *printable_copy(const char *text, const char *suffix);

/* The rest take printable text. Wide characters count twice. */
size_t display_width(const char *text);

/* Shortens in place. A name loses its innermost template arguments first, a place
   its leading folders, and prose its end. `width` is at least 4. */
void shorten(char *text, size_t width, enum column_kind kind);

#endif
