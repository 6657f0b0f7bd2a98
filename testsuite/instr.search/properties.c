// Seeded checks of the counter parser and of the search, against simple models.
#include "search.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HITS = 48, ROUNDS = 20000 };

static uint64_t seed = 1;

static uint64_t random_bits(void) {
  seed ^= seed << 13;
  seed ^= seed >> 7;
  seed ^= seed << 17;
  return seed;
}

static int below(int limit) { return (int)(random_bits() % (uint64_t)limit); }

static const char *const names[] = {
    "f", "ns::T::f", "V::operator=", "V::operator==", "operator<=", "re:a|b", "a\\,b", "opt_*"};

static struct counter_spec parse(const char *text, const char *name, struct arena *arena) {
  struct span list = span_of(text);
  struct span item;
  struct counter_spec spec;
  struct parse_error error;
  assert(span_next_item(&list, &item) && counter_spec_parse(&spec, item, arena, &error));
  assert(!span_next_item(&list, &item));
  assert(strcmp(spec.name.text, strchr(name, ',') ? "a,b" : name) == 0);
  return spec;
}

static void check_window(const char *name, struct arena *arena) {
  int skip = below(HITS) - 4;
  int count = below(HITS) - 4;
  char text[64];
  snprintf(text, sizeof text, "%s:%d:%d", name, skip, count);
  struct counter_spec spec = parse(text, name, arena);
  for (int hit = 0; hit < 3 * HITS; hit++)
    assert(counter_spec_executes(&spec, hit) ==
           (skip < 0 || (hit >= skip && (count < 0 || hit < skip + count))));
}

static void check_ranges(const char *name, struct arena *arena) {
  uint64_t members = below(20) ? random_bits() : 0;
  bool executes = below(2);
  struct hit_set set = {0};
  for (int hit = 0; hit < HITS; hit++)
    if (members >> hit & 1)
      hit_set_append(&set, hit, hit);
  char *text = hit_set_spec(&set, name, executes);
  struct counter_spec spec = parse(text, name, arena);
  for (int hit = 0; hit < 2 * HITS; hit++)
    assert(counter_spec_executes(&spec, hit) == ((hit < HITS && members >> hit & 1) == executes));
  free(text);
  hit_set_free(&set);
}

// The text has no zero byte at its end, so AddressSanitizer sees any overrun.
static void check_junk(struct arena *arena) {
  static const char alphabet[] = "ar e:=-,019\\[]*(";
  size_t length = (size_t)below(12) + 1;
  char *text = malloc(length);
  for (size_t i = 0; i < length; i++)
    text[i] = alphabet[below(sizeof alphabet - 1)];
  struct counter_spec spec;
  struct parse_error error;
  if (counter_spec_parse(&spec, (struct span){text, text + length}, arena, &error))
    assert(spec.name.text[0] && strpbrk(spec.text, "019"));
  else
    assert(error.message && error.at >= text && error.at <= text + length);
  free(text);
}

// Fails when all the hits of some cause are in the set, and its mask is not.
struct model {
  uint64_t causes[3];
  uint64_t masks[3];
};

static bool model_fails(const struct model *model, uint64_t set) {
  for (int i = 0; i < 3; i++)
    if ((set & model->causes[i]) == model->causes[i] && !(set & model->masks[i]))
      return true;
  return false;
}

static uint64_t bits_of(const struct hit_set *set) {
  uint64_t bits = 0;
  for (size_t i = 0; i < set->count; i++)
    for (int64_t hit = set->ranges[i].first; hit <= set->ranges[i].last; hit++)
      bits |= UINT64_C(1) << hit;
  return bits;
}

static bool set_fails(void *model, const struct hit_set *set) {
  return model_fails(model, bits_of(set));
}

static void check_search(void) {
  struct model model = {0};
  for (int i = 0; i < 3; i++) {
    for (int size = below(5); size >= 0; size--)
      model.causes[i] |= UINT64_C(1) << below(below(2) ? HITS : 8);
    model.masks[i] = i ? UINT64_C(1) << below(HITS) : 0;
  }
  struct search search = {.fails = set_fails, .context = &model};
  search_run(&search, HITS);
  struct hit_set answer = search_answer(&search);
  uint64_t bits = bits_of(&answer);
  assert(model_fails(&model, bits));
  for (int hit = 0; hit < HITS; hit++)
    assert(!(bits >> hit & 1) || !model_fails(&model, bits ^ UINT64_C(1) << hit));
  hit_set_free(&answer);
  free(search.hits);
}

int main(void) {
  for (int round = 0; round < ROUNDS; round++) {
    struct arena arena = {0};
    const char *name = names[below(sizeof names / sizeof *names)];
    check_window(name, &arena);
    check_ranges(name, &arena);
    check_junk(&arena);
    check_search();
    arena_free(&arena);
  }
  return 0;
}
