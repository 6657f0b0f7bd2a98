/* Reads the records that abi/record.h lays out. */
#ifndef INSTR_BASE_RECORD_H
#define INSTR_BASE_RECORD_H

#include "abi/record.h"
#include "shared/base/span.h"

/* The fields point into the text that was read. */
struct record {
  const char *fields[RECORD_FIELD_COUNT];
};

/* Takes the first record from `rest`. Returns false if there is no whole one. */
bool record_next(struct span *rest, struct record *record);

static inline enum record_kind record_kind(const struct record *record) {
  return (enum record_kind)record->fields[RECORD_TAG][0];
}

static inline bool record_has(const struct record *record, enum record_flag flag) {
  const char *letter = record->fields[RECORD_TAG] + 1;
  while (*letter && *letter != (char)flag)
    letter++;
  return *letter;
}

/* Zero if the field is not a number. */
unsigned record_number(const struct record *record, enum record_field field);

/* An edge names a function by a hash of its symbol and place. A callee that the linker chooses
   has no place: an empty file, and line 0. */
struct function_key {
  char text[11];
};
#define KEY_BITS ((UINT64_C(1) << 60) - 1)
uint64_t key_number(const char *symbol, const char *file, uint64_t line);
struct function_key key_text(uint64_t number);

static inline struct function_key function_key(const char *symbol, const char *file,
                                               uint64_t line) {
  return key_text(key_number(symbol, file, line));
}

#endif
