/* Draws the view with curses. */
#include "view.h"

#include "base/cli.h"
#include "shared/render/report.h"

#include <curses.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { RUN_LINE, STATE_LINE, TOTALS_LINE, HEADING_LINE, FIRST_ROW_LINE };
enum { GAP = 2, SHARE_WIDTH = sizeof "100.0%" - 1, NARROWEST_NAME = 24 };

static void screen_close(void) { endwin(); }

void screen_open(void) {
  setlocale(LC_CTYPE, "");
  const char *type = getenv("TERM");
  if (!newterm(NULL, stdout, stdin))
    die("the terminal type '%s' is unknown; set TERM", type ? type : "");
  if (!tigetstr("cup")) {
    endwin();
    die("the terminal type '%s' cannot move the cursor; try 'instr report'", type);
  }
  atexit(screen_close);
  cbreak();
  noecho();
  keypad(stdscr, true);
  set_escdelay(50);
  curs_set(0);
}

/* One character as it is shown. A byte that would not take up room as itself, in
   this locale, is shown as \xNN. */
struct glyph {
  char text[8];
  int width;
};

static struct glyph take_glyph(const char **text) {
  struct glyph glyph = {0};
  wchar_t character;
  size_t size = mbrtowc(&character, *text, strnlen(*text, sizeof glyph.text - 1), &(mbstate_t){0});
  if (size < sizeof glyph.text && (glyph.width = wcwidth(character)) > 0) {
    memcpy(glyph.text, *text, size);
    *text += size;
  } else {
    glyph.width = snprintf(glyph.text, sizeof glyph.text, "\\x%02x", (unsigned char)*(*text)++);
  }
  return glyph;
}

static int width_of(const char *text) {
  int width = 0;
  while (*text)
    width += take_glyph(&text).width;
  return width;
}

/* A text that is too wide loses its middle, since names and paths differ at both ends. */
static void put(int line, int column, int room, const char *text) {
  static const char mark[] = "..";
  const int mark_width = sizeof mark - 1;
  room = room < COLS - column ? room : COLS - column;
  int width = width_of(text);
  if (move(line, column) == ERR || (width > room && room < mark_width))
    return;
  int cut_from = width > room ? (room - mark_width) / 2 : width;
  int cut_to = width - (room - mark_width - cut_from);
  for (int at = 0; *text;) {
    struct glyph glyph = take_glyph(&text);
    if (at + glyph.width <= cut_from || at >= cut_to)
      addstr(glyph.text);
    else if (at <= cut_from)
      addstr(mark);
    at += glyph.width;
  }
}

/* Frees the text. */
static void put_line(int line, char *text) {
  put(line, 0, COLS, text);
  free(text);
}

struct figure {
  char text[32];
};

static struct figure grouped(const char *mark, uint64_t number) {
  struct figure figure;
  struct sink sink = sink_into(figure.text, sizeof figure.text);
  sink_text(&sink, mark);
  sink_grouped(&sink, number);
  sink_string(&sink);
  return figure;
}

static char *describe_processes(const struct sample *sample) {
  if (sample->snapshot.processes.count == 1)
    return format_text("%s", sample->running    ? "running"
                             : sample->finished ? "finished"
                                                : "ended without a normal exit");
  return format_text("%s%zu running, %zu finished, %zu ended without a normal exit",
                     sample->running ? "" : "all over: ", sample->running, sample->finished,
                     sample->died);
}

static void draw_summary(const struct view *view, const struct sample *sample) {
  const struct table *processes = &sample->snapshot.processes;
  put_line(RUN_LINE, format_text("instr top: %s%s", path_below(view->run, view->base_folder),
                                 view->paused ? "  [paused]" : ""));
  const char *program =
      processes->count ? ((struct process_row *)processes->rows[0])->program : "no process";
  char *state = describe_processes(sample);
  attrset(sample->running && !sample->problem ? A_NORMAL : A_BOLD);
  put_line(STATE_LINE, sample->problem ? format_text("%s", path_below(sample->problem, view->run))
                                       : format_text("%s: %s", program, state));
  attrset(A_NORMAL);
  free(state);
  put_line(TOTALS_LINE,
           format_text("%s calls%s; %s in the last %.2f s", grouped("", sample->calls).text,
                       sample->was_reset ? " since a reset" : "",
                       grouped("", sample->new_calls).text, sample->interval));
}

