#include "shared/base/sink.h"

#include "shared/base/word.h"

#include <errno.h>
#include <string.h>

struct sink sink_into(char *buffer, size_t size) {
  buffer[0] = '\0';
  return (struct sink){.buffer = buffer, .capacity = size - 1};
}

const char *sink_string(struct sink *sink) {
  sink->buffer[sink->used] = '\0';
  return sink->buffer;
}

int sink_flush(struct sink *sink) {
  if (sink->drain) {
    if (!sink->error && sink->used)
      sink->error = sink->drain(sink->target, sink->buffer, sink->used);
    sink->used = 0;
  }
  return sink->error;
}

__attribute__((noinline)) static void add_in_pieces(struct sink *sink, const char *bytes,
                                                    size_t size) {
  while (size) {
    if (sink->used == sink->capacity) {
      if (!sink->drain)
        sink->error = ENAMETOOLONG;
      if (sink_flush(sink))
        return;
    }
    size_t room = sink->capacity - sink->used;
    size_t piece = size < room ? size : room;
    memcpy(sink->buffer + sink->used, bytes, piece);
    sink->used += piece;
    bytes += piece;
    size -= piece;
  }
}

void sink_bytes(struct sink *sink, const char *bytes, size_t size) {
  size_t used = sink->used;
  if (!size || size > sink->capacity - used) {
    add_in_pieces(sink, bytes, size);
  } else {
    sink->used = used + size;
    memcpy(sink->buffer + used, bytes, size);
  }
}

void sink_text(struct sink *sink, const char *text) { sink_bytes(sink, text, strlen(text)); }

void sink_repeat(struct sink *sink, char c, size_t times) {
  for (; times && sink->used < sink->capacity; times--)
    sink->buffer[sink->used++] = c;
  while (times-- > 0)
    sink_bytes(sink, &c, 1);
}

void sink_padded(struct sink *sink, uint64_t number, size_t width) {
  char digits[sizeof "18446744073709551615"];
  size_t count = 0;
  do {
    digits[sizeof digits - ++count] = (char)('0' + number % 10);
    number /= 10;
  } while (number);
  if (width > count)
    sink_repeat(sink, '0', width - count);
  sink_bytes(sink, digits + sizeof digits - count, count);
}

void sink_unsigned(struct sink *sink, uint64_t number) { sink_padded(sink, number, 1); }

void sink_signed(struct sink *sink, int64_t number) {
  sink_repeat(sink, '-', number < 0);
  sink_unsigned(sink, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void sink_grouped(struct sink *sink, uint64_t number) {
  uint64_t scale = 1;
  while (number / scale >= 1000)
    scale *= 1000;
  sink_unsigned(sink, number / scale);
  while (scale /= 1000) {
    sink_text(sink, ",");
    sink_padded(sink, number / scale % 1000, 3);
  }
}

static unsigned days_in_month(unsigned year, unsigned month) {
  if (month == 2)
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

/* gmtime takes a lock and may load time zones with malloc. */
void sink_date(struct sink *sink, uint64_t microseconds_since_1970, const char *layout) {
  uint64_t seconds = microseconds_since_1970 / 1000000;
  uint64_t day = seconds / 86400;
  unsigned year = 1970;
  unsigned month = 1;
  while (day >= days_in_month(year, month)) {
    day -= days_in_month(year, month);
    year += month == 12;
    month = month % 12 + 1;
  }
  static const char letters[] = "YMDhms";
  uint64_t fields[] = {year, month, day + 1, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60};
  for (; *layout; layout++) {
    const char *letter = strchr(letters, *layout);
    if (letter)
      sink_padded(sink, fields[letter - letters], 2);
    else
      sink_bytes(sink, layout, 1);
  }
}

static inline bool is_plain_word(uint64_t word) {
  return !((word & EACH_BYTE(0x80)) | mark_below(word, ' ') | mark_below(word ^ EACH_BYTE('"'), 1) |
           mark_below(word ^ EACH_BYTE('\\'), 1) | mark_below(word ^ EACH_BYTE(0x7f), 1));
}

size_t plain_length(struct span text) {
  size_t length = 0;
  if (span_length(text) >= sizeof(uint64_t)) {
    size_t last_word = span_length(text) - sizeof(uint64_t);
    while (length < last_word && is_plain_word(word_at(text.begin + length)))
      length += sizeof(uint64_t);
    if (length >= last_word && is_plain_word(word_at(text.begin + last_word)))
      return span_length(text);
  }
  const char *end = text.begin + length;
  while (end < text.end && *end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
    end++;
  return (size_t)(end - text.begin);
}

size_t utf8_decode(struct span text, uint32_t *code) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  unsigned char lead = (unsigned char)*text.begin;
  *code = lead;
  if (lead < 0x80)
    return 1;
  size_t length = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  if (!length || length > span_length(text))
    return 0;
  *code &= 0x7fU >> length;
  for (size_t i = 1; i < length; i++) {
    if ((text.begin[i] & 0xc0) != 0x80)
      return 0;
    *code = *code << 6 | (text.begin[i] & 0x3f);
  }
  bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
  return *code >= smallest[length] && *code <= 0x10ffff && !surrogate ? length : 0;
}

/* The two joiners, U+200C and U+200D, are left alone: some scripts are spelt with them. */
bool is_control(uint32_t code) {
  static const uint32_t ranges[][2] = {
      {0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200b, 0x200b}, {0x200e, 0x200f},
      {0x2028, 0x202e}, {0x2060, 0x206f}, {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0xe0000, 0xe007f}};
  for (size_t i = 0; i < sizeof ranges / sizeof *ranges && code >= ranges[i][0]; i++)
    if (code <= ranges[i][1])
      return true;
  return false;
}

size_t printable_length(struct span text) {
  uint32_t code;
  size_t length = utf8_decode(text, &code);
  return is_control(code) ? 0 : length;
}

void sink_printable_span(struct sink *sink, struct span text) {
  static const char hex[] = "0123456789abcdef";
  while (text.begin < text.end) {
    size_t length = plain_length(text);
    length = length ? length : printable_length(text);
    unsigned char byte = (unsigned char)*text.begin;
    if (length)
      sink_bytes(sink, text.begin, length);
    else
      sink_bytes(sink, (char[]){'\\', 'x', hex[byte >> 4], hex[byte & 15]}, 4);
    text.begin += length ? length : 1;
  }
}

void sink_printable(struct sink *sink, const char *text) {
  sink_printable_span(sink, span_of(text));
}

size_t printable_width(struct span text) {
  size_t width = plain_length(text);
  text.begin += width;
  while (text.begin < text.end) {
    size_t length = printable_length(text);
    width += length ? 1 : strlen("\\xNN");
    text.begin += length ? length : 1;
  }
  return width;
}
