#include "view.h"

#include "base/cli.h"
#include "shared/render/report.h"

#include <curses.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { ESCAPE = 27, DELETE = 127 };

const char *const sort_key_names[SORT_KEY_COUNT] = {"rate", "calls", "name", "file"};

static const struct function_row *function_of(const void *row) {
  return ((const struct rate_row *)row)->function;
}

static int file_order(const void *left, const void *right) {
  const struct function_row *a = function_of(left);
  const struct function_row *b = function_of(right);
  int order = strcmp(a->file, b->file);
  order = order ? order : COMPARE_NUMBERS(a->line, b->line);
  return order ? order : strcmp(a->symbol, b->symbol);
}

static int name_order(const void *left, const void *right) {
  int order =
      strcmp(((const struct rate_row *)left)->label, ((const struct rate_row *)right)->label);
  return order ? order : file_order(left, right);
}

static int calls_order(const void *left, const void *right) {
  int order = COMPARE_NUMBERS(function_of(right)->calls, function_of(left)->calls);
  return order ? order : name_order(left, right);
}

static int rate_order(const void *left, const void *right) {
  int order = COMPARE_NUMBERS(((const struct rate_row *)right)->new_calls,
                              ((const struct rate_row *)left)->new_calls);
  return order ? order : calls_order(left, right);
}

void view_arrange(struct view *view, const struct sample *sample) {
  static row_order *const orders[SORT_KEY_COUNT] = {rate_order, calls_order, name_order,
                                                    file_order};
  free(view->rows);
  view->rows = allocate(sample->rows.count, sizeof *view->rows);
  view->row_count = 0;
  for (size_t i = 0; i < sample->rows.count; i++) {
    struct rate_row *row = sample->rows.rows[i];
    if (strcasestr(row->label, view->filter) ||
        strcasestr(path_below(row->function->file, view->base_folder), view->filter))
      view->rows[view->row_count++] = row;
  }
  sort_rows(view->rows, view->row_count, orders[view->sort_key]);
}

void view_fit(struct view *view, size_t page_rows) {
  size_t last_start = view->row_count > page_rows ? view->row_count - page_rows : 0;
  view->page_rows = page_rows;
  if (view->first_row > last_start)
    view->first_row = last_start;
}

static bool scroll_for(struct view *view, int key) {
  size_t step = key == KEY_NPAGE || key == KEY_PPAGE ? view->page_rows
                : key == KEY_END || key == KEY_HOME  ? view->row_count
                                                     : 1;
  if (key == KEY_DOWN || key == 'j' || key == KEY_NPAGE || key == KEY_END)
    view->first_row += step;
  else if (key == KEY_UP || key == 'k' || key == KEY_PPAGE || key == KEY_HOME)
    view->first_row -= step < view->first_row ? step : view->first_row;
  else
    return false;
  return true;
}

static void erase_last_character(char *text) {
  size_t length = strlen(text);
  while (length && (text[--length] & 0xc0) == 0x80)
    continue;
  text[length] = '\0';
}

/* Returns false if the key is not for the filter. */
static bool edit_filter(struct view *view, int key) {
  size_t length = strlen(view->filter);
  if (key == ESCAPE || (key == '/' && !view->editing_filter)) {
    view->filter[0] = '\0';
    view->editing_filter = key == '/';
    return true;
  }
  if (!view->editing_filter)
    return false;
  if (key == '\n' || key == KEY_ENTER)
    view->editing_filter = false;
  else if (key == KEY_BACKSPACE || key == DELETE || key == '\b')
    erase_last_character(view->filter);
  else if (key < ' ' || key > UCHAR_MAX)
    return false;
  else if (length + 1 < sizeof view->filter)
    memcpy(view->filter + length, (char[]){(char)key, '\0'}, 2);
  return true;
}

static bool choose_sort_key(struct view *view, int key) {
  for (enum sort_key each = 0; each < SORT_KEY_COUNT; each++)
    if (key == sort_key_names[each][0]) {
      view->sort_key = each;
      return true;
    }
  return false;
}

enum request view_press(struct view *view, int key) {
  if (edit_filter(view, key) || choose_sort_key(view, key)) {
    view->first_row = 0;
    return REQUEST_ARRANGE;
  }
  if (scroll_for(view, key))
    return REQUEST_DRAW;
  if (key == 'p' || key == ' ')
    view->paused = !view->paused;
  return key == 'q' ? REQUEST_QUIT : key == 'u' ? REQUEST_SAMPLE : REQUEST_DRAW;
}
