/* Keeps a copy of each thread's open contexts in the live data file. The event file has only those
   of the thread that wrote last, and after a crash they say what each thread was working on. */
#include "events/events.h"
#include "os/system.h"

enum { LONGEST_TEXT = 200 };

static struct contexts_payload *payload_of(struct chunk *chunk) { return (void *)(chunk + 1); }

/* A child that has no file of its own does not speak for its parent. A signal handler may have got
   here first. */
COLD struct chunk *add_chunk(struct kept_events *kept) {
  uint64_t signals = signals_block();
  if (!kept->shown && !store_is_borrowed() &&
      (kept->shown = chunk_create(CHUNK_CONTEXTS, 0, sizeof(struct contexts_payload)))) {
    chunk_publish(kept->shown);
    chunk_push(&store->other_chunks, kept->shown);
  }
  signals_restore(signals);
  return kept->shown;
}

static char *put_text(char *next, struct span text) {
  size_t length =
      span_length(text) > LONGEST_TEXT ? LONGEST_TEXT - strlen("...") : span_length(text);
  /* The cut must not fall inside a character of UTF-8. */
  while (length && length < span_length(text) && (text.begin[length] & 0xc0) == 0x80)
    length--;
  memcpy(next, text.begin, length);
  const char *end = length < span_length(text) ? "..." : "";
  size_t end_size = *end ? sizeof "..." : 1;
  memcpy(next + length, end, end_size);
  return next + length + end_size;
}

static size_t write_list(char *list, const struct thread_events *own) {
  char *next = list;
  for (struct context_walk walk = {0}; contexts_next(own, &walk);) {
    struct span line_start = walk.context->key->line_start;
    if (walk.context->session != own->session)
      continue;
    if (list + CONTEXT_LIST_SIZE - next < 2 * (LONGEST_TEXT + 1) + 2 * (long)sizeof "...")
      return (size_t)(put_text(put_text(next, span_of("...")), span_of("...")) - list);
    next = put_text(next, (struct span){line_start.begin + strlen("E;"), line_start.end - 1});
    next = put_text(next, walk.value);
  }
  return (size_t)(next - list);
}

void show_contexts(const struct events *events, const struct thread_events *own) {
  struct chunk *chunk = own->kept->shown;
  if (!chunk && (!events->active || !(own->by_hand.depth + own->functions.depth) ||
                 !(chunk = add_chunk(own->kept))))
    return;
  struct contexts_payload *shown = payload_of(chunk);
  uint32_t spare = LOAD(shown->current) == 1;
  shown->thread = (uint64_t)own->kept->thread_id;
  shown->sizes[spare] = (uint16_t)write_list(shown->lists[spare], own);
  STORE(shown->current, LOAD(events->active) ? spare + 1 : 0);
}

void show_no_contexts(const struct kept_events *kept) {
  if (kept->shown)
    payload_of(kept->shown)->current = 0;
}

void show_contexts_in_child(const struct events *events, const struct thread_events *own) {
  if (own->kept->shown)
    chunks_forget(own->kept->shown);
  own->kept->shown = NULL;
  own->kept->thread_id = SYSTEM(gettid);
  if (!is_changing(own) && own->session == events->session)
    show_contexts(events, own);
}

void stop_showing_contexts(void) {
  for (struct chunk *chunk = store->other_chunks; chunk; chunk = chunk->older)
    if (chunk->kind == CHUNK_CONTEXTS)
      payload_of(chunk)->current = 0;
}
