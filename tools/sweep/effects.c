/* Compares a run of the whole command, in which some parts ended in another way, with the clean
   run. Those parts had an effect if a later one is new, had its input made in another way, or ends
   in another way. It is no effect if the command only leaves some out. */
#include "sweep.h"

#include "base/keyed.h"

#include <stdlib.h>

/* The parts that are started in one way. */
struct start {
  uint64_t key;
  struct part **parts;
  size_t count, seen;
};

/* When a file was written, by how many processes had started. */
struct writes {
  uint64_t key;
  size_t *times;
  size_t count;
};

struct comparison {
  struct table again; /* the words and variables of the other clean run */
  struct table words; /* those of the parts that are among them */
  struct table varying_variables;
  struct table starts;
  struct table usual_writes;
  struct arena arena;
};

static uint64_t hash_of_name(const char *variable) {
  return hash_bytes(0, variable, strcspn(variable, "="));
}

static struct words variables_of(const struct traced_process *process) {
  return process->origin ? process->origin->variables : (struct words){0};
}

static const char *input_of(const struct traced_process *process) {
  return process->origin && process->origin->input ? process->origin->input : "";
}

/* Temporary names and seeds differ between two clean runs too, so they are no sign of anything. */
static void learn_what_varies(struct comparison *comparison, const struct sweep *sweep) {
  const struct trace *again = &sweep->again->trace;
  struct arena *arena = &comparison->arena;
  const char *word;
  for (size_t i = 0; i < again->count; i++) {
    const struct traced_process *process = again->processes[i];
    for (struct span words = process->words; span_take_strings(&words, &word, 1);)
      keyed_add(&comparison->again, hash_string(0, word), arena);
    keyed_add(&comparison->again, hash_string(0, input_of(process)), arena);
    for (size_t j = 0; j < variables_of(process).count; j++)
      keyed_add(&comparison->again, hash_string(0, variables_of(process).items[j]), arena);
  }
  for (size_t i = 0; i < sweep->parts.count; i++) {
    const struct traced_process *first = sweep->parts.items[i]->first;
    for (struct span words = first->words; span_take_strings(&words, &word, 1);)
      if (keyed_find(&comparison->again, hash_string(0, word)))
        keyed_add(&comparison->words, hash_string(0, word), arena);
    for (size_t j = 0; j < variables_of(first).count; j++)
      if (!keyed_find(&comparison->again, hash_string(0, variables_of(first).items[j])))
        keyed_add(&comparison->varying_variables, hash_of_name(variables_of(first).items[j]),
                  arena);
  }
}

static uint64_t key_of_start(const struct comparison *comparison,
                             const struct traced_process *process) {
  uint64_t hash = 0;
  const char *word;
  for (struct span words = process->words; span_take_strings(&words, &word, 1);)
    hash =
        hash_string(hash + 1, keyed_find(&comparison->words, hash_string(0, word)) ? word : "\1");
  struct words variables = variables_of(process);
  for (size_t i = 0; i < variables.count; i++)
    if (!has_prefix(variables.items[i], "INSTR_") &&
        !keyed_find(&comparison->varying_variables, hash_of_name(variables.items[i])))
      hash += hash_string(0, variables.items[i]);
  return hash;
}

static struct table list_writes(const struct trace *trace, struct arena *arena) {
  struct table files = {0};
  for (const struct file_use *use = trace->uses; use < trace->uses + trace->use_count; use++) {
    if (!(use->flags & USE_WRITES) || use->flags & USE_INHERITS)
      continue;
    struct writes *writes =
        keyed_row(&files, hash_string(0, plain_path(use)), sizeof *writes, arena);
    writes->times = make_room(writes->times, writes->count, sizeof *writes->times);
    writes->times[writes->count++] = use->processes_before;
  }
  return files;
}

static size_t writes_before(const struct table *files, const struct used_file *file,
                            const struct traced_process *process) {
  const struct writes *writes = keyed_find(files, file->key);
  size_t count = 0;
  while (writes && count < writes->count && writes->times[count] <= process->index)
    count++;
  return count;
}

