/* Divides the clean run into parts, and finds how each was started. */
#include "sweep.h"

#include "base/files.h"
#include "base/keyed.h"
#include "base/progress.h"

#include <stdlib.h>
#include <sys/stat.h>

bool is_build_tool(const struct traced_process *process) {
  const char *script = process->command.count > 1 ? basename(process->command.items[1]) : "";
  return is_among(basename(process->program), "make gmake ninja ctest cmake ") ||
         (*script && is_among(script, "meson test-driver "));
}

/* One of these may be installed outside the system's folders, and is then no test for all that. */
static bool looks_like_driver(const struct traced_process *process) {
  const char *name = basename(process->program);
  return has_prefix(name, "python") || has_prefix(name, "perl") || has_prefix(name, "tclsh") ||
         is_among(name, "sh dash bash ruby node ") || is_build_tool(process);
}

static bool is_users(const struct sweep *sweep, const struct traced_process *process) {
  return !process->lineage &&
         (!looks_like_driver(process) ||
          keyed_find(&sweep->parts.tested_drivers, hash_string(0, process->program))) &&
         (process->flags & PROCESS_UNDER_TEST || !is_system_path(process->program));
}

bool starts_part(const struct sweep *sweep, const struct traced_process *process) {
  bool starts = is_users(sweep, process);
  while (starts && (process = process->parent))
    starts = !is_users(sweep, process);
  return starts;
}

static void divide(struct sweep *sweep) {
  const struct trace *trace = &sweep->clean->trace;
  struct parts *parts = &sweep->parts;
  parts->members = allocate(trace->count, sizeof *parts->members);
  for (size_t i = 0; i < trace->count; i++)
    if (looks_like_driver(trace->processes[i]) && own_hits(trace->processes[i]))
      keyed_add(&parts->tested_drivers, hash_string(0, trace->processes[i]->program),
                &sweep->arena);
  for (size_t i = 0; i < trace->count; i++) {
    const struct traced_process *process = trace->processes[i];
    struct part *part = process->parent ? parts->members[process->parent->index].part : NULL;
    if (!part && is_users(sweep, process)) {
      part = arena_allocate(&sweep->arena, sizeof *part);
      part->first = process;
      part->faults.whole = &sweep->clean_faults;
      parts->items = make_room(parts->items, parts->count, sizeof part);
      parts->items[parts->count++] = part;
    }
    parts->members[i].part = part;
    if (!part)
      continue;
    part->process_count++;
    part->hits += own_hits(process);
    footprint_add(&part->files,
                  &(struct file_use){process, process->program, USE_READS | USE_RUNS, .size = 0},
                  &sweep->arena);
    if (process->flags & PROCESS_SIGNALS_OTHERS)
      keep_in_command(part, "it sends a signal to a process that it did not start");
    if (process->end == END_KILLED_BY_US ||
        (process == part->first && process->end != END_EXIT && process->end != END_EXEC &&
         !is_crash_signal(process->signal)))
      keep_in_command(part, "it does not end by itself");
  }
}

static void gather_files(struct sweep *sweep) {
  const struct trace *trace = &sweep->clean->trace;
  struct parts *parts = &sweep->parts;
  struct arena scratch = {0};
  struct table again = footprint_of(&sweep->again->trace, &scratch);
  for (const struct file_use *use = trace->uses; use < trace->uses + trace->use_count; use++) {
    struct part *part = parts->members[use->process->index].part;
    if (part && (!(use->flags & USE_INHERITS) || use->process == part->first))
      footprint_add(&part->files, use, &sweep->arena);
    if (use->flags & USE_INHERITS)
      continue;
    if (part && use->flags & USE_WRITES) {
      part->written_paths =
          make_room(part->written_paths, part->written_count, sizeof *part->written_paths);
      struct span path = {use->path, use->path + strlen(use->path) + 1};
      part->written_paths[part->written_count++] =
          (struct listed_words){.hash = hash_of_words(path, 0)};
    }
    if (footprint_find(&again, plain_path(use)))
      footprint_add(&parts->files, use, &sweep->arena);
    if (use->flags & USE_WRITES)
      footprint_add(&parts->changed_files, use, &sweep->arena);
  }
  arena_free(&scratch);
}

/* How a part was started */

