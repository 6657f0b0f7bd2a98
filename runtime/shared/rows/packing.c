#include "shared/rows/packing.h"

#include "abi/record.h"

#include <string.h>

/* So that a small damaged file cannot ask for much memory. */
enum { MOST_GROWTH = 256 };

struct packer {
  unsigned char *out;
  size_t size;
};

static void put_byte(struct packer *packer, unsigned char byte) {
  if (packer->out)
    packer->out[packer->size] = byte;
  packer->size++;
}

static void put_number(struct packer *packer, uint64_t number) {
  for (; number >= 0x80; number >>= 7)
    put_byte(packer, (unsigned char)(number | 0x80));
  put_byte(packer, (unsigned char)number);
}

static void put_record(struct packer *packer, const char **fields, const char **before) {
  size_t same[RECORD_FIELD_COUNT] = {0};
  unsigned changed = 0;
  for (int i = 0; i < RECORD_FIELD_COUNT; i++) {
    while (fields[i][same[i]] && fields[i][same[i]] == before[i][same[i]])
      same[i]++;
    changed |= (unsigned)(fields[i][same[i]] != before[i][same[i]]) << i;
  }
  put_byte(packer, (unsigned char)changed);
  for (int i = 0; i < RECORD_FIELD_COUNT; i++)
    if (changed >> i & 1) {
      put_number(packer, same[i]);
      for (const char *rest = fields[i] + same[i]; put_byte(packer, (unsigned char)*rest), *rest;)
        rest++;
      before[i] = fields[i];
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): written through the packer */
size_t module_pack(const struct chunk *module, unsigned char *out) {
  const struct module_payload *payload = (const void *)(module + 1);
  struct packer packer = {out, 0};
  put_number(&packer, module->payload_size);
  put_number(&packer, payload->use_count);
  struct slot_use last = {0};
  for (size_t i = 0; i < payload->use_count; last = payload->uses[i++]) {
    int32_t step = (int32_t)(payload->uses[i].record - last.record);
    put_number(&packer, payload->uses[i].slot - last.slot);
    put_number(&packer, (uint32_t)step << 1 ^ (uint32_t)(step >> 31));
  }
  const char *fields[RECORD_FIELD_COUNT];
  const char *before[RECORD_FIELD_COUNT] = {"", "", "", "", "", "", ""};
  struct span rest = module_records(module);
  while (span_length(rest) && span_take_strings(&rest, fields, RECORD_FIELD_COUNT))
    put_record(&packer, fields, before);
  return span_length(rest) || module->payload_size / MOST_GROWTH > packer.size ? 0 : packer.size;
}

/* Gives UINT64_MAX at the end. */
static uint64_t take_number(struct span *rest) {
  uint64_t number = 0;
  for (int shift = 0; shift < 63 && span_length(*rest); shift += 7) {
    unsigned char byte = (unsigned char)*rest->begin++;
    number |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return number;
  }
  return UINT64_MAX;
}

static bool unpack_records(struct span rest, char *next, const char *end) {
  const char *before[RECORD_FIELD_COUNT] = {"", "", "", "", "", "", ""};
  while (span_length(rest)) {
    unsigned changed = (unsigned char)*rest.begin++;
    for (int i = 0; i < RECORD_FIELD_COUNT; i++) {
      uint64_t same = changed >> i & 1 ? take_number(&rest) : strlen(before[i]);
      const char *ending = "";
      if (same > strlen(before[i]) || (changed >> i & 1 && !span_take_strings(&rest, &ending, 1)) ||
          same + strlen(ending) >= (size_t)(end - next))
        return false;
      before[i] = memcpy(next, before[i], same);
      memcpy(next + same, ending, strlen(ending) + 1);
      next += same + strlen(ending) + 1;
    }
  }
  return next == end;
}

struct chunk *module_unpack(const struct chunk *packed, struct arena *arena) {
  struct span rest = {(const char *)(packed + 1),
                      (const char *)(packed + 1) + packed->payload_size};
  uint64_t size = take_number(&rest);
  uint64_t use_count = take_number(&rest);
  struct module_payload *payload;
  if (size / MOST_GROWTH > packed->payload_size || size < sizeof *payload ||
      use_count > (size - sizeof *payload) / sizeof *payload->uses)
    return NULL;
  struct chunk *module = arena_allocate(arena, sizeof *module + size);
  if (!module)
    return NULL;
  module->kind = CHUNK_MODULE;
  module->module = packed->module;
  module->payload_size = size;
  payload = (void *)(module + 1);
  payload->use_count = use_count;
  struct slot_use use = {0};
  for (size_t i = 0; i < use_count; payload->uses[i++] = use) {
    use.slot += (uint32_t)take_number(&rest);
    uint32_t step = (uint32_t)take_number(&rest);
    use.record += step >> 1 ^ -(step & 1);
  }
  struct span records = module_records(module);
  return unpack_records(rest, (char *)records.begin, records.end) ? module : NULL;
}
