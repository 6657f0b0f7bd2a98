#include "lines.h"

#include "base/cli.h"
#include "shared/rows/event_format.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* These return what is wrong, or NULL. */

static const char *copy_mapped(struct tail *tail, struct event_tail *live) {
  static const char unwritten[sizeof live->magic];
  if (memcmp(live->magic, unwritten, sizeof live->magic) == 0)
    return NULL;
  if (memcmp(live->magic, EVENT_TAIL_MAGIC, sizeof live->magic) != 0)
    return "not the tail of an event file";
  char *text = allocate(sizeof live->text, 1);
  /* Between flushes the writer only appends, so a copy is good if none came during it. */
  for (;;) {
    uint64_t position = atomic_load(&live->position);
    uint64_t flushed = position >> EVENT_TAIL_USED_BITS;
    size_t used = position & ((1U << EVENT_TAIL_USED_BITS) - 1);
    if (used > sizeof live->text) {
      free(text);
      return "corrupt";
    }
    memcpy(text, live->text, used);
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load(&live->position) >> EVENT_TAIL_USED_BITS == flushed) {
      *tail = (struct tail){text, used, flushed};
      return NULL;
    }
  }
}

static const char *copy_open_file(struct tail *tail, int file) {
  struct stat status;
  if (fstat(file, &status) != 0)
    return strerror(errno);
  /* A writer that is just starting has no size or no magic yet, and no events. */
  if (status.st_size == 0)
    return NULL;
  if (status.st_size < (off_t)sizeof(struct event_tail))
    return "truncated, or not the tail of an event file";
  struct event_tail *live = mmap(NULL, sizeof *live, PROT_READ, MAP_SHARED, file, 0);
  if (live == MAP_FAILED)
    return strerror(errno);
  const char *fault = copy_mapped(tail, live);
  munmap(live, sizeof *live);
  return fault;
}

/* Copies the tail of the event file at `path`, as it was at one moment. Returns
   false, having said why on stderr, if there is one that cannot be used. */
static bool copy_tail(struct tail *tail, const char *path) {
  *tail = (struct tail){0};
  char *tail_path = format_text("%s" EVENT_TAIL_SUFFIX, path);
  const char *fault = NULL;
  int file = open(tail_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file >= 0) {
    fault = copy_open_file(tail, file);
    close(file);
  } else if (errno != ENOENT && errno != ENAMETOOLONG && errno != ENOTDIR) {
    fault = strerror(errno);
  }
  if (fault)
    complain("%s: %s; the newest events may be missing", tail_path, fault);
  free(tail_path);
  return !fault;
}

/* Only as much of the buffer as the longest line needs is ever touched. */
enum { CHUNK = 64 * 1024, LONGEST_LINE = LONGEST_LINE_MIB << 20 };

bool lines_open(struct lines *lines, const char *path) {
  bool is_stdin = strcmp(path, "-") == 0;
  *lines = (struct lines){.name = is_stdin ? "stdin" : path};
  int file = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) {
    complain("%s: %s", lines->name, strerror(errno));
    return false;
  }
  /* Before any of the file is read, so that it has all that the tail counts on. */
  lines->damaged = !is_stdin && !copy_tail(&lines->tail, path);
  lines->input = input_open(file);
  lines->buffer = allocate(LONGEST_LINE + CHUNK + 1, 1);
  return true;
}

void lines_close(struct lines *lines) {
  input_close(lines->input);
  free(lines->tail.text);
  free(lines->buffer);
}

static void explain_end(struct lines *lines) {
  const struct input *input = lines->input;
  bool is_damaged = input->fault == INPUT_UNREADABLE || input->fault == INPUT_CORRUPT;
  if (input->fault == INPUT_UNREADABLE)
    complain("%s: %s", lines->name, strerror(input->error));
  else if (input->fault == INPUT_CORRUPT)
    complain("%s: the gzip member at byte %" PRIu64
             " is corrupt, so its events may be wrong, and all later ones are missing",
             lines->name, input->member_start);
  else if (lines->tail.text)
    complain("%s: shorter than its tail says, so the tail is left out", lines->name);
  else if (input->fault == INPUT_CUT_SHORT)
    complain("%s: the gzip data is cut short; reading what there is", lines->name);
  else if (input->fault == INPUT_PADDED)
    complain("%s: only zeros from byte %" PRIu64 " on; unless they are padding, events are missing",
             lines->name, input->member_start);
  lines->damaged |= is_damaged || lines->tail.text;
}

static size_t at_most_a_chunk(uint64_t size) { return size < CHUNK ? size : CHUNK; }

/* Returns 0 at the end. */
static size_t read_chunk(struct lines *lines, char *chunk) {
  const struct tail *tail = &lines->tail;
  size_t size = tail->text ? at_most_a_chunk(tail->flushed - lines->bytes_read) : CHUNK;
  if (!size && tail->flushed)
    input_finish_member(lines->input);
  if (!size && lines->input->fault != INPUT_CORRUPT) {
    size = at_most_a_chunk(tail->size - lines->tail_read);
    memcpy(chunk, tail->text + lines->tail_read, size);
    lines->tail_read += size;
    return size;
  }
  size_t count = input_read(lines->input, chunk, size);
  if (!count)
    explain_end(lines);
  lines->bytes_read += count;
  return count;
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
