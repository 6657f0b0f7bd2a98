/* Writes a table of any length in the chosen format. Exits if it cannot. */
#ifndef INSTR_TOOLS_EVENTS_ROWS_H
#define INSTR_TOOLS_EVENTS_ROWS_H

#include "../events.h"
#include "common/arena.h"
#include "value.h"

/* Set the first two members, and zero the rest. */
struct rows {
  enum row_format format;
  const char *path; /* NULL for stdout */

  struct output output;
  const char *const *headings;
  size_t width;
  uint64_t count;

  /* Text holds back its first rows, to measure the columns. */
  struct arena arena;
  const char **held_cells;
  size_t held_count;
  size_t held_bytes;
  bool measured;
  size_t *column_widths;
  char *alignment;
};

/* The headings must last until rows_end. */
void rows_begin(struct rows *rows, const char *const *headings, size_t width);
void rows_add(struct rows *rows, const struct value *cells);
void rows_end(struct rows *rows);

#endif
