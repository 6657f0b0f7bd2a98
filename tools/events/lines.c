#include "lines.h"

#include "../cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Only as much of the buffer as the longest line needs is ever touched. */
enum { CHUNK = 64 * 1024, LONGEST_LINE = LONGEST_LINE_MIB << 20 };

bool lines_open(struct lines *lines, const char *path) {
  bool is_stdin = strcmp(path, "-") == 0;
  *lines = (struct lines){.name = is_stdin ? "stdin" : path};
  lines->file = is_stdin ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
  if (!lines->file) {
    complain("%s: %s", lines->name, strerror(errno));
    return false;
  }
  /* Before any of the file is read, so that it has all that the tail counts on. */
  lines->damaged = !is_stdin && !copy_tail(&lines->tail, path);
  lines->buffer = allocate(LONGEST_LINE + CHUNK + 1, 1);
  return true;
}

void lines_close(struct lines *lines) {
  gzclose(lines->file);
  free(lines->tail.text);
  free(lines->buffer);
}

static void explain_end(struct lines *lines, int system_error) {
  int error;
  gzerror(lines->file, &error);
  bool cut_short = error == Z_BUF_ERROR;
  if (error == Z_ERRNO)
    complain("%s: %s", lines->name, strerror(system_error));
  else if (error && !cut_short)
    complain("%s: the gzip data is corrupt, so events may be wrong or missing", lines->name);
  else if (lines->tail.text)
    complain("%s: shorter than its tail says, so the tail is left out", lines->name);
  else if (cut_short)
    complain("%s: the gzip data is cut short; reading what there is", lines->name);
  lines->damaged |= (error && !cut_short) || lines->tail.text;
}

static size_t at_most_a_chunk(uint64_t size) { return size < CHUNK ? size : CHUNK; }

/* Returns 0 at the end. */
static size_t read_chunk(struct lines *lines, char *chunk) {
  const struct tail *tail = &lines->tail;
  size_t size = tail->text ? at_most_a_chunk(tail->flushed - lines->bytes_read) : CHUNK;
  if (!size) {
    size = at_most_a_chunk(tail->size - lines->tail_read);
    memcpy(chunk, tail->text + lines->tail_read, size);
    lines->tail_read += size;
    return size;
  }
  int count = gzread(lines->file, chunk, (unsigned)size);
  if (count <= 0) {
    explain_end(lines, errno);
    return 0;
  }
  lines->bytes_read += (size_t)count;
  return (size_t)count;
}

/* Reads until the buffer has a newline, and returns that, or NULL at the end. */
static char *find_newline(struct lines *lines, bool *too_long) {
  char *newline = memchr(lines->buffer + lines->begin, '\n', lines->end - lines->begin);
  while (!newline && !lines->ended) {
    size_t kept = lines->end - lines->begin;
    if (kept > LONGEST_LINE) {
      *too_long = true;
      kept = 0;
    }
    if (lines->begin)
      memmove(lines->buffer, lines->buffer + lines->begin, kept);
    size_t added = read_chunk(lines, lines->buffer + kept);
    lines->begin = 0;
    lines->end = kept + added;
    lines->ended = !added;
    newline = memchr(lines->buffer + kept, '\n', added);
  }
  return newline;
}

bool lines_next(struct lines *lines, struct line *line) {
  static const char bom[] = "\xef\xbb\xbf";
  bool too_long = false;
  char *newline = find_newline(lines, &too_long);
  char *text = lines->buffer + lines->begin;
  char *end = newline ? newline : lines->buffer + lines->end;
  if (!newline && end == text && !too_long)
    return false;
  lines->begin = (size_t)(end - lines->buffer) + (newline != NULL);
  lines->number++;
  too_long |= end - text > LONGEST_LINE;

  /* A CRLF file may be cut between the two, and that line is whole. */
  bool finished = newline || memchr(text, '\r', (size_t)(end - text)) == end - 1;
  while (end > text && end[-1] == '\r')
    end--;
  *end = '\0';
  /* On any line, since files may have been joined. */
  if (*text == *bom && strncmp(text, bom, strlen(bom)) == 0)
    text += strlen(bom);
  *line = (struct line){text, (size_t)(end - text), finished, too_long};
  return true;
}
