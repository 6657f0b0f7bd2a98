/* Runs a part by itself, and checks that it does what it did in the whole command. */
#include "sweep.h"

#include "base/files.h"
#include "base/keyed.h"

#include <stdlib.h>
#include <sys/stat.h>

/* If a part that varies makes this many more or fewer calls alone, it has done something else. */
static const double most_variation = 0.01;
/* A part that takes this much longer alone than the whole command did has gone astray. */
static const double least_patience = 2;
static const double patience_factor = 3;
/* Only a daemon outlives its part for this long, in seconds. */
static const double daemon_wait = 0.1;
/* A time above the first may be a hiccup of the machine's, and one below the second is cheap to
 * take again. */
static const double doubtful_times[] = {0.02, 0.25};

enum { LARGEST_HASHED = 1 << 20 };

/* Processes */

/* What one process did. */
struct deeds {
  uint64_t birth;
  const struct traced_process *process;
  uint64_t calls, numbers; /* hashes of how many hits each stack had, and of which */
};

static struct deeds *deeds_of(struct table *all, const struct traced_process *process,
                              struct arena *arena) {
  return keyed_row(all, process->birth, sizeof(struct deeds), arena);
}

static struct table sum_up(const struct trace *trace, struct arena *arena) {
  struct table all = {0};
  for (size_t i = 0; i < trace->count; i++)
    deeds_of(&all, trace->processes[i], arena)->process = trace->processes[i];
  for (const struct stack_tally *each = trace->tallies; each < trace->tallies + trace->tally_count;
       each++) {
    if (each->thread)
      continue;
    struct deeds *deeds = deeds_of(&all, each->process, arena);
    int64_t ends[] = {each->first_hit, each->last_hit};
    deeds->calls += hash_bytes(each->stack->identity, &each->count, sizeof each->count);
    deeds->numbers += hash_bytes(each->stack->identity, ends, sizeof ends);
  }
  return all;
}

static bool is_within_variation(const struct sweep *sweep, const struct traced_process *usual,
                                const struct traced_process *now) {
  struct program_total clean = total_of_program(sweep->clean, usual);
  bool varies = false;
  for (size_t i = 0; i < sweep->unlike_count; i++)
    varies |= total_of_program(sweep->unlike[i], usual).order != clean.order;
  return varies &&
         (double)llabs(own_hits(usual) - own_hits(now)) <= most_variation * (double)own_hits(usual);
}

bool ends_alike(const struct traced_process *a, const struct traced_process *b) {
  return a->end == b->end && a->signal == b->signal && exit_status_of(a) == exit_status_of(b);
}

static const char *compare_processes(struct sweep *sweep, const struct part *part,
                                     struct clean_run *run) {
  static struct table in_command;
  if (!in_command.count)
    in_command = sum_up(&sweep->clean->trace, &sweep->arena);
  struct table alone = sum_up(&run->trace, &run->trace.arena);
  if (run->trace.count != part->process_count || alone.count != run->trace.count)
    return "alone, it starts other processes";
  trace_choose_selectors(&run->trace, &sweep->clean->trace);
  for (size_t i = 0; i < alone.count; i++) {
    const struct deeds *now = alone.rows[i];
    const struct deeds *usual = keyed_find(&in_command, now->birth);
    struct part_member *member = usual ? &sweep->parts.members[usual->process->index] : NULL;
    if (!usual || member->part != part || now->process->order_of_twins != STARTS_IN_TURN)
      return "alone, it starts other processes, or in no fixed order";
    if (!ends_alike(usual->process, now->process))
      return "alone, it ends in another way";
    if (now->calls != usual->calls && !is_within_variation(sweep, usual->process, now->process))
      return "alone, it makes other calls";
    member->selector =
        now->process->selector ? arena_string(&sweep->arena, now->process->selector) : NULL;
    member->is_numbered_alike = now->numbers == usual->numbers;
  }
  return NULL;
}