static struct comparison *comparison_of(struct sweep *sweep) {
  struct parts *parts = &sweep->parts;
  if (parts->comparison)
    return parts->comparison;
  struct comparison *comparison = parts->comparison = allocate(1, sizeof *comparison);
  learn_what_varies(comparison, sweep);
  for (size_t i = 0; i < parts->count; i++) {
    struct start *start =
        keyed_row(&comparison->starts, key_of_start(comparison, parts->items[i]->first),
                  sizeof *start, &comparison->arena);
    start->parts = make_room(start->parts, start->count, sizeof(struct part *));
    start->parts[start->count++] = parts->items[i];
  }
  comparison->usual_writes = list_writes(&sweep->clean->trace, &comparison->arena);
  return comparison;
}

uint64_t varying_words(struct sweep *sweep, const struct traced_process *process) {
  uint64_t mask = 0;
  const char *word;
  size_t position = 0;
  for (struct span words = process->words; span_take_strings(&words, &word, 1); position++)
    mask |= keyed_find(&comparison_of(sweep)->again, hash_string(0, word)) ? 0 : word_bit(position);
  return mask;
}

static bool has_usual_inputs(struct sweep *sweep, const struct part *part,
                             const struct traced_process *now, const struct table *writes) {
  const char *input = input_of(part->first);
  if (*input == '/' && !strstr(input, " (deleted)") &&
      keyed_find(&comparison_of(sweep)->again, hash_string(0, input)) &&
      strcmp(input, input_of(now)) != 0)
    return false;
  for (size_t i = 0; i < part->files.count; i++) {
    const struct used_file *file = part->files.rows[i];
    if (depends_on(file) && !(file->uses & USE_WRITES) &&
        keyed_find(&sweep->parts.files, file->key) &&
        writes_before(writes, file, now) !=
            writes_before(&comparison_of(sweep)->usual_writes, file, part->first))
      return false;
  }
  return true;
}

/* For each process of the run. */
struct script {
  bool has_upset_part;
  size_t latest_effect; /* the index of the last part that shows one */
};

/* It is put down to the parts of the nearest script that has had any. */
static void note_effect(struct script *scripts, const struct traced_process *process) {
  const struct traced_process *up = process->parent;
  while (up && !scripts[up->index].has_upset_part)
    up = up->parent;
  if (up)
    scripts[up->index].latest_effect = process->index;
}

void find_effects(struct sweep *sweep, const struct trace *trace, bool blames_all) {
  struct comparison *comparison = comparison_of(sweep);
  for (size_t i = 0; i < comparison->starts.count; i++)
    ((struct start *)comparison->starts.rows[i])->seen = 0;
  for (size_t i = 0; i < sweep->parts.count; i++)
    sweep->parts.items[i]->latest_start = NULL;
  struct arena scratch = {0};
  struct table writes = list_writes(trace, &scratch);
  struct script *scripts = allocate(trace->count, sizeof *scripts);
  for (size_t i = 0; i < trace->count; i++) {
    const struct traced_process *process = trace->processes[i];
    if (!starts_part(sweep, process))
      continue;
    struct start *start = keyed_find(&comparison->starts, key_of_start(comparison, process));
    struct part *part = start && start->seen < start->count ? start->parts[start->seen++] : NULL;
    if (!part || !has_usual_inputs(sweep, part, process, &writes) ||
        (!part->is_upset && !ends_alike(part->first, process)))
      note_effect(scripts, process);
    if (part)
      part->latest_start = process;
    for (const struct traced_process *up = process; part && part->is_upset && (up = up->parent);)
      scripts[up->index].has_upset_part = true;
  }
  for (size_t i = 0; i < sweep->parts.count; i++) {
    struct part *part = sweep->parts.items[i];
    const struct traced_process *now = part->is_upset ? part->latest_start : NULL;
    for (const struct traced_process *up = now; up && (up = up->parent);)
      if (blames_all || scripts[up->index].latest_effect > now->index)
        keep_in_command(part, "when it ends in another way, so does the rest of the command");
  }
  for (size_t i = 0; i < writes.count; i++)
    free(((struct writes *)writes.rows[i])->times);
  free(scripts);
  arena_free(&scratch);
}
