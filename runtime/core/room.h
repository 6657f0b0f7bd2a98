/* Spare room at the end of the live data file, mapped beforehand. A process that can no
   longer open its file, as after setuid or chroot, adds chunks there with no descriptor.
   The room is a hole, which takes no disk space until it is used. */
#ifndef INSTR_CORE_ROOM_H
#define INSTR_CORE_ROOM_H

#include "profile/format.h"

struct room {
  size_t wanted_size;
  char *file; /* all of it, from its start */
  size_t size;
};

/* From INSTR_RESERVE, or from what the program looks likely to do. */
void room_choose_size(struct room *room);

/* If this fails, the size is zero. Signals must be blocked. */
void room_open(struct room *room, long file);
void room_close(struct room *room);

/* Copies a chunk to `offset`, which no one else may have been given. With
   `map_back`, the copy then takes its place in memory. */
bool room_put(const struct room *room, uint64_t offset, struct chunk *chunk, size_t size,
              bool map_back);

#endif
