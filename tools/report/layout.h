/* Lays a table out for people: with bars, in colour, and no wider than the screen. */
#ifndef INSTR_TOOLS_REPORT_LAYOUT_H
#define INSTR_TOOLS_REPORT_LAYOUT_H

#include "shared/render/text.h"

#define STYLE_BOLD "\033[1m"
#define STYLE_DIM "\033[2m"
#define STYLE_END "\033[0m"

struct look {
  size_t width; /* zero for no limit */
  bool bars;
  bool colour;
  bool unicode;
};

/* In a name made of two pieces, only the second is shortened. A column with
   nothing below its heading is dropped. */
void lay_out_table(struct sink *sink, const struct text_table *table,
                   const struct text_options *options, const struct look *look);

#endif
