#include "hit_space.h"

#include "base/cli.h"
#include "shared/base/assertion.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The runtime's name for a counter has lost the backslash of each `\,`. */
bool hit_space_has_row(const struct hit_space *space, const struct sequence_row *row) {
  const char *typed = space->counter;
  for (const char *name = row->counter; *name; name++, typed++) {
    typed += typed[0] == '\\' && typed[1] == ',' && *name == ',';
    if (*typed != *name)
      return false;
  }
  return !*typed;
}

static void add_sequence(struct hit_space *space, struct sequence sequence) {
  sequence.value = arena_string(&space->arena, sequence.value);
  space->sequences = make_room(space->sequences, space->count, sizeof sequence);
  space->sequences[space->count++] = sequence;
}

static int sequence_order(const void *left, const void *right) {
  return key_value_order(((const struct sequence *)left)->value,
                         ((const struct sequence *)right)->value);
}

static int pid_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(((const struct sequence_row *)left)->pid,
                         ((const struct sequence_row *)right)->pid);
}

/* `rows` are in order of pid. */
static void add_process(struct hit_space *space, const struct traced_process *process,
                        struct sequence_row *const *rows, size_t count) {
  const char *selector = process->selector ? arena_string(&space->arena, process->selector) : NULL;
  size_t first = space->count;
  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (rows[middle]->pid < (uint64_t)process->pid)
      low = middle + 1;
    else
      high = middle;
  }
  for (; low < count && rows[low]->pid == (uint64_t)process->pid; low++) {
    const struct sequence_row *row = rows[low];
    if (hit_space_has_row(space, row))
      add_sequence(space,
                   (struct sequence){
                       selector, row->value, (int64_t)row->first_hit, (int64_t)row->hits,
                       .has_twins = selector && (process->lineage || strpbrk(selector, "+."))});
  }
  if (space->count > first)
    qsort(space->sequences + first, space->count - first, sizeof *space->sequences, sequence_order);
}

static int64_t decisions_in(const struct hit_space *space, const struct sequence *sequence) {
  return sequence->hits + (space->count > 1);
}

void hit_space_fill(struct hit_space *space, const struct snapshot *run,
                    const struct trace *trace) {
  space->count = 0;
  space->decisions = 0;
  void **rows = allocate(run->sequences.count, sizeof *rows);
  for (size_t i = 0; i < run->sequences.count; i++)
    rows[i] = run->sequences.rows[i];
  sort_rows(rows, run->sequences.count, pid_order);
  for (size_t i = 0; i < trace->count; i++)
    if (has_hits(trace->processes[i]))
      add_process(space, trace->processes[i], (struct sequence_row **)rows, run->sequences.count);
  free(rows);
  for (size_t i = 0; i < space->count; i++) {
    space->sequences[i].first_decision = space->decisions;
    space->decisions += decisions_in(space, &space->sequences[i]);
  }
}

struct hit hit_of(const struct hit_space *space, int64_t decision) {
  ASSERT(space->count > 0 && decision >= 0);
  const struct sequence *low = space->sequences;
  for (const struct sequence *high = low + space->count; high - low > 1;) {
    const struct sequence *middle = low + (high - low) / 2;
    *(middle->first_decision <= decision ? &low : &high) = middle;
  }
  return (struct hit){low, low->first_hit + decision - low->first_decision};
}

struct hit_set within_process(const struct hit_space *space, const struct hit_set *decisions,
                              const char *process) {
  struct hit_set part = {0};
  for (size_t i = 0; i < decisions->count; i++)
    for (int64_t each = decisions->ranges[i].first; each <= decisions->ranges[i].last; each++)
      if (hit_of(space, each).sequence->process == process)
        hit_set_append(&part, each, each);
  return part;
}

/* Two dots would make a range. */
static void write_escaped(FILE *out, const char *text, const char *special) {
  for (const char *at = text; *at; at++) {
    unsigned char c = (unsigned char)*at;
    bool is_risky_dot = c == '.' && (at == text || at[1] == '.' || !at[1]);
    bool plain = c >= ' ' && c <= '~' && !strchr("%{}\\", c) && !strchr(special, c);
    fprintf(out, plain && !is_risky_dot ? "%c" : "%%%02X", c);
  }
}

