/* An .ev file, plain or gzipped, and the tail that a crashed writer leaves. */
/* By its whole path, since the runtime has an events/events.h too. */
#include "../../tools/events/events.h"
#include "harness.h"
#include "shared/rows/event_format.h"

#include <unistd.h>

#define PATH "input.ev"
#define TAIL_MARK "TAIL"

/* What follows the mark goes in the tail, and its first byte moves the seam. */
static size_t split_off_tail(const uint8_t *data, size_t size) {
  static struct event_tail tail = {.magic = EVENT_TAIL_MAGIC};
  const uint8_t *mark = memmem(data, size, TAIL_MARK, strlen(TAIL_MARK));
  size_t flushed = mark ? (size_t)(mark - data) : size;
  size_t start = flushed + strlen(TAIL_MARK) + 1;
  unlink(PATH EVENT_TAIL_SUFFIX);
  if (start > size || size - start > sizeof tail.text)
    return size;
  memcpy(tail.text, data + start, size - start);
  tail.position = (flushed + (int8_t)data[start - 1]) << EVENT_TAIL_USED_BITS | (size - start);
  write_whole_file(PATH EVENT_TAIL_SUFFIX, &tail, sizeof tail);
  return flushed;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  write_whole_file(PATH, data, split_off_tail(data, size));
  /* The size picks the request, so that any event file is a seed as it stands. */
  answer_events_request(&(struct events_request){
      .files = {(char *[]){PATH}, 1},
      .keys = {(char *[]){"pass", "function"}, size % 3 == 1 ? 2 : 0},
      .raw = size % 15 == 2, /* seldom, since SQLite is slow to start */
      .format = (enum row_format)(size % (ROWS_JSON + 1)),
  });
  return 0;
}
