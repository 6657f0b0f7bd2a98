/* Sorts rows by their members. Names often share a long start, which a comparison of two rows would
   go over each time. So this sorts by eight bytes of one member, and goes on to the next eight only
   among the rows that agree so far. */
#include "shared/base/assertion.h"
#include "shared/rows/snapshot.h"

#include <string.h>

struct keyed_row {
  uint64_t key;
  void *row;
};

/* Which eight bytes the key is. */
struct key_place {
  const struct member *member;
  size_t offset; /* within a text */
};

/* A text's key has its first byte highest, so it orders as strcmp does. */
static uint64_t key_of(const void *row, struct key_place place) {
  if (place.member->type != TYPE_TEXT)
    return VALUE(uint64_t, row, *place.member);
  const unsigned char *text = VALUE(const unsigned char *, row, *place.member) + place.offset;
  uint64_t key = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 8; i++) {
    if (!text[i])
      break;
    key |= (uint64_t)text[i] << 8 * (7 - i);
  }
  return key;
}

/* A merge sort, with room for half the rows in `spare`. */
static void sort_by_key(struct keyed_row *rows, size_t count, struct keyed_row *spare) {
  enum { FEW = 12 };
  if (count <= FEW) {
    for (size_t i = 1; i < count; i++) {
      struct keyed_row moved = rows[i];
      size_t place = i;
      for (; place && rows[place - 1].key > moved.key; place--)
        rows[place] = rows[place - 1];
      rows[place] = moved;
    }
    return;
  }
  struct keyed_row *right = rows + count / 2;
  struct keyed_row *end = rows + count;
  sort_by_key(rows, count / 2, spare);
  sort_by_key(right, count - count / 2, spare);
  if (right[-1].key <= right->key)
    return;
  const struct keyed_row *left = memcpy(spare, rows, count / 2 * sizeof *rows);
  for (const struct keyed_row *left_end = left + count / 2; left < left_end;)
    *rows++ = right < end && right->key < left->key ? *right++ : *left++;
}

/* A text whose key ends in a zero byte has no more to it. */
static struct key_place place_after(struct key_place place, uint64_t key) {
  bool goes_on =
      place.member->type == TYPE_TEXT && (uint8_t)(place.member->descending ? ~key : key);
  return goes_on ? (struct key_place){place.member, place.offset + sizeof key}
                 : (struct key_place){place.member + 1, 0};
}

/* A group with over half the rows is left to the loop, so the recursion stays shallow. */
static void sort_from(struct keyed_row *rows, size_t count, struct key_place place,
                      struct keyed_row *spare) {
  while (count > 1 && place.member->type) {
    ASSERT(place.member->type == TYPE_TEXT || place.member->type == TYPE_COUNT);
    uint64_t flip = place.member->descending ? UINT64_MAX : 0;
    for (size_t i = 0; i < count; i++)
      rows[i].key = key_of(rows[i].row, place) ^ flip;
    sort_by_key(rows, count, spare);
    size_t large_start = 0;
    size_t large_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
      while (end < count && rows[end].key == rows[first].key)
        end++;
      if (end - first > count / 2) {
        large_start = first;
        large_count = end - first;
      } else if (end - first > 1) {
        sort_from(rows + first, end - first, place_after(place, rows[first].key), spare);
      }
    }
    rows += large_start;
    count = large_count;
    place = place_after(place, rows->key);
  }
}

bool sort_by_members(struct table *table, const struct member *first, const struct member *then) {
  if (table->count < 2)
    return true;
  struct member members[2 * MOST_SORT_MEMBERS + 1] = {0};
  struct member *next = members;
  while (first->type)
    *next++ = *first++;
  while (then && then->type)
    *next++ = *then++;
  size_t size = (table->count + table->count / 2) * sizeof(struct keyed_row);
  struct keyed_row *rows = pages_allocate(size);
  if (!rows)
    return false;
  for (size_t i = 0; i < table->count; i++)
    rows[i].row = table->rows[i];
  sort_from(rows, table->count, (struct key_place){members, 0}, rows + table->count);
  for (size_t i = 0; i < table->count; i++)
    table->rows[i] = rows[i].row;
  pages_free(rows, size);
  return true;
}
