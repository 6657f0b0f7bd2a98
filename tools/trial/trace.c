#include "trace.h"

#include "base/cli.h"
#include "reports.h"
#include "shared/base/table.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A sanitizer can fill its log as fast as a program its output. */
enum { LARGEST_FILE = 16 << 20 };

static void add_stack_hits(struct traced_process *process, const struct trace_stack *stacks) {
  for (const struct trace_stack *slot = stacks; slot < stacks + TRACE_STACK_SLOTS; slot++)
    for (int i = 0; slot->limit > 0 && i < 2; i++) {
      process->stack_hits =
          make_room(process->stack_hits, process->stack_hit_count, sizeof(int64_t));
      process->stack_hits[process->stack_hit_count++] = i ? slot->limit - 1 : slot->first;
    }
}

static void add_process(struct trace *trace, const struct trace_process *file, size_t size) {
  if (size < sizeof *file || file->words_size > TRACE_WORDS_SIZE)
    return;
  const char *words = arena_copy(&trace->arena, file->words, file->words_size);
  struct traced_process process = {.pid = (pid_t)file->pid,
                                   .first_hit = file->first_hit,
                                   .hit_limit = file->hit_limit,
                                   .forked = file->lineage != 0,
                                   .flags = file->flags,
                                   .words = {words, words + file->words_size},
                                   .started = file->started,
                                   .family = file->family,
                                   .lineage = file->lineage};
  struct span rest = process.words;
  const char *first[2];
  if (!span_take_strings(&rest, first, 2))
    return;
  process.program = first[1];
  size_t count = 0;
  for (struct span counted = rest; span_take_strings(&counted, first, 1);)
    count++;
  process.command = arena_allocate(&trace->arena, (count + 1) * sizeof(char *));
  span_take_strings(&rest, (const char **)process.command, count);
  if (size >= sizeof *file + TRACE_STACK_SLOTS * sizeof *file->stacks)
    add_stack_hits(&process, file->stacks);
  trace->processes = make_room(trace->processes, trace->count, sizeof process);
  trace->processes[trace->count++] = process;
}

static void add_note(void *context, struct note note) {
  struct trace *trace = context;
  note.text = arena_string(&trace->arena, note.text);
  trace->notes = make_room(trace->notes, trace->note_count, sizeof note);
  trace->notes[trace->note_count++] = note;
}

static void add_note_file(struct trace *trace, struct trace_note *file, size_t size) {
  if (size < sizeof *file || file->depth > TRACE_MOST_FRAMES)
    return;
  file->text[sizeof file->text - 1] = '\0';
  add_note(trace, (struct note){file->kind, file->number, file->text,
                                stack_in_process(file->frames, file->depth, (char *)(file + 1)),
                                (pid_t)file->pid, file->time, NULL, 0});
}

struct text read_whole(char *path) {
  struct text text;
  FILE *out = text_open(&text);
  FILE *in = fopen(path, "re");
  char buffer[4096];
  for (size_t size;
       in && ftell(out) < LARGEST_FILE && (size = fread(buffer, 1, sizeof buffer, in));)
    fwrite(buffer, 1, size, out);
  if (in)
    fclose(in);
  free(path);
  text_close(&text);
  return text;
}

static void load_file(struct trace *trace, const char *folder, const char *name) {
  bool is_process = has_prefix(name, TRACE_PROCESS_FILE);
  bool is_report = has_prefix(name, REPORT_FILE ".");
  if (!is_process && !is_report && !has_prefix(name, TRACE_NOTE_FILE))
    return;
  struct text file = read_whole(format_text("%s/%s", folder, name));
  if (is_process)
    add_process(trace, (struct trace_process *)file.string, file.size);
  else if (is_report)
    read_reports(file.string, (pid_t)strtol(strrchr(name, '.') + 1, NULL, 10), add_note, trace);
  else
    add_note_file(trace, (struct trace_note *)file.string, file.size);
  free(file.string);
}

static int process_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(((const struct traced_process *)left)->started,
                         ((const struct traced_process *)right)->started);
}

static int note_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(((const struct note *)left)->time, ((const struct note *)right)->time);
}

