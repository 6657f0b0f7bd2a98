#include "input.h"

#include "base/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns whether that many bytes are waiting. */
static bool fill(struct input *input, size_t wanted) {
  z_stream *stream = &input->stream;
  while (stream->avail_in < wanted && !input->fault) {
    stream->next_in = memmove(input->buffer, stream->next_in, stream->avail_in);
    ssize_t size = TEMP_FAILURE_RETRY(read(input->file, input->buffer + stream->avail_in,
                                           sizeof input->buffer - stream->avail_in));
    if (size < 0) {
      input->fault = INPUT_UNREADABLE;
      input->error = errno;
    }
    if (size <= 0)
      break;
    stream->avail_in += (uInt)size;
    input->size_read += (size_t)size;
  }
  return stream->avail_in >= wanted;
}

struct input *input_open(int file) {
  enum { GZIP_WINDOW = MAX_WBITS + 16 };
  static const unsigned char magic[] = {0x1f, 0x8b};
  struct input *input = allocate(1, sizeof *input);
  input->file = file;
  input->stream.next_in = input->buffer;
  input->is_gzip = fill(input, sizeof magic) && memcmp(input->buffer, magic, sizeof magic) == 0;
  if (inflateInit2(&input->stream, GZIP_WINDOW) != Z_OK)
    die("out of memory");
  return input;
}

void input_close(struct input *input) {
  inflateEnd(&input->stream);
  close(input->file);
  free(input);
}

/* Returns false if there is none. */
static bool begin_member(struct input *input) {
  z_stream *stream = &input->stream;
  if (!fill(input, 1))
    return false;
  input->member_start = input->size_read - stream->avail_in;
  if (*stream->next_in) {
    inflateReset(stream);
    input->overran = false;
    return input->in_member = true;
  }
  for (; fill(input, 1) && !*stream->next_in; stream->avail_in--)
    stream->next_in++;
  if (!input->fault)
    input->fault = stream->avail_in ? INPUT_CORRUPT : INPUT_PADDED;
  return false;
}

/* The start of each member that the runtime writes. */
static bool holds_header(const Bytef *start, const Bytef *end) {
  static const unsigned char header[8] = {0x1f, 0x8b, Z_DEFLATED};
  return memmem(start, (size_t)(end - start), header, sizeof header) != NULL;
}

static size_t inflate_some(struct input *input, char *bytes, size_t size) {
  z_stream *stream = &input->stream;
  fill(input, 1);
  stream->next_out = (Bytef *)bytes;
  stream->avail_out = (uInt)size;
  const Bytef *start = stream->next_in + !stream->total_in;
  int result = inflate(stream, Z_NO_FLUSH);
  input->overran |= stream->next_in > start && holds_header(start, stream->next_in);
  if (result == Z_STREAM_END)
    input->in_member = false;
  else if (result != Z_OK && !input->fault)
    input->fault = result == Z_BUF_ERROR && !input->overran ? INPUT_CUT_SHORT : INPUT_CORRUPT;
  return size - stream->avail_out;
}

static size_t copy_some(struct input *input, char *bytes, size_t size) {
  z_stream *stream = &input->stream;
  fill(input, 1);
  size = size < stream->avail_in ? size : stream->avail_in;
  memcpy(bytes, stream->next_in, size);
  stream->next_in += size;
  stream->avail_in -= (uInt)size;
  return size;
}

size_t input_read(struct input *input, char *bytes, size_t size) {
  if (!input->is_gzip)
    return copy_some(input, bytes, size);
  size_t count = 0;
  while (!count && !input->fault && (input->in_member || begin_member(input)))
    count = inflate_some(input, bytes, size);
  return count;
}

void input_finish_member(struct input *input) {
  char ignored[4096];
  while (input->in_member && !input->fault)
    inflate_some(input, ignored, sizeof ignored);
}
