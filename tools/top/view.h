/* What the user has chosen to see, and the keys that change it. */
#ifndef INSTR_TOOLS_TOP_VIEW_H
#define INSTR_TOOLS_TOP_VIEW_H

#include "rates.h"

enum sort_key { SORT_RATE, SORT_CALLS, SORT_NAME, SORT_FILE, SORT_KEY_COUNT };
extern const char *const sort_key_names[SORT_KEY_COUNT];

/* Set the first two members, and zero the rest. */
struct view {
  const char *run;
  const char *base_folder; /* may be NULL */

  enum sort_key sort_key;
  char filter[256];
  bool editing_filter;
  bool paused;

  void **rows; /* the sample's rows that pass the filter, in order; the caller frees it */
  size_t row_count;
  size_t first_row; /* on the screen */
  size_t page_rows; /* how many the screen holds */
};

enum request { REQUEST_DRAW, REQUEST_ARRANGE, REQUEST_SAMPLE, REQUEST_QUIT };

/* Takes a result of getch, and says what has to be done about it. */
enum request view_press(struct view *view, int key);
/* Chooses and sorts the rows. They last until the sample is next updated. */
void view_arrange(struct view *view, const struct sample *sample);
/* Scrolls back if a screen of this size would be past the end. */
void view_fit(struct view *view, size_t page_rows);

/* screen.c. The first exits if the terminal will not do. */
void screen_open(void);
void screen_draw(struct view *view, const struct sample *sample);

#endif
