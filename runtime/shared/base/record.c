#include "shared/base/record.h"

#include "shared/base/hash.h"

#include <limits.h>

bool record_next(struct span *rest, struct record *record) {
  if (!span_take_strings(rest, record->fields, RECORD_FIELD_COUNT))
    return false;
  if (!*record->fields[RECORD_SYMBOL])
    record->fields[RECORD_SYMBOL] = record->fields[RECORD_NAME];
  return *record->fields[RECORD_TAG];
}

unsigned record_number(const struct record *record, enum record_field field) {
  uint64_t number = 0;
  const char *next = record->fields[field];
  for (; is_digit(*next) && number <= UINT_MAX; next++)
    number = 10 * number + (unsigned)(*next - '0');
  return !*next && number <= UINT_MAX ? (unsigned)number : 0;
}

uint64_t key_number(const char *symbol, const char *file, uint64_t line) {
  return hash_string(hash_string(line, file), symbol) & KEY_BITS;
}

struct function_key key_text(uint64_t number) {
  struct function_key key = {0};
  for (size_t i = 0; i + 1 < sizeof key.text; i++, number >>= 6)
    key.text[i] = (char)('0' + (number & 63));
  return key;
}