/* The counter's name, narrowed to the sequences from `first` to `last`. NULL is for all. */
static char *narrowed_name(const struct hit_space *space, const struct sequence *first,
                           const struct sequence *last) {
  struct text text;
  FILE *out = text_open(&text);
  const char *process = first ? first->process : NULL;
  fprintf(out, "%s%s", space->counter, process || space->key ? "{" : "");
  if (process)
    fprintf(out, "process:%s%s", process, space->key ? "," : "");
  if (space->key) {
    write_escaped(out, space->key, "=:");
    fputs("=", out);
    write_escaped(out, first ? first->value : "", "");
    fputs(first && first == last ? "" : "..", out);
    write_escaped(out, first == last ? "" : last->value, "");
  }
  fputs(process || space->key ? "}" : "", out);
  return text_close(&text);
}

static void write_item(FILE *out, const struct hit_space *space, const struct sequence *first,
                       const struct sequence *last, const struct hit_set *hits, bool executes) {
  char *name = narrowed_name(space, first, last);
  char *item = hit_set_spec(hits, name, executes);
  fprintf(out, "%s%s", ftell(out) ? "," : "", item);
  free(item);
  free(name);
}

char *end_spec(const struct hit_space *space, bool all_execute) {
  struct text text;
  write_item(text_open(&text), space, NULL, NULL, &(struct hit_set){0}, !all_execute);
  return text_close(&text);
}

/* With `stretches`, the first and the last decision also stand for all hits beyond them. */
static struct hit_set hits_within(const struct hit_space *space, const struct sequence *sequence,
                                  const struct hit_set *decisions, bool stretches) {
  struct hit_set hits = {0};
  int64_t count = decisions_in(space, sequence);
  for (size_t i = 0; i < decisions->count; i++) {
    int64_t first = decisions->ranges[i].first - sequence->first_decision;
    int64_t last = decisions->ranges[i].last - sequence->first_decision;
    first = first < 0 ? 0 : first;
    last = last < count ? last : count - 1;
    if (first <= last)
      hit_set_append(&hits, stretches && !first ? 0 : sequence->first_hit + first,
                     stretches && last == sequence->hits ? HIT_UNLIMITED
                                                         : sequence->first_hit + last);
  }
  return hits;
}

static bool is_all_on(const struct hit_space *space, const struct sequence *sequence,
                      const struct hit_set *on) {
  int64_t first = sequence->first_decision;
  for (size_t i = 0; i < on->count; i++)
    if (on->ranges[i].first <= first &&
        first + decisions_in(space, sequence) <= on->ranges[i].last + 1)
      return true;
  return false;
}

char *decisions_spec(const struct hit_space *space, const struct hit_set *on) {
  struct text text;
  FILE *out = text_open(&text);
  const struct sequence *end = space->sequences + space->count;
  bool is_plain = space->count == 1 && !space->key && !space->sequences->process;
  if (!is_plain || !on->count)
    write_item(out, space, NULL, NULL, &(struct hit_set){0}, space->on_executes);
  for (const struct sequence *first = space->sequences, *last; first < end; first = last + 1) {
    for (last = first; last + 1 < end && last[1].process == first->process &&
                       is_all_on(space, last, on) && is_all_on(space, last + 1, on);)
      last++;
    struct hit_set hits = hits_within(space, first, on, true);
    if (hits.count)
      write_item(out, space, first, last, &hits, space->on_executes);
    hit_set_free(&hits);
  }
  return text_close(&text);
}

char *decisions_watch(const struct hit_space *space, const struct hit_set *decisions) {
  struct text text;
  FILE *out = text_open(&text);
  for (const struct sequence *each = space->sequences; each < space->sequences + space->count;
       each++) {
    struct hit_set hits = hits_within(space, each, decisions, false);
    if (hits.count)
      write_item(out, space, each, each, &hits, true);
    hit_set_free(&hits);
  }
  return text_close(&text);
}

char *decision_break(const struct hit_space *space, int64_t decision) {
  struct hit hit = hit_of(space, decision);
  char *name = narrowed_name(space, hit.sequence, hit.sequence);
  char *item = format_text("%s:%" PRId64, name, hit.number);
  free(name);
  return item;
}

char *describe_hit(const struct hit_space *space, int64_t decision) {
  struct hit hit = hit_of(space, decision);
  if (!space->key)
    return format_text("hit %" PRId64, hit.number);
  return *hit.sequence->value
             ? format_text("hit %" PRId64 " of %s=%s", hit.number, space->key, hit.sequence->value)
             : format_text("hit %" PRId64 " of those with no %s", hit.number, space->key);
}