enum column { RATE, SHARE, CALLS, FUNCTION, LOCATION, COLUMN_COUNT };

static void draw_cells(int line, const int *widths, const char *const *cells) {
  for (int i = 0, column = 0; i < COLUMN_COUNT; column += widths[i++] + GAP) {
    int indent = i < FUNCTION ? widths[i] - width_of(cells[i]) : 0;
    /* Part of a number would mislead. */
    if (i >= FUNCTION || column + widths[i] <= COLS)
      put(line, column + indent, widths[i], cells[i]);
  }
}

static void draw_row(int line, const int *widths, const struct rate_row *row,
                     const struct view *view, const struct sample *sample) {
  const struct function_row *function = row->function;
  char *share = format_text(
      "%.1f%%", row->new_calls ? 100 * (double)row->new_calls / (double)sample->new_calls : 0);
  char *location =
      format_text("%s:%" PRIu64, path_below(function->file, view->base_folder), function->line);
  draw_cells(line, widths,
             (const char *[]){grouped("", sample_rate(sample, row->new_calls)).text, share,
                              grouped(function->exact ? "" : "~", function->calls).text, row->label,
                              location});
  free(share);
  free(location);
}

static int at_least(int least, int value) { return value > least ? value : least; }

static void draw_table(const struct view *view, const struct sample *sample, size_t shown) {
  static const char *const headings[] = {"calls/s", "share", "calls", "function", "location"};
  /* Wide enough for most rates, so that the columns keep still. */
  const int usual_width = sizeof "999,999,999" - 1;
  int widths[COLUMN_COUNT] = {
      at_least(usual_width, width_of(grouped("", sample_rate(sample, sample->new_calls)).text)),
      SHARE_WIDTH, at_least(usual_width, width_of(grouped("~", sample->calls).text))};
  int room = COLS - widths[RATE] - widths[SHARE] - widths[CALLS] - 3 * GAP;
  widths[FUNCTION] = room < 3 * NARROWEST_NAME / 2 ? room : at_least(NARROWEST_NAME, room * 3 / 5);
  widths[LOCATION] = room - widths[FUNCTION] - GAP;
  attrset(A_REVERSE);
  mvhline(HEADING_LINE, 0, ' ' | A_REVERSE, COLS);
  draw_cells(HEADING_LINE, widths, headings);
  attrset(A_NORMAL);
  for (size_t i = 0; i < shown; i++)
    draw_row(FIRST_ROW_LINE + (int)i, widths, view->rows[view->first_row + i], view, sample);
}

static void draw_footer(const struct view *view, size_t shown) {
  char *rows =
      format_text("%zu-%zu of %zu by %s", view->first_row + (shown > 0), view->first_row + shown,
                  view->row_count, sort_key_names[view->sort_key]);
  move(LINES - 1, 0);
  clrtoeol();
  if (view->editing_filter)
    put_line(LINES - 1, format_text("%s | Enter keeps, Esc clears | /%s", rows, view->filter));
  else if (*view->filter)
    put_line(LINES - 1, format_text("%s with '%s' | Esc clears  q quit", rows, view->filter));
  else
    put_line(LINES - 1, format_text("%s | r c n f sort  / filter  p pause  q quit", rows));
  free(rows);
}

void screen_draw(struct view *view, const struct sample *sample) {
  view_fit(view, (size_t)at_least(0, LINES - FIRST_ROW_LINE - 1));
  size_t shown = view->row_count < view->page_rows ? view->row_count : view->page_rows;
  erase();
  draw_summary(view, sample);
  draw_table(view, sample, shown);
  draw_footer(view, shown);
  curs_set(view->editing_filter);
  refresh();
}
