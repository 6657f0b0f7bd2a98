#include "shorten.h"

#include "base/cli.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static const char ellipsis[] = "...";
enum { ELLIPSIS_WIDTH = sizeof ellipsis - 1, DEEPEST_NESTING_KEPT = 6 };

char *printable_copy(const char *text, const char *suffix) {
  size_t size = strlen("\\xNN") * (strlen(text) + strlen(suffix)) + 1;
  struct sink copy = sink_into(allocate(size, 1), size);
  sink_printable(&copy, text);
  sink_printable(&copy, suffix);
  return copy.buffer;
}

/* Returns the width of the character at *text, and steps over it. */
static size_t take_character(const char **text) {
  static locale_t utf8;
  const char *start = (*text)++;
  if ((unsigned char)*start < 0x80)
    return 1;
  while ((**text & 0xc0) == 0x80)
    ++*text;
  if (!utf8 && !(utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)))
    return 1;
  locale_t previous = uselocale(utf8);
  wchar_t character = L' ';
  mbrtowc(&character, start, (size_t)(*text - start), &(mbstate_t){0});
  int width = wcwidth(character);
  uselocale(previous);
  return width < 0 ? 1 : (size_t)width;
}

size_t display_width(const char *text) {
  size_t width = 0;
  while (*text)
    width += take_character(&text);
  return width;
}

static void move_text(char *to, const char *from) { memmove(to, from, strlen(from) + 1); }

/* Keeps about `head_width` cells of the start, and as much of the end as then fits. */
static void cut_out(char *text, size_t width, size_t head_width) {
  size_t left = display_width(text);
  if (left <= width)
    return;
  const char *tail = text;
  size_t kept = 0;
  for (const char *next = text; *next; tail = next) {
    size_t more = take_character(&next);
    if (kept + more > head_width)
      break;
    kept += more;
  }
  char *head_end = text + (tail - text);
  while (left + ELLIPSIS_WIDTH > width)
    left -= take_character(&tail);
  move_text(mempcpy(head_end, ellipsis, ELLIPSIS_WIDTH), tail);
}

/* Turns what is between brackets at this depth into an ellipsis. The signs of an
   operator's name are not brackets. */
static void collapse(char *name, const char *brackets, size_t collapsed_depth) {
  static const char keyword[] = "operator";
  size_t depth = 0;
  char *inside = name;
  for (char *at = name; *at; at++) {
    if (strncmp(at, keyword, strlen(keyword)) == 0) {
      at += strlen(keyword) + strspn(at + strlen(keyword), "<>=-") - 1;
    } else if (*at == brackets[0]) {
      if (++depth == collapsed_depth)
        inside = at + 1;
    } else if (*at == brackets[1] && depth && depth-- == collapsed_depth &&
               at - inside > ELLIPSIS_WIDTH) {
      move_text(mempcpy(inside, ellipsis, ELLIPSIS_WIDTH), at);
      at = inside + ELLIPSIS_WIDTH;
    }
  }
}

static void shorten_name(char *name, size_t width) {
  for (size_t depth = DEEPEST_NESTING_KEPT; depth && display_width(name) > width; depth--)
    collapse(name, "<>", depth);
  if (display_width(name) > width)
    collapse(name, "()", 1);
  cut_out(name, width, (width - ELLIPSIS_WIDTH) / 4);
}

static void shorten_place(char *place, size_t width) {
  if (display_width(place) <= width)
    return;
  cut_out(place, width, 0);
  const char *slash = strchr(place, '/');
  if (slash)
    move_text(place + ELLIPSIS_WIDTH, slash);
}

void shorten(char *text, size_t width, enum column_kind kind) {
  if (kind == COLUMN_NAME)
    shorten_name(text, width);
  else if (kind == COLUMN_PLACE)
    shorten_place(text, width);
  else if (kind == COLUMN_PROSE)
    cut_out(text, width, width - ELLIPSIS_WIDTH);
}