/* Files */

static int64_t size_now(const char *path) {
  struct stat status = {0};
  return lstat(path, &status) != 0 ? NO_FILE : S_ISREG(status.st_mode) ? status.st_size : 0;
}

static bool is_rewritten(const struct used_file *file) {
  return file->uses & USE_WRITES && !(file->uses & USE_APPENDS);
}

/* A temporary name keeps its length if it is made of random letters, and its letters if it is made
   with a process number. */
static uint64_t shape_of(const char *path, size_t length, bool by_length) {
  uint64_t hash = by_length;
  size_t name = length;
  while (name && path[name - 1] != '/')
    name--;
  for (size_t i = 0; i < (by_length ? name : length); i++)
    hash = i >= name && is_digit(path[i]) ? hash : hash_bytes(hash, &path[i], 1);
  return by_length ? hash_bytes(hash, &length, sizeof length) : hash;
}

/* Or is in a folder that has one. */
static bool has_temporary_name(const struct part *part, const char *path) {
  for (size_t length = 1; length <= strlen(path); length++)
    if ((!path[length] || path[length] == '/') &&
        (keyed_find(&part->temporary_names, shape_of(path, length, true)) ||
         keyed_find(&part->temporary_names, shape_of(path, length, false))))
      return true;
  return false;
}

static bool finds_it_changed(const struct used_file *usual, const struct used_file *now) {
  return depends_on(now) && !(usual->first_use & (USE_RUNS | USE_INHERITS)) &&
         usual->size != now->size;
}

static const char *compare_files(struct sweep *sweep, struct part *part,
                                 const struct trace *trace) {
  struct table alone = footprint_of(trace, &sweep->arena);
  part->files_alone = (struct table){0};
  for (size_t i = 0; i < alone.count; i++) {
    struct used_file *now = alone.rows[i];
    const struct used_file *usual = keyed_find(&part->files, now->key);
    if (usual && finds_it_changed(usual, now))
      return ARENA_JOIN(&sweep->arena, "alone, it does not find ", describe_file(now->path),
                        " as it was");
    now->size_left = size_now(now->path);
    if (usual)
      *(struct used_file *)keyed_row(&part->files_alone, now->key, sizeof *now, &sweep->arena) =
          *now;
    else if (now->uses & USE_WRITES && !has_temporary_name(part, now->path))
      for (int by_length = 0; by_length < 2; by_length++)
        keyed_add(&part->temporary_names, shape_of(now->path, strlen(now->path), by_length),
                  &sweep->arena);
  }
  return NULL;
}

bool kept_to_itself(const struct sweep *sweep, const struct part *part, const struct trial *trial) {
  const struct trace *trace = &trial->trace;
  /* A descriptor that it lacks alone may be why it has failed. */
  bool has_kept =
      trace->count > 0 && !(part->has_extra_descriptors && has_failed_alone(part, trial));
  for (size_t i = 0; i < trace->count; i++)
    has_kept &= !(trace->processes[i]->flags & (PROCESS_SIGNALS_OTHERS | PROCESS_LOST_USES));
  struct arena scratch = {0};
  struct table files = footprint_of(trace, &scratch);
  for (size_t i = 0; has_kept && i < files.count; i++) {
    const struct used_file *now = files.rows[i];
    const struct used_file *usual = keyed_find(&part->files_alone, now->key);
    bool writes = now->uses & USE_WRITES;
    if (usual)
      has_kept = !finds_it_changed(usual, now) &&
                 (!writes || (usual->uses & USE_WRITES &&
                              (usual->size_left != NO_FILE || size_now(now->path) == NO_FILE)));
    else
      has_kept = !keyed_find(&sweep->parts.changed_files, now->key) &&
                 (!writes || has_temporary_name(part, now->path));
  }
  arena_free(&scratch);
  return has_kept;
}

/* Prepared inputs */

