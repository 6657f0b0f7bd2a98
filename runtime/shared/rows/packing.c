#include "shared/rows/packing.h"

#include "abi/record.h"
#include "shared/base/word.h"

#include <string.h>

/* A reader refuses a chunk that would grow by more than this, so that a small damaged file cannot
   ask for much memory. A writer keeps below it by cutting long runs short. */
enum { MOST_GROWTH = 256, LONGEST_RUN = 512 };

/* The size that a packed form gives, and the layout of CHUNK_OLD_NAMES: the number of uses, the
   uses, and then the records. */
static size_t records_offset(size_t use_count) {
  return sizeof(uint64_t) + use_count * sizeof(struct slot_use);
}

size_t names_pack_limit(const struct module_names *names) {
  return (2 + names->use_count) * LONGEST_NUMBER + 2 * span_length(names->records);
}

/* Up to LONGEST_RUN, and both must have that many bytes. */
static size_t common_length(const char *left, const char *right) {
#pragma GCC unroll 8
  for (size_t length = 0; length < LONGEST_RUN; length += sizeof(uint64_t)) {
    uint64_t difference = word_at(left + length) ^ word_at(right + length);
    if (difference)
      return length + first_marked(difference);
  }
  return LONGEST_RUN;
}

static const char *after_string(const char *text) {
  while (*text++)
    continue;
  return text;
}

/* Writes the length of a run, and then the rest of the string that the run ends in. */
static inline unsigned char *put_run(unsigned char *out, size_t run, const char **next) {
  out = put_number(out, run);
  const unsigned char *rest = (const unsigned char *)*next + run;
  size_t length = 0;
  while ((out[length] = rest[length]))
    length++;
  *next += run + length + 1;
  return out + length + 1;
}

/* `model` stays one record behind `next`, at the same place in the same field. */
static unsigned char *pack_records(struct span records, unsigned char *out) {
  const char *fields[RECORD_FIELD_COUNT];
  struct span rest = records;
  span_take_strings(&rest, fields, RECORD_FIELD_COUNT);
  const char *model = records.begin;
  const char *next = rest.begin;
  memcpy(out, model, (size_t)(next - model));
  out += next - model;
  const char *end_of_runs = span_length(rest) > LONGEST_RUN ? records.end - LONGEST_RUN : next;
  while (next < end_of_runs) {
    size_t run = common_length(next, model);
    out = put_run(out, run, &next);
    model = after_string(model + run);
  }
  while (next < records.end)
    out = put_run(out, 0, &next);
  return out;
}

unsigned char *names_pack(const struct module_names *names, unsigned char *out) {
  out = put_number(out, records_offset(names->use_count) + span_length(names->records));
  out = put_number(out, names->use_count);
  struct slot_use last = {0};
  for (const struct slot_use *use = names->uses, *end = use + names->use_count; use < end;
       last = *use++) {
    int32_t step = (int32_t)(use->record - last.record);
    out = put_number(out, use->slot - last.slot);
    out = put_number(out, (uint32_t)step << 1 ^ (uint32_t)(step >> 31));
  }
  return pack_records(names->records, out);
}

/* Moves `count` strings from `rest` to *next. */
static bool copy_strings(struct span *rest, size_t count, char **next, const char *end) {
  const char *strings[RECORD_FIELD_COUNT];
  if (!span_take_strings(rest, strings, count) || rest->begin - *strings > end - *next)
    return false;
  memcpy(*next, *strings, (size_t)(rest->begin - *strings));
  *next += rest->begin - *strings;
  return true;
}

static bool unpack_records(struct span rest, char *next, const char *end) {
  const char *model = next;
  if (span_length(rest) && !copy_strings(&rest, RECORD_FIELD_COUNT, &next, end))
    return false;
  while (span_length(rest)) {
    uint64_t run = take_number(&rest);
    if (run > (size_t)(end - next))
      return false;
    /* A run may be longer than a record, and then copies what it has itself written. */
    while (run--)
      *next++ = *model++;
    if (!copy_strings(&rest, 1, &next, end))
      return false;
    model = after_string(model);
  }
  return next == end;
}

static bool unpack_old_records(struct span rest, char *next, const char *end) {
  const char *before[RECORD_FIELD_COUNT] = {"", "", "", "", "", "", ""};
  while (span_length(rest)) {
    unsigned changed = (unsigned char)*rest.begin++;
    for (int i = 0; i < RECORD_FIELD_COUNT; i++) {
      uint64_t same = changed >> i & 1 ? take_number(&rest) : strlen(before[i]) + 1;
      if (same > strlen(before[i]) + !(changed >> i & 1) || same > (size_t)(end - next))
        return false;
      before[i] = memcpy(next, before[i], same);
      next += same;
      if (changed >> i & 1 && !copy_strings(&rest, 1, &next, end))
        return false;
    }
  }
  return next == end;
}

/* `bytes` has the layout of CHUNK_OLD_NAMES. */
static bool lay_out(struct module_names *names, struct span bytes, uint64_t use_count) {
  size_t size = span_length(bytes);
  if (size < records_offset(0) || use_count > (size - records_offset(0)) / sizeof *names->uses)
    return false;
  *names = (struct module_names){{bytes.begin + records_offset(use_count), bytes.end},
                                 (const void *)(bytes.begin + records_offset(0)),
                                 use_count};
  return true;
}

bool names_unpack(struct module_names *names, const struct chunk *chunk, struct arena *arena) {
  struct span rest = payload_bytes(chunk);
  if (span_length(rest) < sizeof *chunk->payload)
    return false;
  if (chunk->kind == CHUNK_OLD_NAMES)
    return lay_out(names, rest, chunk->payload[0]);
  rest.begin += chunk->kind == CHUNK_NAMES ? sizeof(struct names_payload) : 0;
  uint64_t size = take_number(&rest);
  char *bytes = size / MOST_GROWTH > chunk->payload_size ? NULL : arena_allocate(arena, size);
  if (!bytes || !lay_out(names, (struct span){bytes, bytes + size}, take_number(&rest)))
    return false;
  struct slot_use *uses = (struct slot_use *)names->uses;
  struct slot_use use = {0};
  for (size_t i = 0; i < names->use_count; uses[i++] = use) {
    use.slot += (uint32_t)take_number(&rest);
    uint32_t step = (uint32_t)take_number(&rest);
    use.record += step >> 1 ^ -(step & 1);
  }
  return (chunk->kind == CHUNK_NAMES ? unpack_records : unpack_old_records)(
      rest, (char *)names->records.begin, names->records.end);
}
