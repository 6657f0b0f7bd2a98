/* A define changes the text that is compiled. To find the lines that matter, a source is
   preprocessed as each build does it, and a trial takes some of the differing hunks from the bad
   build's text. All those of system headers are one decision, since they depend on each other. */
#include "stand_in.h"

#include "base/cli.h"
#include "shared/base/assertion.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* For each side: how many rows are before the hunk, and in it. */
#define GROUP " %de %dn %dE %dN"

enum { LONGEST_GAP = 100, ROWS_OF_A_LINE = 3 };

struct line {
  const char *file; /* in quotes, as a line marker has it */
  long number;
  const char *text;
  bool is_in_system_header;
};

struct lines {
  struct line *items;
  size_t count;
};

/* A macro of a system header breaks a line into pieces, which are joined again here. */
static void add_piece(struct lines *lines, struct line piece) {
  struct line *last = lines->count ? &lines->items[lines->count - 1] : NULL;
  if (last && last->number == piece.number && strcmp(last->file, piece.file) == 0 &&
      *last->text != '#' && *piece.text != '#') {
    last->text = format_text("%s %s", last->text, piece.text);
    return;
  }
  lines->items = make_room(lines->items, lines->count, sizeof piece);
  lines->items[lines->count++] = piece;
}

/* It rewrites the file for diff. Each line gets its place, so that the right ones are paired, and
   two rows around it, so that a line which both builds have is a hunk by itself. */
static struct lines read_lines(const char *path) {
  struct lines lines = {0};
  struct line next = {.file = "\"\""};
  char *rest = (char *)read_file(path).begin;
  for (char *text; (text = strsep(&rest, "\n")); next.number++) {
    next.text = text;
    if (has_prefix(text, "# ") && is_digit(text[2]) && strchr(text, '"')) {
      next.number = strtol(text + 2, NULL, 10) - 1;
      next.file = strchr(text, '"');
      /* The flags 1 and 2 enter a file and return to one. 3 alone may be just a system's macro. */
      char *flags = strrchr(text, '"') + 1;
      if (has_prefix(flags, " 1") || has_prefix(flags, " 2"))
        next.is_in_system_header = strchr(flags, '3');
      *flags = '\0';
    } else if (!is_blank_text(text)) {
      add_piece(&lines, next);
    }
  }
  struct text placed;
  FILE *out = text_open(&placed);
  for (const struct line *line = lines.items; line < lines.items + lines.count; line++) {
    const char *rows[ROWS_OF_A_LINE] = {"<", line->text, ">"};
    for (int row = 0; row < ROWS_OF_A_LINE; row++)
      fprintf(out, "%s %ld %s\n", basename(line->file + 1), line->number, rows[row]);
  }
  write_file(path, span_of(text_close(&placed)), O_TRUNC);
  return lines;
}

struct mixture {
  FILE *out;
  struct line last;
};

static void copy_lines(struct mixture *mixture, const struct line *first, size_t count) {
  for (const struct line *line = first; line < first + count; mixture->last = *line++) {
    /* A marker would become part of a raw string, so a short gap is filled with empty lines. */
    long gap = line->number - mixture->last.number - 1;
    if (gap < 0 || gap > LONGEST_GAP || strcmp(line->file, mixture->last.file) != 0)
      fprintf(mixture->out, "# %ld %s\n", line->number, line->file);
    else
      while (gap--)
        fputc('\n', mixture->out);
    fprintf(mixture->out, "%s\n", line->text);
  }
}

/* Returns the key. */
static const char *log_hunk(FILE *log, const struct command *command, const struct line *first,
                            size_t count, bool is_removed) {
  if (first->is_in_system_header)
    return SYSTEM_HUNKS;
  const char *name = format_text("%.*s", (int)strlen(first->file) - 2, first->file + 1);
  const char *file = realpath(command_path(command, name), NULL);
  const struct line *last = first;
  while (last + 1 < first + count && strcmp(last[1].file, first->file) == 0)
    last++;
  const char *key = hash_of_text(format_text("%s:%ld", or_else(file, name), first->number));
  fprintf(log, "hunk\t%s\t%s\t%ld\t%ld\t%d\n", key, or_else(file, name), first->number,
          last->number, is_removed);
  return key;
}

const char *mix_hunks(const struct command *good, const char *paths[2], struct words keys,
                      const char *log_path) {
  enum { GOOD, BAD };
  struct lines sides[] = {read_lines(paths[GOOD]), read_lines(paths[BAD])};
  char *listing = format_text("%s.diff", paths[GOOD]);
  struct command diff = {good->folder,
                         "diff",
                         WORDS("--text", "--unchanged-group-format=", "--old-group-format=" GROUP,
                               "--new-group-format=" GROUP, "--changed-group-format=" GROUP,
                               paths[GOOD], paths[BAD]),
                         {0}};
  if (WEXITSTATUS(run_command(&diff, NULL, listing)) > 1)
    die("diff cannot compare %s", paths[GOOD]);
  struct text text;
  struct text log;
  struct mixture mixture = {text_open(&text), {.file = ""}};
  FILE *log_out = text_open(&log);
  size_t done = 0;
  for (char *at = (char *)read_file(listing).begin; *at;) {
    size_t before[2];
    size_t count[2];
    for (int side = GOOD; side <= BAD; side++) {
      size_t middle_row = strtoul(at, &at, 10) + 1;
      before[side] = middle_row / ROWS_OF_A_LINE;
      count[side] = (middle_row + strtoul(at, &at, 10)) / ROWS_OF_A_LINE - before[side];
    }
    if (!count[GOOD] && !count[BAD])
      continue;
    int shown = count[BAD] ? BAD : GOOD;
    ASSERT(sides[shown].items);
    const char *key =
        log_hunk(log_out, good, sides[shown].items + before[shown], count[shown], shown == GOOD);
    int taken = words_have(keys, key) ? BAD : GOOD;
    copy_lines(&mixture, sides[GOOD].items + done, before[GOOD] - done);
    copy_lines(&mixture, sides[taken].items + before[taken], count[taken]);
    done = before[GOOD] + count[GOOD];
  }
  copy_lines(&mixture, sides[GOOD].items + done, sides[GOOD].count - done);
  replace_file(log_path, span_of(text_close(&log)));
  unlink(listing);
  return text_close(&text);
}
