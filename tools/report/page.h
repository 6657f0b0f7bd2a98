/* A page of titled tables. It learns the screen's size, shows as many rows as fit,
   and says what it left out. */
#ifndef INSTR_TOOLS_REPORT_PAGE_H
#define INSTR_TOOLS_REPORT_PAGE_H

#include "base/cli.h"
#include "layout.h"

/* What the command line asks for. Zeroed, it is one screen. */
struct page_request {
  size_t top;
  size_t width;
  bool all;
  bool plain;
};

enum { OPTION_TOP = 1100, OPTION_ALL, OPTION_WIDTH, OPTION_PLAIN };
/* clang-format off */
#define PAGE_OPTIONS                                                                               \
  {"top", required_argument, NULL, OPTION_TOP},                                                    \
  {"all", no_argument, NULL, OPTION_ALL},                                                          \
  {"width", required_argument, NULL, OPTION_WIDTH},                                                \
  {"plain", no_argument, NULL, OPTION_PLAIN}
/* clang-format on */
#define PAGE_HELP                                                                                  \
  "  --top=N                 N rows in each table; the default is what fits\n"                     \
  "  --all                   every row\n"                                                          \
  "  --width=N               shorten names to fit N columns\n"                                     \
  "  --plain                 every row in full, with no bars or colour\n"

/* Takes one of PAGE_OPTIONS. Exits if its value is bad. */
void read_page_option(struct page_request *request, int option, const char *value);
/* Exits unless the option's value is a whole number, 1 or more. */
size_t positive_number(const char *option, const char *value);

struct page {
  struct text_options options; /* first, so that a table finds the rest */
  struct look look;
  struct written_table *tables;
  size_t table_count;
};

/* Called more than once. Its tables go through write_table with page->options. */
typedef void page_writer(struct sink *sink, const struct page *page, const void *context);

/* `options` has what is particular to the content, or is zeroed. */
void write_page(struct output *output, const struct page_request *request,
                struct text_options options, page_writer *write, const void *context);

#endif