static bool leads_to_program(const struct traced_process *process, const char *name) {
  char *path = format_text("%s/%s", *name == '/' ? "" : folder_of(process), name);
  char *real = realpath(path, NULL);
  bool leads = real && strcmp(real, process->program) == 0;
  free(real);
  free(path);
  return leads;
}

/* A path that starts the program under the name that it had, or NULL. */
static const char *path_to_start(const struct traced_process *process, struct arena *arena) {
  const char *name = process->command.count ? process->command.items[0] : "";
  if (strchr(name, '/'))
    return leads_to_program(process, name) ? name : NULL;
  const char *search = "";
  for (size_t i = 0; i < process->origin->variables.count; i++)
    if (has_prefix(process->origin->variables.items[i], "PATH="))
      search = process->origin->variables.items[i] + strlen("PATH=");
  for (char *rest = arena_string(arena, search), *folder; (folder = strsep(&rest, ":"));) {
    const char *path = ARENA_JOIN(arena, *folder ? folder : ".", "/", name);
    if (leads_to_program(process, path))
      return path;
  }
  return strcmp(name, basename(process->program)) == 0 ? process->program : NULL;
}

static void find_input(struct part *part, const struct traced_origin *commands) {
  const struct traced_origin *own = part->first->origin;
  const char *input = own->input ? own->input : "";
  bool is_commands = commands->input && strcmp(input, commands->input) == 0;
  struct stat status = {0};
  if (stat(input, &status) == 0 && S_ISREG(status.st_mode))
    part->has_unknown_input = own->input_offset != (is_commands ? commands->input_offset : 0);
  else if (is_commands)
    part->has_unknown_input = stdin_has_brought_bytes();
  else
    part->has_unknown_input = !is_among(input, "/dev/null /dev/zero /dev/urandom ");
  part->origin.input = is_commands ? NULL : input;
}

static const char *why_not_repeatable(struct sweep *sweep, struct part *part) {
  const struct traced_process *first = part->first;
  const struct traced_origin *commands = sweep->clean->trace.processes[0]->origin;
  if (!first->origin || !first->parent || !first->command.count || !commands ||
      span_length(first->words) >= LONGEST_WORDS - 1)
    return "its start was not recorded in full";
  if (first->origin->circumstances != commands->circumstances ||
      first->origin->ignored_signals & ~commands->ignored_signals)
    return "the command changes its limits, its user, its namespaces or the like";
  const char *path = path_to_start(first, &sweep->arena);
  if (!path)
    return "its program is gone, or was started under another name";
  /* The folder and the executable come first. */
  struct words all = split_words(first->words);
  part->command = words_copy((struct words){all.items + 2, all.count - 2}, &sweep->arena);
  free(all.items);
  part->command.items[0] = path;
  part->origin = (struct origin){folder_of(first), .birth = first->birth};
  find_input(part, commands);
  struct arena scratch = {0};
  struct trial_settings settings = settings_for(sweep, NULL, &scratch);
  settings.has_spare_variable = sweep->clean->has_spare_variable;
  bool has_variables =
      find_changed_variables(&part->origin.changes, &settings, sweep->clean->folder,
                             first->origin->variables, &sweep->arena);
  arena_free(&scratch);
  return has_variables ? NULL : "the command changes its INSTR_ variables";
}

static bool any_runs_alone(const struct parts *parts) {
  for (size_t i = 0; i < parts->count; i++)
    if (!parts->items[i]->why_not_alone)
      return true;
  return false;
}

void find_parts(struct sweep *sweep) {
  struct parts *parts = &sweep->parts;
  divide(sweep);
  gather_files(sweep);
  for (size_t i = 0; i < parts->count; i++) {
    struct part *part = parts->items[i];
    /* The command itself needs no reason. */
    keep_in_command(part, !part->hits || !part->first->index ? ""
                          : sweep->check.command ? "--check judges what the whole command leaves"
                                                 : why_not_repeatable(sweep, part));
  }
  if (any_runs_alone(parts))
    find_dependences(sweep);
  for (size_t i = 0; i < parts->count; i++)
    if (!parts->items[i]->why_not_alone) {
      progress_show(i, parts->count, "tests run alone");
      try_alone(sweep, parts->items[i]);
    }
  progress_clear();
}
