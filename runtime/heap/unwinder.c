/* A sweep unwinds at every allocation, and libgcc reads each frame's unwind table anew every time.
   This reads it once for each call in the code. It knows only the frames that compilers usually
   make for x86-64, and leaves a stack with any other to libgcc. */
#include "heap/preloaded.h"

#include "shared/base/leb128.h"

#include <link.h>
#include <string.h>

#ifdef __x86_64__

/* libgcc exports this, and has no header for it. */
struct table_bases {
  void *text, *data, *function;
};
__attribute__((visibility("default"))) const char *
find_table_entry(const void *address, struct table_bases *bases) __asm__("_Unwind_Find_FDE");

/* DWARF's numbers. */
enum { FRAME_POINTER = 6, STACK_POINTER = 7, RETURN_ADDRESS = 16, FOUR_BYTE_OFFSETS = 0x1b };
enum instruction {
  DO_NOTHING = 0x00,
  ADVANCE_BY_BYTE = 0x02,
  ADVANCE_BY_TWO_BYTES = 0x03,
  ADVANCE_BY_FOUR_BYTES = 0x04,
  REGISTER_IS_LOST = 0x07,
  REMEMBER = 0x0a,
  RECALL = 0x0b,
  SET_BASE_AND_SIZE = 0x0c,
  SET_BASE = 0x0d,
  SET_SIZE = 0x0e,
  SIZE_OF_ARGUMENTS = 0x2e,
  /* These have their operand in their low bits. */
  ADVANCE = 0x40,
  REGISTER_IS_SAVED = 0x80,
  REGISTER_IS_RESTORED = 0xc0,
};

enum { MOST_REMEMBERED = 4, INDEX_BITS = 15, RULE_BITS = 32, ADDRESS_BITS = 47 };

/* How to get from a frame to its caller's. The frame's top is `size` bytes above the register
   `base`. The two others count words down from there, and are zero for what was not saved. */
struct rule {
  uint64_t base, size, frame_pointer, return_address;
};

static uint32_t take_bytes(struct span *rest, size_t count) {
  uint32_t number = 0;
  for (size_t i = 0; i < count; i++)
    number |= (uint32_t)(unsigned char)*rest->begin++ << 8 * i;
  return number;
}

/* An entry of the table starts with the size of its rest. */
static struct span entry_at(const char *start) {
  struct span entry = {start, start + sizeof(uint32_t)};
  uint32_t size = take_bytes(&entry, sizeof(uint32_t));
  return (struct span){entry.begin, entry.begin + size};
}

/* Passes over some bytes and the number that says how many. */
static bool skip_block(struct span *rest) {
  uint64_t size = take_number(rest);
  if (size > span_length(*rest))
    return false;
  rest->begin += size;
  return true;
}

static void set_place(struct rule *rule, uint64_t which, uint64_t place) {
  rule->frame_pointer = which == FRAME_POINTER ? place : rule->frame_pointer;
  rule->return_address = which == RETURN_ADDRESS ? place : rule->return_address;
}

/* Follows the instructions for the first bytes of a function, up to `offset`. */
static bool follow(struct rule *rule, struct span rest, uint64_t offset) {
  struct rule remembered[MOST_REMEMBERED];
  size_t count = 0;
  for (uint64_t at = 0; rest.begin < rest.end && at <= offset;) {
    unsigned byte = take_bytes(&rest, 1);
    unsigned operand = byte & 0x3f;
    unsigned instruction = byte >= ADVANCE ? byte & 0xc0 : byte;
    if (instruction == ADVANCE)
      at += operand;
    else if (instruction >= ADVANCE_BY_BYTE && instruction <= ADVANCE_BY_FOUR_BYTES)
      at += take_bytes(&rest, 1U << (instruction - ADVANCE_BY_BYTE));
    else if (instruction == REGISTER_IS_SAVED)
      set_place(rule, operand, take_number(&rest));
    else if (instruction == REGISTER_IS_RESTORED && operand != RETURN_ADDRESS)
      set_place(rule, operand, 0);
    else if (instruction == REGISTER_IS_LOST)
      set_place(rule, take_number(&rest), 0);
    else if (instruction == REMEMBER && count < MOST_REMEMBERED)
      remembered[count++] = *rule;
    else if (instruction == RECALL && count)
      *rule = remembered[--count];
    else if (instruction == SET_BASE || instruction == SET_BASE_AND_SIZE)
      rule->base = take_number(&rest);
    else if (instruction == SIZE_OF_ARGUMENTS)
      take_number(&rest);
    else if (instruction != SET_SIZE && instruction != DO_NOTHING)
      return false;
    if (instruction == SET_SIZE || instruction == SET_BASE_AND_SIZE)
      rule->size = take_number(&rest);
  }
  return true;
}

