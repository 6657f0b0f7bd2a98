/* What a process saw happen. */
#include "trial/tracer.h"

#include <string.h>

static struct note_record *reserve_note(const struct tracer *tracer, enum note_kind kind,
                                        size_t string_size) {
  struct note_record *note = journal_reserve(tracer, sizeof *note + string_size);
  if (note) {
    note->kind = kind;
    note->process = id_of(tracer, tracer->process);
  }
  return note;
}

struct note_record *tracer_note_without_stack(struct tracer *tracer,
                                              const struct note_request *request) {
  const size_t most = sizeof request->strings / sizeof *request->strings;
  size_t size = 0;
  for (size_t i = 0; i < most && request->strings[i]; i++)
    size += strlen(request->strings[i]) + 1;
  struct note_record *note = reserve_note(tracer, request->kind, size);
  if (!note)
    return NULL;
  note->number = request->number;
  note->detail = request->detail;
  note->other_stack = request->other_stack;
  note->extra = request->extra;
  note->count = 1;
  char *next = note->strings;
  for (size_t i = 0; i < most && request->strings[i]; next += strlen(request->strings[i++]) + 1)
    memcpy(next, request->strings[i], strlen(request->strings[i]));
  journal_commit(note, JOURNAL_NOTE);
  return note;
}

record_id tracer_note(struct tracer *tracer, const struct note_request *request,
                      struct call_site site) {
  struct note_record *note = tracer_note_without_stack(tracer, request);
  if (!note)
    return 0;
  record_id stack = tracer_record_stack(tracer, site, MOST_FRAMES).record;
  note->stack = stack;
  return stack;
}

struct note_record *tracer_shared_note(struct tracer *tracer, enum note_kind kind, record_id stack,
                                       uint32_t detail) {
  uint32_t parts[] = {id_of(tracer, tracer->process), kind, stack, detail};
  uint64_t key = hash_bytes(JOURNAL_NOTE, parts, sizeof parts);
  struct note_record *note = journal_find(tracer, key);
  if (note || !(note = reserve_note(tracer, kind, 0)))
    return note;
  note->stack = stack;
  note->detail = detail;
  return journal_commit_keyed(tracer, note, JOURNAL_NOTE, key);
}
