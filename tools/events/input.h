/* The bytes of a plain or gzipped file. zlib's own gzread takes a member with a damaged start
   for the end of the file, and says nothing. */
#ifndef INSTR_TOOLS_EVENTS_INPUT_H
#define INSTR_TOOLS_EVENTS_INPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

enum input_fault {
  INPUT_SOUND,
  INPUT_UNREADABLE, /* see `error` */
  INPUT_CUT_SHORT,
  INPUT_PADDED, /* only zeros follow the last member */
  INPUT_CORRUPT
};

struct input {
  enum input_fault fault;
  int error;
  uint64_t member_start; /* in the file, of the last one that was begun */

  int file;
  bool is_gzip;
  bool in_member;
  bool overran; /* into the next one, so it is damaged and not just cut short */
  uint64_t size_read;
  z_stream stream; /* its input is what is left of `buffer`, in a plain file too */
  unsigned char buffer[64 * 1024];
};

/* Takes over the descriptor. */
struct input *input_open(int file);
/* Returns 0 at the end, and from a fault on. */
size_t input_read(struct input *input, char *bytes, size_t size);
/* For a reader that stops early: tests the checksum of the member that it is in. */
void input_finish_member(struct input *input);
void input_close(struct input *input);

#endif
