#include "shared/render/units.h"

#include "shared/base/real.h"
#include "shared/rows/row_kind.h"

#include <string.h>

bool is_whole_number(long double number, int64_t *integer) {
  if (!__builtin_isgreaterequal(number, (long double)INT64_MIN) || number > (long double)INT64_MAX)
    return false;
  *integer = (int64_t)number;
  return (long double)*integer == number;
}

bool sink_number(struct sink *sink, long double number) {
  char text[REAL_TEXT_SIZE];
  int64_t integer;
  if (is_whole_number(number, &integer))
    sink_signed(sink, integer);
  else if (__builtin_isfinite((double)number))
    sink_bytes(sink, text, format_real(text, (double)number));
  else
    return false;
  return true;
}

void sink_amount(struct sink *sink, uint64_t amount, const char *unit) {
  static const char time_units[][4] = {"ns", "us", "ms", "s"};
  static const char byte_units[][4] = {"B", "KiB", "MiB", "GiB"};
  enum { UNIT_COUNT = 4 };
  bool is_time = strcmp(unit, "ns") == 0;
  bool scales = is_time || strcmp(unit, "bytes") == 0;
  uint64_t step = is_time ? 1000 : 1024;
  uint64_t scale = 1;
  size_t steps = 0;
  for (; scales && steps + 1 < UNIT_COUNT && amount / scale >= step; steps++)
    scale *= step;
  uint64_t hundredths = (amount % scale * 100 + scale / 2) / scale;
  sink_grouped(sink, amount / scale + hundredths / 100);
  if (steps) {
    sink_text(sink, ".");
    sink_padded(sink, hundredths % 100, 2);
  }
  sink_repeat(sink, ' ', *unit != '\0');
  sink_printable(sink, !scales ? unit : is_time ? time_units[steps] : byte_units[steps]);
}

void sink_histogram(struct sink *sink, const uint64_t *histogram) {
  const char *separator = "";
  for (size_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
    if (!histogram[bucket])
      continue;
    uint64_t least = bucket ? UINT64_C(1) << (bucket - 1) : 0;
    sink_text(sink, separator);
    sink_unsigned(sink, least);
    if (least > 1) {
      sink_text(sink, "-");
      sink_unsigned(sink, 2 * least - 1);
    }
    sink_text(sink, ":");
    sink_unsigned(sink, histogram[bucket]);
    separator = " ";
  }
}

size_t buckets_used(const uint64_t *histogram) {
  size_t used = HISTOGRAM_BUCKETS;
  while (used && !histogram[used - 1])
    used--;
  return used;
}
