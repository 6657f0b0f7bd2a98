/* Numbers as text. */
#ifndef INSTR_RENDER_UNITS_H
#define INSTR_RENDER_UNITS_H

#include "shared/base/sink.h"

/* Whether it is an integer that fits; if so, it is put in *integer. */
bool is_whole_number(long double number, int64_t *integer);
/* For programs to read. Writes nothing, and returns false, for an infinity or NaN. */
bool sink_number(struct sink *sink, long double number);
/* An amount in a readable unit: "1.25 ms" for ns, "3.00 KiB" for bytes. */
void sink_amount(struct sink *sink, uint64_t amount, const char *unit);

/* The buckets that are not empty, as "0:3 4-7:1". */
void sink_histogram(struct sink *sink, const uint64_t *histogram);
/* Up to the last that is not empty. */
size_t buckets_used(const uint64_t *histogram);

#endif
