/* What a sweep could not see. Without these, "no findings" would claim too much. */
#include "sweep.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Frees `text`, if it has been said already. */
static void warn(struct sweep *sweep, char *text) {
  for (size_t i = 0; i < sweep->warning_count; i++)
    if (strcmp(sweep->warnings[i], text) == 0) {
      free(text);
      return;
    }
  sweep->warnings = make_room(sweep->warnings, sweep->warning_count, sizeof text);
  sweep->warnings[sweep->warning_count++] = text;
}

/* As execvp would find it, or NULL. */
static char *find_program(const char *name) {
  if (strchr(name, '/'))
    return realpath(name, NULL);
  char *found = NULL;
  char *folders = format_text("%s", getenv("PATH") ? getenv("PATH") : "");
  for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ":"));) {
    char *path = format_text("%s/%s", *folder ? folder : ".", name);
    found = access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
    free(path);
  }
  free(folders);
  return found;
}

static const char *why_nothing_is_preloaded(const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(file, ELF_C_READ, NULL);
  const char *reason = elf_kind(elf) == ELF_K_ELF ? "it is linked statically" : NULL;
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
    reason = segment.p_type == PT_INTERP ? NULL : reason;
  struct stat status;
  if (gelf_getclass(elf) == ELFCLASS32)
    reason = "it is a 32-bit program";
  else if (fstat(file, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                         (status.st_mode & S_ISGID && status.st_gid != getgid())))
    reason = "it is set-uid or set-gid";
  elf_end(elf);
  close(file);
  return reason;
}

static void warn_of_launch(struct sweep *sweep, const char *name, bool loses_variables) {
  char *path = find_program(name);
  const char *only = sweep->experiment.setup.program;
  if (path && (only ? strstr(only, basename(name)) != NULL : !is_system_path(path))) {
    const char *reason = loses_variables
                             ? "it was started without the sweep's LD_PRELOAD or INSTR_ variables"
                             : why_nothing_is_preloaded(path);
    if (reason)
      warn(sweep, format_text("%s %s: %s", path,
                              sweep->heap       ? "was not swept"
                              : loses_variables ? "may not have been swept"
                                                : "leaves no stack when it crashes",
                              reason));
  }
  free(path);
}

void warn_of_clean_run(struct sweep *sweep, const struct trace *earlier) {
  const struct trace *clean = &sweep->clean;
  warn_of_launch(sweep, sweep->experiment.setup.command[0], false);
  for (const struct note *note = clean->notes; note < clean->notes + clean->note_count; note++)
    if (note->kind == NOTE_LAUNCH)
      warn_of_launch(sweep, note->text, note->number);
  for (size_t i = 0; i < clean->count; i++) {
    const struct traced_process *process = &clean->processes[i];
    if (process->flags & TRACE_OWN_ALLOCATOR)
      warn(sweep, format_text("%s has a malloc of its own, which --heap cannot fail; build it with "
                              "gate=malloc, or link that allocator as a shared library",
                              process->program));
    if (process->flags & TRACE_STACKS_LOST && sweep->by_stack)
      warn(sweep, format_text("the stacks of %s could not be told apart, so every hit is tried",
                              process->program));
  }
  if (count_hits(earlier) != count_hits(clean))
    warn(sweep, format_text("two clean runs had %lld and %lld hits, so some may be missed, and a "
                            "replay may fail another call",
                            (long long)count_hits(earlier), (long long)count_hits(clean)));
}

/* After an exec, only the last program of a pid can end. */
static bool has_no_end(const struct trace *trace, const struct traced_process *process) {
  if (!(process->flags & TRACE_PROBED) || process->flags & TRACE_ENDED)
    return false;
  for (const struct traced_process *later = process + 1; later < trace->processes + trace->count;
       later++)
    if (later->pid == process->pid && later->flags & TRACE_PROBED)
      return false;
  return true;
}

static size_t count_with_no_end(const struct trace *trace, const char *program, pid_t except) {
  size_t count = 0;
  for (const struct traced_process *each = trace->processes; each < trace->processes + trace->count;
       each++)
    count += each->pid != except && strcmp(each->program, program) == 0 && has_no_end(trace, each);
  return count;
}

static void add_bystander(struct sweep *sweep, const char *program, size_t run) {
  size_t i = 0;
  while (i < sweep->bystander_count && strcmp(sweep->bystanders[i].program, program) != 0)
    i++;
  if (i == sweep->bystander_count) {
    sweep->bystanders = make_room(sweep->bystanders, i, sizeof *sweep->bystanders);
    sweep->bystanders[sweep->bystander_count++] =
        (struct bystander){arena_string(&sweep->arena, program), 1, run, run};
  }
  struct bystander *known = &sweep->bystanders[i];
  known->runs += known->last_run != run;
  known->last_run = run;
  known->first_run = run < known->first_run ? run : known->first_run;
}

void note_bystanders(struct sweep *sweep, const struct trace *trace, pid_t failed, size_t run) {
  pid_t swept = failed ? sweep->plan[run].process->pid : 0;
  for (const struct traced_process *each = trace->processes; each < trace->processes + trace->count;
       each++)
    if (each->pid != failed && has_no_end(trace, each) &&
        count_with_no_end(trace, each->program, failed) >
            count_with_no_end(&sweep->clean, each->program, swept))
      add_bystander(sweep, each->program, run);
}

/* An error path may mean to stop its helpers, so this is no finding. */
static void warn_of_bystander(struct sweep *sweep, const struct bystander *bystander) {
  const struct attempt *first = &sweep->plan[bystander->first_run];
  warn(sweep,
       format_text("in %zu of the runs, unlike the clean one, a process of %s in which nothing "
                   "failed was not seen to exit: it was killed, or outlived the command; "
                   "the first was hit %lld of %s",
                   bystander->runs, bystander->program, (long long)first->hit,
                   basename(first->process->program)));
}

void warn_of_trials(struct sweep *sweep) {
  for (size_t i = 0; i < sweep->bystander_count; i++)
    warn_of_bystander(sweep, &sweep->bystanders[i]);
  if (sweep->unreached)
    warn(sweep, format_text("%zu of the runs never reached their hit: the command varies, or an "
                            "earlier run left files behind",
                            sweep->unreached));
  if (sweep->cut_short)
    warn(sweep, format_text("in %zu of the runs, the process whose call failed was not seen to "
                            "exit: it was killed, or outlived the command",
                            sweep->cut_short));
  if (sweep->experiment.counts_variables && sweep->crashes + sweep->leaky_runs)
    warn(sweep, format_text("the hits may depend on the environment, so replay from this shell"));
  if (sweep->unchecked)
    warn(sweep, format_text("%zu of the runs were not checked for leaks: that needs a dynamic "
                            "program that calls exit, ptrace, and no ThreadSanitizer",
                            sweep->unchecked));
  if (sweep->fails_calls)
    warn(sweep, format_text("gate-calls cannot see calls from code built without it, nor calls "
                            "through a pointer other than to libc's allocators; --heap sees every "
                            "allocation"));
}

void explain_no_allocations(const struct sweep *sweep) {
  for (size_t i = 0; i < sweep->warning_count; i++)
    complain("%s", sweep->warnings[i]);
  bool entered = false;
  for (size_t i = 0; i < sweep->clean.count; i++)
    entered |= sweep->clean.processes[i].flags & TRACE_NUMBERS_HITS;
  if (entered)
    complain("the command made no allocation that --heap can fail");
  else if (sweep->experiment.setup.program)
    complain("--heap entered no program called '%s'", sweep->experiment.setup.program);
  else
    complain("--heap entered no program; it leaves the system's out, unless --program names them");
}
