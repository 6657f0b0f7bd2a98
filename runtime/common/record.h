/* Reads the records that abi/record.h lays out. */
#ifndef INSTR_COMMON_RECORD_H
#define INSTR_COMMON_RECORD_H

#include "abi/record.h"

#include <stdbool.h>
#include <stddef.h>

/* The fields point into the text that was read. */
struct record {
  const char *fields[RECORD_FIELD_COUNT];
};

/* Reads the record at *next and steps over it. Returns false at a zero byte, at
   `end`, or if the record runs past `end`. NULL means that there is no end. */
bool record_next(const char **next, const char *end, struct record *record);

enum record_kind record_kind(const struct record *record);
bool record_has(const struct record *record, enum record_flag flag);
/* Zero if the field is not a line number. */
unsigned record_line(const struct record *record);

#endif