static const struct traced_process *author_of(const struct trace *trace, const struct note *note) {
  static char *no_words[1];
  static const struct traced_process unknown = {.program = "", .command = no_words};
  for (size_t i = trace->count; i-- > 0;)
    if (trace->processes[i].pid == note->pid && trace->processes[i].started <= note->time)
      return &trace->processes[i];
  return &unknown;
}

void trace_load(struct trace *trace, const char *folder) {
  *trace = (struct trace){0};
  DIR *listing = opendir(folder);
  if (!listing)
    die("cannot read %s: %s", folder, strerror(errno));
  for (const struct dirent *entry; (entry = readdir(listing));)
    load_file(trace, folder, entry->d_name);
  closedir(listing);
  if (trace->count)
    qsort(trace->processes, trace->count, sizeof *trace->processes, process_order);
  if (trace->note_count)
    qsort(trace->notes, trace->note_count, sizeof *trace->notes, note_order);
  for (size_t i = 0; i < trace->note_count; i++)
    trace->notes[i].process = author_of(trace, &trace->notes[i]);
}

void trace_free(struct trace *trace) {
  for (size_t i = 0; i < trace->count; i++) {
    free(trace->processes[i].stack_hits);
    free(trace->processes[i].selector);
  }
  for (size_t i = 0; i < trace->note_count; i++)
    stack_free(&trace->notes[i].stack);
  free(trace->processes);
  free(trace->notes);
  arena_free(&trace->arena);
  *trace = (struct trace){0};
}

int64_t count_hits(const struct trace *trace) {
  int64_t hits = 0;
  for (size_t i = 0; i < trace->count; i++)
    hits += trace->processes[i].hit_limit - trace->processes[i].first_hit;
  return hits;
}

/* The words of `process` that differ in the process of `again` that is most like it. */
static uint64_t varying_words(const struct traced_process *process, const struct trace *again) {
  uint64_t best = ~trace_word_bit(1) & INT64_MAX;
  for (size_t i = 0; best && i < again->count; i++) {
    struct span ours = process->words;
    struct span theirs = again->processes[i].words;
    uint64_t mask = 0;
    const char *a;
    const char *b;
    for (size_t n = 0; span_length(theirs) && span_take_strings(&ours, &a, 1); n++)
      if (!span_take_strings(&theirs, &b, 1) || strcmp(a, b) != 0)
        mask |= trace_word_bit(n);
    if (!span_length(ours) && !span_length(theirs) &&
        __builtin_popcountll(mask) < __builtin_popcountll(best))
      best = mask;
  }
  return best;
}

static char *selector_of(const struct trace *run, const struct traced_process *process,
                         const struct trace *again) {
  uint64_t mask = varying_words(process, again);
  uint64_t hash = trace_words_hash(process->words, mask);
  size_t alike = 0;
  size_t earlier = 0;
  for (const struct traced_process *other = run->processes; other < run->processes + run->count;
       other++)
    if (other->flags & TRACE_NUMBERS_HITS && !other->forked &&
        trace_words_hash(other->words, mask) == hash) {
      alike++;
      earlier += other->family < process->family;
    }
  struct text text;
  FILE *out = text_open(&text);
  fprintf(out, "%" PRIu64, hash);
  if (mask)
    fprintf(out, "-%" PRIu64, mask);
  if (alike > 1)
    fprintf(out, ".%zu", earlier);
  fprintf(out, "/%" PRIu64, process->lineage);
  return text_close(&text);
}

void trace_choose_selectors(struct trace *run, const struct trace *again) {
  size_t with_hits = 0;
  for (size_t i = 0; i < run->count; i++)
    with_hits += has_hits(&run->processes[i]);
  for (size_t i = 0; with_hits > 1 && i < run->count; i++)
    if (has_hits(&run->processes[i]))
      run->processes[i].selector = selector_of(run, &run->processes[i], again);
}

const struct note *trace_find_hit(const struct trace *trace, int64_t hit) {
  for (size_t i = 0; i < trace->note_count; i++)
    if (trace->notes[i].kind == NOTE_HIT && trace->notes[i].number == hit)
      return &trace->notes[i];
  return NULL;
}
