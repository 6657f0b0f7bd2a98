/* Seeded names come back from their packed form unchanged, and seeded rows sort as libc sorts
   them. */
#include "abi/record.h"
#include "shared/rows/packing.h"
#include "shared/rows/snapshot.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SEEDS = 300, MOST_ROWS = 200, LONGEST_TEXT = 700 };

void *pages_allocate(size_t size) { return calloc(1, size); }

void pages_free(void *pages, size_t size) {
  (void)size;
  free(pages);
}

static uint64_t state;

static size_t below(size_t limit) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (state >> 33) % limit;
}

/* Texts often share a long start, or are the same. Returns the end of this one. */
static char *write_text(char *out) {
  static const size_t starts[] = {0, 0, 7, 8, 16, LONGEST_TEXT - 4};
  size_t start = starts[below(sizeof starts / sizeof *starts)];
  out = (char *)memset(out, 'a', start) + start;
  for (size_t left = below(4); left; left--)
    *out++ = "ab\x01\xff"[below(4)];
  *out++ = '\0';
  return out;
}

static void check_packing(struct arena *arena, size_t count) {
  char *records = arena_allocate(arena, count * RECORD_FIELD_COUNT * LONGEST_TEXT);
  struct slot_use *uses = arena_allocate(arena, count * sizeof *uses);
  char *end = records;
  for (size_t i = 0; i < count; i++) {
    uses[i] = (struct slot_use){(i ? uses[i - 1].slot : 0) + (uint32_t)below(200),
                                (uint32_t)below(INT32_MAX)};
    for (int field = 0; field < RECORD_FIELD_COUNT; field++)
      end = write_text(end);
  }
  struct module_names names = {{records, end}, uses, count};
  size_t limit = names_pack_limit(&names);
  struct chunk *chunk = arena_allocate(arena, sizeof *chunk + sizeof(struct names_payload) + limit);
  struct names_payload *payload = (void *)(chunk + 1);
  size_t size = (size_t)(names_pack(&names, payload->packed) - payload->packed);
  assert(size <= limit);
  chunk->kind = CHUNK_NAMES;
  chunk->payload_size = sizeof *payload + size;
  struct module_names back;
  bool is_whole = names_unpack(&back, chunk, arena);
  assert(is_whole && back.use_count == count && memcmp(back.uses, uses, count * sizeof *uses) == 0);
  assert(span_length(back.records) == span_length(names.records));
  assert(memcmp(back.records.begin, records, span_length(names.records)) == 0);
}

#define ROW struct function_row

static int expected_order(const void *left, const void *right) {
  const ROW *a = *(void *const *)left;
  const ROW *b = *(void *const *)right;
  if (a->calls != b->calls)
    return a->calls < b->calls ? 1 : -1;
  if (strcmp(a->name, b->name) != 0)
    return strcmp(a->name, b->name);
  if (strcmp(a->file, b->file) != 0)
    return strcmp(b->file, a->file);
  return a->line < b->line ? -1 : a->line > b->line;
}

static void check_sorting(struct arena *arena, size_t count) {
  struct table table = {0};
  for (size_t i = 0; i < count; i++) {
    char *name = arena_allocate(arena, LONGEST_TEXT);
    char *file = arena_allocate(arena, LONGEST_TEXT);
    write_text(name);
    write_text(file);
    table_add(&table, arena, i,
              &(ROW){.name = name, .file = file, .line = count - i, .calls = below(3) << 40},
              sizeof(ROW));
  }
  void *expected[MOST_ROWS];
  for (size_t i = 0; i < count; i++)
    expected[i] = table.rows[i];
  qsort(expected, count, sizeof *expected, expected_order);
  bool is_sorted = sort_by_members(&table, (struct member[]){DESCENDING(calls), MEMBER(name), {0}},
                                   (struct member[]){DESCENDING(file), MEMBER(line), {0}});
  for (size_t i = 0; i < count; i++)
    assert(is_sorted && table.rows[i] == expected[i]);
}

int main(void) {
  size_t rows = 0;
  for (uint64_t seed = 0; seed < SEEDS; seed++) {
    struct arena arena = {0};
    state = seed;
    size_t count = 1 + below(MOST_ROWS);
    check_packing(&arena, count);
    check_sorting(&arena, count);
    arena_free(&arena);
    rows += count;
  }
  printf("%zu rows\n", rows);
  return 0;
}
