/* The contexts that one thread had open. */
#include "shared/base/event_text.h"
#include "shared/rows/reading.h"

static const char *unescape_in_place(char *text) {
  event_unescape_field(text, span_of(text));
  return text;
}

const char *read_contexts(struct reading *reading, const struct chunk *contexts) {
  const struct contexts_payload *payload = (const void *)(contexts + 1);
  uint32_t current = contexts->payload_size < sizeof *payload ? UINT32_MAX : payload->current;
  size_t size = current == 1 || current == 2 ? payload->sizes[current - 1] : 0;
  if (current > 2 || size > CONTEXT_LIST_SIZE)
    return "the file is corrupt: a thread's contexts are damaged";
  if (!reading->snapshot || reading->has_ended_well || !size)
    return NULL;
  /* The thread may be running, and about to write over the list. */
  char *copy = arena_copy(&reading->scratch, payload->lists[current - 1], size);
  struct open_context_row row = {reading->program, reading->pid,
                                 .thread = payload->thread & INT32_MAX};
  const char *texts[2];
  for (struct span rest = {copy, copy + size}; copy && span_take_strings(&rest, texts, 2);
       row.depth++) {
    row.key = unescape_in_place((char *)texts[0]);
    row.value = unescape_in_place((char *)texts[1]);
    snapshot_add(reading->snapshot, &open_contexts_kind, &row);
  }
  return NULL;
}