static uint64_t stamp_of(const char *path) {
  struct stat status = {0};
  stat(path, &status);
  int64_t parts[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec};
  return hash_bytes(0, parts, sizeof parts);
}

static uint64_t hash_of_contents(const char *path) {
  struct stat status = {0};
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return status.st_mode;
  struct span bytes = read_file(path);
  uint64_t hash = hash_bytes(status.st_mode, bytes.begin, span_length(bytes));
  free((char *)bytes.begin);
  return hash;
}

uint64_t hash_of_results(const struct part *part) {
  uint64_t hash = 0;
  for (size_t i = 0; i < part->files_alone.count; i++) {
    const struct used_file *file = part->files_alone.rows[i];
    int64_t size = is_rewritten(file) ? size_now(file->path) : 0;
    bool is_read = size > 0 && size < LARGEST_HASHED &&
                   footprint_find(&part->files, file->path)->is_read_by_others;
    hash = hash_bytes(hash + (is_read ? hash_of_contents(file->path) : 0), &size, sizeof size);
  }
  return hash;
}

bool has_its_inputs(struct part *part) {
  for (struct prepared_input *input = part->inputs; input < part->inputs + part->input_count;
       input++) {
    uint64_t stamp = stamp_of(input->path);
    if (stamp == input->stamp)
      continue;
    uint64_t contents = hash_of_contents(input->path);
    if (input->stamp && contents != input->contents)
      return false;
    *input = (struct prepared_input){input->path, stamp, contents};
  }
  return true;
}

/* The run */

void set_to_run_alone(struct trial_settings *settings, const struct part *part) {
  settings->command = part->command;
  settings->origin = &part->origin;
  settings->survey.guards_files = true;
  const struct listed_words *paths = part->written_paths;
  settings->list = (struct span){(const char *)paths,
                                 (const char *)(paths ? paths + part->written_count : NULL)};
}

static const char *run_alone(struct sweep *sweep, struct part *part) {
  struct arena scratch = {0};
  struct trial_settings settings = settings_for(sweep, NULL, &scratch);
  struct origin origin = part->origin;
  origin.input = part->has_unknown_input ? BAIT_INPUT : origin.input;
  set_to_run_alone(&settings, part);
  settings.origin = &origin;
  settings.has_spare_variable = sweep->clean->has_spare_variable;
  settings.timeout = least_patience + patience_factor * sweep->clean->seconds;
  settings.linger = daemon_wait;
  struct clean_run *run = run_survey(sweep, &settings);
  arena_free(&scratch);
  const struct trial *trial = sweep->trials;
  const char *reason = run->killed || run->trace.losses
                           ? "alone, it does not end, or leaves a process running"
                       : part->has_unknown_input && !trial->left_input_unread
                           ? "it reads input that only the command can give"
                           : compare_processes(sweep, part, run);
  reason = reason ? reason : compare_files(sweep, part, &run->trace);
  add_clean_faults(&part->faults, &trial->trace);
  part->outcome = run->outcome;
  part->output = hash_of_output(part, trial) + hash_of_results(part);
  part->seconds = part->seconds > 0 && part->seconds < run->seconds ? part->seconds : run->seconds;
  free_clean_run(run);
  return reason;
}

/* What one run writes may change the next, where the command would have removed it in between. */
void try_alone(struct sweep *sweep, struct part *part) {
  has_its_inputs(part);
  keep_in_command(part, run_alone(sweep, part));
  bool needs_another = part->seconds > doubtful_times[0] && part->seconds < doubtful_times[1];
  for (size_t i = 0; i < part->files_alone.count; i++) {
    const struct used_file *file = part->files_alone.rows[i];
    needs_another |= is_rewritten(file) && file->size_left != NO_FILE;
  }
  if (needs_another && !part->why_not_alone)
    keep_in_command(part, run_alone(sweep, part));
  part->origin.input = part->has_unknown_input ? "/dev/null" : part->origin.input;
}
