/* Fields of a CSV file, as RFC 4180 has them. The caller writes the commas. */
#ifndef INSTR_TOOLS_REPORT_CSV_H
#define INSTR_TOOLS_REPORT_CSV_H

#include "shared/base/sink.h"

/* Users' text. What a spreadsheet would run as a formula gets a ' in front, and
   bytes that are not UTF-8 become \xNN. Empty text is "", unlike a missing value. */
void csv_write_text(struct sink *sink, const char *text);

#endif
