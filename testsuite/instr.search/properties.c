// Seeded checks of the counter parser and of the search, against simple models.
#include "search/search.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HITS = 48, ROUNDS = 10000, TRIES = 1000 };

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

static enum verdict run_model(void *model, const struct hit_set *set) {
  return model_fails(model, bits_of(set)) ? VERDICT_FAILS : VERDICT_PASSES;
}

static void check_search(void) {
  struct model model = {0};
  for (int i = 0; i < 3; i++) {
    for (int size = below(5); size >= 0; size--)
      model.causes[i] |= UINT64_C(1) << below(below(2) ? HITS : 8);
    model.masks[i] = i ? UINT64_C(1) << below(HITS) : 0;
  }
  struct search search = {.run = run_model, .context = &model, .thrifty = below(2)};
  assert(search_boundary(&search, HITS, VERDICT_PASSES) == SEARCH_FOUND);
  uint64_t boundary = UINT64_C(1) << search.last;
  assert(!model_fails(&model, boundary - 1) && model_fails(&model, 2 * boundary - 1));
  bool has_budget = below(4);
  bool is_minimal = search_minimise(&search, has_budget ? 1000 : below(20));
  uint64_t bits = bits_of(&search.failing);
  assert(model_fails(&model, bits) && bits & boundary);
  // Only a mask can make the boundary needless.
  assert(is_minimal || !has_budget || model_fails(&model, bits ^ boundary));
  for (int hit = 0; is_minimal && hit < HITS; hit++)
    assert(!(bits >> hit & 1) || !model_fails(&model, bits ^ UINT64_C(1) << hit));
  search_free(&search);
}

// One bad hit among many, in a program that is awkward in some way.
struct program {
  int64_t total, culprit;
  int percent;            // of runs that show the failure
  int background;         // percent of runs that fail whatever the hits
  struct hit_range vital; // a run is unresolved without these
  int scattered;          // percent of sets that are unresolved
  int runs;
};

static enum verdict run_program(void *context, const struct hit_set *set) {
  struct program *program = context;
  program->runs++;
  for (int64_t hit = program->vital.first; hit && hit <= program->vital.last; hit++)
    if (!hit_set_has(set, hit))
      return VERDICT_UNRESOLVED;
  uint64_t size = (uint64_t)hit_set_size(set);
  if ((int)((size * 0x9e3779b97f4a7c15 >> 40) % 100) < program->scattered && size)
    return VERDICT_UNRESOLVED;
  int percent = hit_set_has(set, program->culprit) ? program->percent : program->background;
  return below(100) < percent ? VERDICT_FAILS : VERDICT_PASSES;
}

struct score {
  int right, wrong, most_runs;
};

static struct score score(const char *name, struct program program) {
  struct score score = {0};
  int runs = 0;
  for (int i = 0; i < TRIES; i++) {
    program.culprit = i < 2 ? i * (program.total - 1) : below((int)program.total);
    program.runs = 2;
    struct search search = {.run = run_program, .context = &program};
    enum verdict empty = program.vital.first ? VERDICT_UNRESOLVED : VERDICT_PASSES;
    if (search_boundary(&search, program.total, empty) == SEARCH_FOUND) {
      bool is_minimal = search_minimise(&search, 200);
      bool is_right =
          search.last == program.culprit && (!is_minimal || hit_set_size(&search.failing) == 1);
      score.right += is_right;
      score.wrong += !is_right;
    }
    score.most_runs = program.runs > score.most_runs ? program.runs : score.most_runs;
    runs += program.runs;
    search_free(&search);
  }
  printf("%s: %d right and %d wrong of %d, in %d runs on average and %d at most\n", name,
         score.right, score.wrong, TRIES, runs / TRIES, score.most_runs);
  fflush(stdout);
  return score;
}

static void check_awkward_programs(void) {
  struct score steady = score("steady", (struct program){1000000, .percent = 100});
  assert(steady.right == TRIES && steady.most_runs <= 30);
  struct score flaky = score("70%", (struct program){5000, .percent = 70});
  assert(flaky.right >= TRIES * 0.99 && flaky.wrong <= TRIES * 0.002);
  flaky = score("70% of a million", (struct program){1000000, .percent = 70});
  assert(flaky.right >= TRIES * 0.99 && flaky.wrong <= TRIES * 0.005);
  flaky = score("30%", (struct program){5000, .percent = 30});
  assert(flaky.right >= TRIES * 0.95 && flaky.wrong <= TRIES * 0.005);
  struct score noisy = score("noise", (struct program){5000, .percent = 100, .background = 10});
  assert(noisy.wrong <= TRIES * 0.005);
  struct score some = score("scattered", (struct program){5000, .percent = 100, .scattered = 30});
  assert(some.right >= TRIES * 0.4 && !some.wrong);
  some = score("vital hits", (struct program){300, .percent = 100, .vital = {200, 203}});
  assert(some.right >= TRIES * 0.95 && !some.wrong);
  struct score none = score("all vital", (struct program){300, .percent = 100, .vital = {1, 299}});
  assert(!none.wrong && none.most_runs <= 14);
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
  check_awkward_programs();
  return 0;
}
