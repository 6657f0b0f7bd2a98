#include "page.h"

#include "base/demangle.h"
#include "base/progress.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A pipe or a file has no size, and is taken for a screen of this one. */
enum { ASSUMED_WIDTH = 120, ASSUMED_HEIGHT = 40 };
/* With fewer rows in each table, the empty lines give way. */
enum { FEW_ROWS = 3 };

struct written_table {
  const char *noun;
  size_t row_count;
};

size_t positive_number(const char *option, const char *value) {
  int64_t number;
  struct parse_error ignored;
  if (!span_to_natural(span_of(value), &number, &ignored) || !number)
    die("%s needs a whole number, 1 or more, not '%s'", option, value);
  return (size_t)number;
}

void read_page_option(struct page_request *request, int option, const char *value) {
  if (option == OPTION_TOP)
    request->top = positive_number("--top", value);
  else if (option == OPTION_WIDTH)
    request->width = positive_number("--width", value);
  else if (option == OPTION_PLAIN)
    request->plain = true;
  else
    *request = (struct page_request){.width = request->width, .all = true, .plain = request->plain};
}

static bool is_set(const char *variable) {
  const char *value = getenv(variable);
  return value && *value;
}

static size_t screen_extent(unsigned short measured, const char *variable, size_t assumed) {
  int64_t number;
  struct parse_error ignored;
  if (measured)
    return measured;
  const char *value = getenv(variable);
  bool given = value && span_to_natural(span_of(value), &number, &ignored) && number;
  return given ? (size_t)number : assumed;
}

static bool locale_is_utf8(void) {
  locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
  if (!locale)
    return false;
  bool is_utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
  freelocale(locale);
  return is_utf8;
}

/* Returns how many lines the page may have, or zero if the request settles its rows. */
static size_t choose_look(struct look *look, int file, const struct page_request *request) {
  struct winsize size = {0};
  bool on_terminal = ioctl(file, TIOCGWINSZ, &size) == 0 && !request->plain;
  bool one_screen = !request->top && !request->all && !request->plain;
  const char *terminal = getenv("TERM");
  *look = (struct look){.width = request->width,
                        .bars = !request->plain,
                        .colour = on_terminal && !is_set("NO_COLOR") &&
                                  !(terminal && strcmp(terminal, "dumb") == 0),
                        .unicode = on_terminal && locale_is_utf8()};
  if (!look->width && (on_terminal || one_screen))
    look->width = screen_extent(size.ws_col, "COLUMNS", ASSUMED_WIDTH);
  return one_screen ? screen_extent(size.ws_row, "LINES", ASSUMED_HEIGHT) : 0;
}

static void lay_out_on_page(struct sink *sink, const struct text_table *table,
                            const struct text_options *options) {
  struct page *page = (struct page *)options;
  page->tables = make_room(page->tables, page->table_count, sizeof *page->tables);
  page->tables[page->table_count++] = (struct written_table){table->noun, table->row_count};
  lay_out_table(sink, table, options, &page->look);
}

static void write_left_out(struct sink *sink, const struct page *page) {
  bool any = false;
  size_t rows = 0;
  for (size_t i = 0; i < page->table_count; i++) {
    const struct written_table *table = &page->tables[i];
    rows += table->row_count - rows_shown(table->row_count, &page->options);
    if (!rows || (i + 1 < page->table_count && strcmp(table[1].noun, table->noun) == 0))
      continue;
    sink_text(sink, any ? ", " : "Left out: ");
    write_counted(sink, rows, table->noun);
    any = true;
    rows = 0;
  }
  if (any)
    sink_text(sink, ". See them with --all or --top=N.\n");
}

/* Counts the lines that text takes on the screen, wrapped ones included. */
struct line_counter {
  size_t width;
  size_t column;
  size_t lines;
  size_t empty_lines;
};

static int count_lines(void *target, const char *bytes, size_t size) {
  struct line_counter *counter = target;
  for (size_t i = 0; i < size; i++) {
    if (bytes[i] != '\n') {
      counter->column += (bytes[i] & 0xc0) != 0x80;
      continue;
    }
    counter->empty_lines += !counter->column;
    counter->lines += counter->column ? 1 + (counter->column - 1) / counter->width : 1;
    counter->column = 0;
  }
  return 0;
}

static struct sink counting_sink(struct line_counter *counter, char *buffer, size_t size) {
  return (struct sink){.buffer = buffer, .capacity = size, .drain = count_lines, .target = counter};
}

/* The lines of the tables' rows and of the note below, with page->options.most_rows. */
static size_t varying_lines(const struct page *page) {
  char buffer[256];
  struct line_counter counter = {.width = page->look.width};
  struct sink sink = counting_sink(&counter, buffer, sizeof buffer);
  write_left_out(&sink, page);
  sink_flush(&sink);
  for (size_t i = 0; i < page->table_count; i++)
    counter.lines += rows_shown(page->tables[i].row_count, &page->options);
  return counter.lines;
}

/* Sets most_rows, and returns whether there is room for empty lines. The last line
   of the screen is the prompt's. */
static bool fit_height(struct page *page, size_t height, page_writer *write, const void *context) {
  char buffer[256];
  struct line_counter counter = {.width = page->look.width};
  struct sink sink = counting_sink(&counter, buffer, sizeof buffer);
  size_t *most_rows = &page->options.most_rows;
  struct page trial = {.options = page->options, .look = page->look};
  trial.look.colour = false;
  trial.options.most_rows = *most_rows = height < UINT16_MAX ? height : UINT16_MAX;
  write(&sink, &trial, context);
  write_left_out(&sink, &trial);
  sink_flush(&sink);
  size_t fixed = counter.lines - varying_lines(&trial);
  bool spacious = true;
  while (fixed + varying_lines(&trial) >= height && *most_rows > 1) {
    if (spacious && *most_rows <= FEW_ROWS) {
      spacious = false;
      fixed -= counter.empty_lines;
      trial.options.most_rows = *most_rows += counter.empty_lines;
    } else {
      trial.options.most_rows = --*most_rows;
    }
  }
  free(trial.tables);
  return spacious;
}

void write_page(struct output *output, const struct page_request *request,
                struct text_options options, page_writer *write, const void *context) {
  char *here = getcwd(NULL, 0);
  struct page page = {.options = options};
  page.options.base_folder = here;
  page.options.signature = signature_of;
  page.options.most_rows = request->top;
  page.options.lay_out = lay_out_on_page;
  size_t height = choose_look(&page.look, fileno(output->file), request);
  bool spacious = !height || fit_height(&page, height, write, context);
  const char *title_start = page.look.colour ? "\n" STYLE_BOLD : "\n";
  page.options.title_start = spacious ? title_start : title_start + 1;
  page.options.title_end = page.look.colour ? STYLE_END "\n" : "\n";
  progress_clear();
  write(&output->sink, &page, context);
  write_left_out(&output->sink, &page);
  sink_flush(&output->sink);
  free(page.tables);
  free(here);
}
