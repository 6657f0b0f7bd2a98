/* What to try when threads race for the hits. A key is named only if, in runs that watched many
   hits, each of its values belonged to one thread. */
#include "bisection.h"
#include "shared/spec/signature.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_HITS_WATCHED = 4000, RUNS = 2, MOST_CALLERS_SHOWN = 6 };

/* A hit within its sequence, or all the hits that have one value of a key. */
struct owner {
  uint64_t pid;
  const char *value;
  int64_t hit;
  int64_t thread;
  const char *key_value; /* of a hit */
};

static int owner_order(const void *left, const void *right) {
  const struct owner *a = left;
  const struct owner *b = right;
  return a->pid != b->pid || a->hit != b->hit ? 1 : strcmp(a->value, b->value);
}

/* Adds it if it is new. */
static struct owner *find_owner(struct table *table, struct owner key, struct arena *arena) {
  uint64_t hash = hash_string(key.pid * MOST_HITS_WATCHED + (uint64_t)key.hit, key.value);
  struct owner *found = table_find(table, hash, &key, owner_order);
  return found ? found : table_add(table, arena, hash, &key, sizeof key);
}

struct rated_key {
  const struct fact *fact;
  size_t values;   /* zero if it will not do */
  uint64_t digest; /* of how often each came */
};

static struct rated_key rate_key(const struct bisection *bisection, const struct fact *fact) {
  const struct trace *trace = &bisection->latest.trial.trace;
  struct arena scratch = {0};
  struct table hits = {0};
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++)
    if (note->kind == NOTE_HIT)
      find_owner(
          &hits,
          (struct owner){(uint64_t)note->process->pid, note->value, note->number, note->extra, ""},
          &scratch);
  for (size_t i = 0; i < bisection->latest.run.details.count; i++) {
    const struct detail_row *row = bisection->latest.run.details.rows[i];
    if (!strcmp(row->name, fact->name) &&
        !strcmp(row->part, fact->is_context ? "context" : "argument"))
      find_owner(&hits, (struct owner){row->pid, row->value, (int64_t)row->hit, 0, ""}, &scratch)
          ->key_value = row->text;
  }
  struct table values = {0};
  struct rated_key key = {.fact = fact};
  bool has_threads = false;
  bool is_shared = false;
  for (size_t i = 0; i < hits.count; i++) {
    const struct owner *hit = hits.rows[i];
    has_threads |= hit->thread != ((struct owner *)hits.rows[0])->thread;
    is_shared |=
        find_owner(&values, (struct owner){hit->pid, hit->key_value, 0, hit->thread, ""}, &scratch)
            ->thread != hit->thread;
    key.digest += hash_string(0, hit->key_value);
  }
  key.values = has_threads && !is_shared ? values.count : 0;
  arena_free(&scratch);
  return key;
}

/* key= takes a named parameter of a function that is compiled with the plugin. */
static bool can_be_key(const struct call *call, const struct fact *fact) {
  if (fact->is_context)
    return true;
  const char *rest = call->signature + 1;
  struct parameter parameter;
  for (int number = 1; !*call->site.caller && signature_next(&rest, &parameter); number++) {
    char unnamed[sizeof "arg2147483647"];
    snprintf(unnamed, sizeof unnamed, "arg%d", number);
    if (span_is(parameter.name, fact->name))
      return strcmp(fact->name, unnamed) != 0 && !fact->is_address &&
             (parameter.kind == ABI_VALUE_SIGNED || parameter.kind == ABI_VALUE_UNSIGNED ||
              parameter.kind == ABI_VALUE_STRING);
  }
  return false;
}

/* A context needs no new build. The key with the most values is likelier a job's than a thread's.
 */
static bool is_better(const struct rated_key *key, const struct rated_key *best) {
  return key->values &&
         (!best || (key->fact->is_context != best->fact->is_context ? key->fact->is_context
                                                                    : key->values > best->values));
}

static const struct fact *find_key(struct bisection *bisection, const struct call *example) {
  int64_t first = bisection->search.last - MOST_HITS_WATCHED / 2;
  bool watches_all = bisection->space.decisions <= MOST_HITS_WATCHED;
  first = watches_all || first < 0 ? 0 : first;
  struct hit_set watched = {&(struct hit_range){first, first + MOST_HITS_WATCHED - 1}, 1};
  char *spec = end_spec(&bisection->space, true);
  char *watch = decisions_watch(&bisection->space, &watched);
  struct rated_key *keys = allocate(example->fact_count, sizeof *keys);
  for (int run = 0; run < RUNS && example->fact_count; run++) {
    run_aside(bisection, bisection->experiment.settings, spec, watch);
    for (size_t i = 0; i < example->fact_count; i++) {
      struct rated_key key = rate_key(bisection, &example->facts[i]);
      bool differs = run && (!keys[i].values || (watches_all && keys[i].digest != key.digest));
      key.values = differs || !can_be_key(example, key.fact) ? 0 : key.values;
      keys[i] = key;
    }
  }
  const struct rated_key *best = NULL;
  for (size_t i = 0; i < example->fact_count; i++)
    best = is_better(&keys[i], best) ? &keys[i] : best;
  const struct fact *fact = best ? best->fact : NULL;
  free(keys);
  free(watch);
  free(spec);
  return fact;
}

void advise_on_races(struct bisection *bisection, const struct call *example) {
  const char *advice = "number the hits within something that one thread does at a time";
  const struct fact *key = find_key(bisection, example);
  if (!key) {
    char *callers = describe_stack(example->stack, MOST_CALLERS_SHOWN);
    complain("%s. No argument or context of this call will do, so look for a variable that names a "
             "thread's job%s%s. Then build with 'key=*:VARIABLE', and give --by=VARIABLE",
             advice, *callers ? ", in " : "", callers);
    free(callers);
    return;
  }
  struct arena *arena = &bisection->arena;
  /* The search that is printed last must have it too. */
  if (!bisection->space.key)
    words_add(&bisection->options, ARENA_JOIN(arena, "--by=", key->name));
  char *quoted[] = {
      command_text(WORDS(ARENA_JOIN(arena, "key=", bisection->space.counter, ":", key->name))),
      command_text(WORDS(ARENA_JOIN(arena, "--by=", key->name)))};
  if (key->is_context)
    complain("%s. Each value of %s stayed in one thread, so try %s", advice, key->name, quoted[1]);
  else
    complain("%s. Each value of %s stayed in one thread, so build with %s, and give %s", advice,
             key->name, quoted[0], quoted[1]);
  free(quoted[0]);
  free(quoted[1]);
}
