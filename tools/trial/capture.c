#include "capture.h"

#include "base/cli.h"
#include "trial/protocol.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KEPT_AT_EACH_END = 512 << 10, LARGEST_READ = 1 << 20, LONGEST_LINE_SHOWN = 200 };

static const char cut_notice[] = "\n[instr cut some output here]\n";

struct output_mark {
  int64_t pid;
  size_t total;
  char *line;
};

static char *last_line(const struct capture *capture) {
  size_t end = capture->size;
  while (end && (unsigned char)capture->bytes[end - 1] <= ' ')
    end--;
  size_t start = end;
  while (start && capture->bytes[start - 1] != '\n' && end - start < LONGEST_LINE_SHOWN)
    start--;
  return format_text("%.*s", (int)(end - start), end ? capture->bytes + start : "");
}

/* Moves *from past the lines that it has tried. */
static bool has_line(const struct capture *capture, size_t *from, const regex_t *regex,
                     bool unended_too) {
  while (*from < capture->size) {
    const char *line = capture->bytes + *from;
    const char *end = memchr(line, '\n', capture->size - *from);
    if (!end && !unended_too)
      break;
    size_t length = end ? (size_t)(end - line) : capture->size - *from;
    *from += length + (end != NULL);
    if (regexec(regex, line, 1, &(regmatch_t){0, (regoff_t)length}, REG_STARTEND) == 0)
      return true;
  }
  return false;
}

static void append(struct capture *capture, const char *bytes, size_t size) {
  memmove(capture->bytes + capture->size, bytes, size);
  capture->size += size;
  capture->total += size;
}

/* A mark is written in one piece, and each read empties the pipe, so none is split. */
static void take_without_marks(struct capture *capture, const char *bytes, size_t size) {
  const size_t mark_size = sizeof OUTPUT_MARK + sizeof(int64_t);
  const char *end = bytes + size;
  for (const char *at;
       (at = memmem(bytes, (size_t)(end - bytes), OUTPUT_MARK, sizeof OUTPUT_MARK)) &&
       at + mark_size <= end;
       bytes = at + mark_size) {
    append(capture, bytes, (size_t)(at - bytes));
    struct output_mark mark = {0, capture->total, last_line(capture)};
    memcpy(&mark.pid, at + sizeof OUTPUT_MARK, sizeof mark.pid);
    capture->marks = make_room(capture->marks, capture->mark_count, sizeof mark);
    capture->marks[capture->mark_count++] = mark;
  }
  append(capture, bytes, (size_t)(end - bytes));
}

static void cut_middle(struct capture *capture) {
  size_t end = capture->size - KEPT_AT_EACH_END;
  char *tail = mempcpy(capture->bytes + KEPT_AT_EACH_END, cut_notice, strlen(cut_notice));
  memmove(tail, capture->bytes + end, KEPT_AT_EACH_END);
  size_t start = (size_t)(tail - capture->bytes);
  capture->scanned = start + (capture->scanned > end ? capture->scanned - end : 0);
  capture->size = start + KEPT_AT_EACH_END;
}

void capture_read(struct capture *capture, int pipe, const regex_t *wanted, bool is_last) {
  const size_t most = 3 * KEPT_AT_EACH_END;
  if (!capture->bytes && !(capture->bytes = malloc(most + LARGEST_READ)))
    die("out of memory");
  ssize_t size = read(pipe, capture->bytes + capture->size, LARGEST_READ);
  if (size > 0)
    take_without_marks(capture, capture->bytes + capture->size, (size_t)size);
  if (wanted && !capture->has_wanted_line)
    capture->has_wanted_line = has_line(capture, &capture->scanned, wanted, is_last);
  if (capture->size > most)
    cut_middle(capture);
}

bool capture_matches(const struct capture *capture, const regex_t *regex) {
  return has_line(capture, &(size_t){0}, regex, true);
}

char *capture_last_line(const struct capture *capture, pid_t pid) {
  const struct output_mark *first = NULL;
  const struct output_mark *last = NULL;
  for (size_t i = 0; i < capture->mark_count; i++)
    if (capture->marks[i].pid == pid)
      *(first ? &last : &first) = &capture->marks[i];
  if (first && first->total == (last ? last->total : capture->total))
    return format_text("%s", "");
  return last ? format_text("%s", last->line) : last_line(capture);
}

void capture_free(struct capture *capture) {
  for (size_t i = 0; i < capture->mark_count; i++)
    free(capture->marks[i].line);
  free(capture->marks);
  free(capture->bytes);
  *capture = (struct capture){0};
}
