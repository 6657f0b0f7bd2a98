/* Turns .ev files into events, one at a time, and tracks the contexts around them. */
#ifndef INSTR_TOOLS_EVENTS_READER_H
#define INSTR_TOOLS_EVENTS_READER_H

#include "names.h"
#include "value.h"

/* Set the first three members, and zero the rest. */
struct reader {
  void (*on_event)(void *target, const struct name *name, struct value value);
  /* Called before closing a context that had nothing at all inside. */
  void (*on_empty_context)(void *target);
  void *target;

  struct names events;
  struct names keys;
  const struct name **open_keys; /* each once, outermost first */
  size_t open_key_count;
  uint64_t context_changes; /* goes up with every push, pop and file */

  struct frame *frames;
  size_t depth;
  size_t capacity; /* of both arrays */
  bool just_pushed;
  /* What the blanks around a text value mean in the file that is being read. */
  enum { BLANKS_UNKNOWN, BLANKS_ARE_STRAY, BLANKS_ARE_TEXT } blanks;
};

enum file_state {
  FILE_READ,
  FILE_PARTLY_READ,
  FILE_UNUSABLE /* it had faults, and not one good line */
};

/* Names each fault on stderr. Contexts that the file leaves open end with it. */
enum file_state read_event_file(struct reader *reader, const char *path);
void reader_free(struct reader *reader);

#endif
