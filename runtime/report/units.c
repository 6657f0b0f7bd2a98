/* Numbers as people read them. */
#include "common/real.h"
#include "report/columns.h"
#include "report/report.h"

#include <string.h>

bool is_whole_number(long double number, int64_t *integer) {
  if (!__builtin_isgreaterequal(number, (long double)INT64_MIN) || number > (long double)INT64_MAX)
    return false;
  *integer = (int64_t)number;
  return (long double)*integer == number;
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

void cell_signed(struct columns *columns, int64_t number) {
  char buffer[32];
  struct sink digits = sink_into(buffer, sizeof buffer);
  sink_signed(&digits, number);
  cell_text(columns, sink_string(&digits));
}

void cell_number(struct columns *columns, long double number) {
  char buffer[REAL_TEXT_SIZE];
  struct sink digits = sink_into(buffer, sizeof buffer);
  int64_t integer;
  if (!is_whole_number(number, &integer)) {
    format_real(buffer, (double)number);
    cell_text(columns, buffer);
    return;
  }
  sink_grouped(&digits, integer < 0 ? -(uint64_t)integer : (uint64_t)integer);
  cell_pair(columns, integer < 0 ? "-" : "", sink_string(&digits));
}

void cell_amount(struct columns *columns, const char *mark, uint64_t amount, const char *unit) {
  char buffer[96];
  struct sink text = sink_into(buffer, sizeof buffer);
  sink_amount(&text, amount, unit);
  cell_pair(columns, mark, sink_string(&text));
}
