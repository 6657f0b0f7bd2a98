/* The hits found so far pass by themselves, and fail along with all the hits
   below some limit. A binary search for the least such limit finds one more hit
   that is needed. So each hit costs about log2(total) runs, however far apart
   they lie. */
#include "search.h"

#include "cli.h"

#include <string.h>

#define LEAVE_NONE_OUT SIZE_MAX

static struct hit_set make_set(const struct search *search, int64_t limit, size_t left_out) {
  struct hit_set set = {0};
  hit_set_append(&set, 0, limit - 1);
  for (size_t i = search->count; i-- > 0;)
    if (i != left_out)
      hit_set_append(&set, search->hits[i], search->hits[i]);
  return set;
}

struct hit_set search_answer(const struct search *search) {
  return make_set(search, 0, LEAVE_NONE_OUT);
}

static bool fails(const struct search *search, int64_t limit, size_t left_out) {
  struct hit_set set = make_set(search, limit, left_out);
  bool failed = search->fails(search->context, &set);
  hit_set_free(&set);
  return failed;
}

static int64_t find_needed_hit(const struct search *search, int64_t failing) {
  size_t found = search->count;
  /* After two neighbours, a third is the best guess. */
  bool in_a_row = found >= 2 && search->hits[found - 2] == search->hits[found - 1] + 1;
  for (int64_t passing = 0; passing + 1 < failing; in_a_row = false) {
    int64_t limit = in_a_row ? failing - 1 : passing + (failing - passing) / 2;
    if (fails(search, limit, LEAVE_NONE_OUT))
      failing = limit;
    else
      passing = limit;
  }
  return failing - 1;
}

/* One hit can mask another, so a hit that was needed then may not be now. */
static void drop_needless_hits(struct search *search) {
  size_t needed_in_a_row = 0;
  for (size_t i = 0; search->count > 1 && needed_in_a_row < search->count; i %= search->count) {
    if (fails(search, 0, i)) {
      search->count--;
      memmove(&search->hits[i], &search->hits[i + 1], (search->count - i) * sizeof *search->hits);
      needed_in_a_row = 0;
    } else {
      needed_in_a_row++;
      i++;
    }
  }
}

void search_run(struct search *search, int64_t total) {
  int64_t limit = total;
  do {
    limit = find_needed_hit(search, limit);
    search->hits = make_room(search->hits, search->count, sizeof *search->hits);
    search->hits[search->count++] = limit;
  } while (limit > 0 && !fails(search, 0, LEAVE_NONE_OUT));
  drop_needless_hits(search);
}
