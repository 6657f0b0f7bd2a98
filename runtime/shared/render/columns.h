/* Aligned columns of text. Rows are produced twice, to measure and then to
   write, so a table of any length needs no memory. */
#ifndef INSTR_RENDER_COLUMNS_H
#define INSTR_RENDER_COLUMNS_H

#include "shared/base/sink.h"

enum { MOST_COLUMNS = 16, COLUMN_GAP = 2 };

struct columns {
  struct sink *sink; /* NULL while measuring */
  const char *alignment;
  size_t *widths; /* one for each column */
  size_t column;
  size_t owed_spaces; /* written only before more text, so that no line ends in spaces */
  /* Measures or writes a cell for a terminal, which may shorten and colour it. May be NULL. */
  void (*take_cell)(struct columns *columns, const char *text, const char *suffix);
  unsigned share; /* of the latest cell_share, in thousandths */
};

/* Alignments that also tell a layout for terminals what it may do to the column. */
enum column_kind {
  COLUMN_LEFT = '<',
  COLUMN_RIGHT = '>',
  COLUMN_SHARE = '%',  /* to the right; may be followed by a bar */
  COLUMN_CHANGE = '+', /* to the right; red or green */
  COLUMN_NAME = 'n',   /* this and the next two may be shortened */
  COLUMN_PLACE = 'p',
  COLUMN_PROSE = 't'
};

/* `alignment` has a column_kind for each column. `fill` adds every cell, row
   by row, starting with the headings. */
void write_columns(struct sink *sink, const char *alignment,
                   void (*fill)(struct columns *, const void *context), const void *context);

/* For take_cell: writes the spaces that go before a cell of this width. */
void align_cell(struct columns *columns, size_t width, size_t column_width, char kind);

/* One cell, made of up to two pieces of users' text. */
void cell_pair(struct columns *columns, const char *text, const char *suffix);
void cell_text(struct columns *columns, const char *text);
/* One cell for each word. */
void cell_headings(struct columns *columns, const char *words);
/* FILE:LINE, or nothing if there is no file. */
void cell_place(struct columns *columns, const char *file, uint64_t line);
/* An integer with commas, or a real number. */
void cell_number(struct columns *columns, long double number);
void cell_amount(struct columns *columns, const char *mark, uint64_t amount, const char *unit);
void cell_calls(struct columns *columns, uint64_t calls, bool exact);
void cell_count(struct columns *columns, uint64_t count);
/* Without commas, for scripts. */
void cell_signed(struct columns *columns, int64_t number);
void cell_share(struct columns *columns, uint64_t part, uint64_t whole);

#endif