/* The entries of a file share the instructions that hold at the start of a function. */
static bool follow_common_entry(struct rule *rule, struct span rest) {
  /* Code is counted in bytes, and the stack in words downwards. */
  static const char usual_units[] = {1, 0x78, RETURN_ADDRESS};
  /* An id and a version come first. */
  const char *letters = rest.begin + sizeof(uint32_t) + 1;
  size_t length = strlen(letters);
  rest.begin = letters + length + 1;
  if (*letters != 'z' || letters[length - 1] != 'R' ||
      memcmp(rest.begin, usual_units, sizeof usual_units) != 0)
    return false;
  rest.begin += sizeof usual_units;
  return skip_block(&rest) && rest.begin[-1] == FOUR_BYTE_OFFSETS && follow(rule, rest, 0);
}

static bool read_rule(struct rule *rule, const char *address) {
  struct table_bases bases;
  const char *start = find_table_entry(address, &bases);
  if (!start)
    return false;
  struct span rest = entry_at(start);
  const char *common = rest.begin;
  common -= take_bytes(&rest, sizeof(uint32_t));
  *rule = (struct rule){0};
  if (!follow_common_entry(rule, entry_at(common)))
    return false;
  /* The function's address and size. */
  rest.begin += 2 * sizeof(uint32_t);
  return skip_block(&rest) && follow(rule, rest, (uint64_t)(address - (char *)bases.function));
}

/* The cache */

/* It is one word, so that threads need no lock. */
union cached_rule {
  uint64_t word;
  struct {
    uint64_t tag : ADDRESS_BITS - INDEX_BITS;
    uint64_t size : RULE_BITS - 8;
    uint64_t frame_pointer : 5;
    uint64_t has_caller : 1;
    uint64_t starts_at_frame_pointer : 1;
    uint64_t is_known : 1;
  };
};

static _Atomic uint64_t *cache;
static size_t lasting_files;

/* A file from dlopen may go, and another may take its addresses. */
static bool is_lasting(const char *address) {
  const void *file = loaded_file_of(address);
  const struct link_map *map = _r_debug.r_map;
  for (size_t i = 1; i < lasting_files && map != file; i++)
    map = map->l_next;
  return map == file;
}

static union cached_rule rule_at(const char *address) {
  _Atomic uint64_t *slot = &cache[(uintptr_t)address % (1 << INDEX_BITS)];
  union cached_rule cached = {atomic_load_explicit(slot, memory_order_relaxed)};
  if (cached.is_known && cached.tag == (uintptr_t)address >> INDEX_BITS)
    return cached;
  struct rule rule;
  if (!read_rule(&rule, address))
    return (union cached_rule){0};
  cached = (union cached_rule){.tag = (uintptr_t)address >> INDEX_BITS,
                               .size = rule.size,
                               .frame_pointer = rule.frame_pointer,
                               .has_caller = rule.return_address,
                               .starts_at_frame_pointer = rule.base == FRAME_POINTER};
  cached.is_known = cached.size == rule.size && cached.frame_pointer == rule.frame_pointer &&
                    cached.has_caller == rule.return_address &&
                    (rule.base == FRAME_POINTER || rule.base == STACK_POINTER);
  if (is_lasting(address))
    atomic_store_explicit(slot, cached.word, memory_order_relaxed);
  return cached;
}

static size_t unwind(struct frame_start frame, uintptr_t *addresses, size_t room) {
  for (size_t count = 0;;) {
    if (count == room || !frame.resumes_at)
      return count;
    addresses[count++] = frame.resumes_at;
    union cached_rule rule = rule_at((const char *)frame.resumes_at - 1);
    if (!rule.is_known || !rule.has_caller)
      return rule.is_known ? count : 0;
    const uintptr_t *top =
        (const uintptr_t *)((rule.starts_at_frame_pointer ? frame.frame_pointer
                                                          : frame.stack_pointer) +
                            rule.size);
    frame = (struct frame_start){top[-1], (uintptr_t)top,
                                 rule.frame_pointer ? *(top - rule.frame_pointer)
                                                    : frame.frame_pointer};
  }
}

void start_unwinder(void) {
  for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
    lasting_files++;
  cache = map_private(sizeof *cache << INDEX_BITS);
  probe_tracer()->unwind_quickly = cache ? unwind : NULL;
}

#else
void start_unwinder(void) {}
#endif
