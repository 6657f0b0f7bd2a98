#include "shared/base/record.h"

#include "shared/base/hash.h"

#include <limits.h>
#include <string.h>

bool record_next(struct span *rest, struct record *record) {
  if (!span_take_strings(rest, record->fields, RECORD_FIELD_COUNT))
    return false;
  if (!*record->fields[RECORD_SYMBOL])
    record->fields[RECORD_SYMBOL] = record->fields[RECORD_NAME];
  return *record->fields[RECORD_TAG];
}

enum record_kind record_kind(const struct record *record) {
  return (enum record_kind)record->fields[RECORD_TAG][0];
}

bool record_has(const struct record *record, enum record_flag flag) {
  return strchr(record->fields[RECORD_TAG] + 1, (int)flag) != NULL;
}

unsigned record_number(const struct record *record, enum record_field field) {
  int64_t number;
  struct parse_error ignored;
  bool valid = span_to_natural(span_of(record->fields[field]), &number, &ignored);
  return valid && number <= UINT_MAX ? (unsigned)number : 0;
}

struct function_key function_key(const char *symbol, const char *file, uint64_t line) {
  struct function_key key = {0};
  uint64_t hash = hash_string(hash_string(line, file), symbol);
  for (size_t i = 0; i + 1 < sizeof key.text; i++, hash >>= 6)
    key.text[i] = (char)('0' + (hash & 63));
  return key;
}
