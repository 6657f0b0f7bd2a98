/* Writes a table of any length in the chosen format. Exits if it cannot. */
#ifndef INSTR_TOOLS_EVENTS_ROWS_H
#define INSTR_TOOLS_EVENTS_ROWS_H

#include "events.h"
#include "shared/base/arena.h"
#include "shared/render/columns.h"
#include "shared/render/json.h"
#include "value.h"

/* Set the first two members, and zero the rest. */
struct rows {
  enum row_format format;
  const char *path; /* NULL for stdout */

  struct output output;
  bool is_on_terminal;
  struct json list;
  const char *const *headings;
  size_t width;
  uint64_t count;

  /* Text holds back its first rows, to measure the columns. */
  struct arena arena;
  const char **held_cells;
  size_t held_count;
  size_t held_bytes;
  struct columns columns; /* has no sink until then */
  char *alignment;
};

/* The headings must last until rows_end. */
void rows_begin(struct rows *rows, const char *const *headings, size_t width);
void rows_add(struct rows *rows, const struct value *cells);
void rows_end(struct rows *rows);

#endif
