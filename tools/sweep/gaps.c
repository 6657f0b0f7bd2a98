/* What a sweep did not see. A run counts as clean only if nothing here stands against it. */
#include "sweep.h"

#include "base/keyed.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Programs that ran unseen */

/* As execvp would find it, or else as it is. The caller frees it. */
static char *find_program(const char *name) {
  char *found = strchr(name, '/') ? realpath(name, NULL) : NULL;
  char *folders = format_text("%s", getenv("PATH") && !strchr(name, '/') ? getenv("PATH") : "");
  for (char *rest = *folders ? folders : NULL, *folder; !found && (folder = strsep(&rest, ":"));) {
    char *path = format_text("%s/%s", *folder ? folder : ".", name);
    found = access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
    free(path);
  }
  free(folders);
  return found ? found : format_text("%s", name);
}

struct program_file {
  bool is_static, is_32_bit, changes_user;
  bool may_run_others;
};

static bool imports_launcher(Elf *elf) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM
                         ? elf_getdata(section, NULL)
                         : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
      const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name &&
          (strstr(name, "exec") || strstr(name, "spawn") || strstr(name, "fork") ||
           strstr(name, "Main") || strstr(name, "_run") || is_among(name, "system popen ")) &&
          strcmp(name, "regexec") != 0 && strcmp(name, "__register_atfork") != 0)
        return true;
    }
  }
  return false;
}

static struct program_file inspect(const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(file, ELF_C_READ, NULL);
  struct program_file program = {.is_static = elf_kind(elf) == ELF_K_ELF,
                                 .is_32_bit = gelf_getclass(elf) == ELFCLASS32};
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
    program.is_static &= segment.p_type != PT_INTERP;
  program.may_run_others = elf_kind(elf) != ELF_K_ELF || program.is_static || imports_launcher(elf);
  struct stat status;
  program.changes_user =
      stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                   (status.st_mode & S_ISGID && status.st_gid != getgid()));
  elf_end(elf);
  close(file);
  return program;
}

static void remark_on_launch(struct sweep *sweep, const struct unseen_launch *launch,
                             const char *path) {
  const char *only = sweep->experiment.settings.variables[VARIABLE_PROGRAM];
  bool is_meant = only ? lists_program(only, basename(launch->path)) : !is_system_path(path);
  struct program_file file = inspect(path);
  /* These pass the variables on, so whatever they run is seen. */
  bool is_only_unseen =
      launch->keeps_variables && !file.changes_user && (file.is_static || file.is_32_bit);
  const char *reason =
      !launch->keeps_variables
          ? "it was started without the sweep's LD_PRELOAD or INSTR_ variables; pass those on to it"
      : file.changes_user ? "it is set-uid or set-gid; sweep a copy that is not"
      : file.is_32_bit    ? "it is a 32-bit program; build it for 64 bits"
      : file.is_static    ? "it is linked statically; link it dynamically"
                       : "it did not record its start; it needs its libraries, a free descriptor, "
                         "some memory, and the right to write in TMPDIR";
  if (is_only_unseen ? !is_meant : !is_meant && !file.may_run_others)
    return;
  if (launch->was_killed && launch->keeps_variables && !is_only_unseen && !file.changes_user)
    return;
  char *text =
      is_only_unseen && uses_gates(sweep)
          ? format_text("%s leaves no stack when it crashes, and its files are not compared: %s",
                        path, reason)
          : format_text(is_meant ? "%s was not swept: %s" : "what %s ran was not swept: %s", path,
                        reason);
  if (is_only_unseen && uses_gates(sweep))
    warn(sweep, text);
  else
    leave_untested(sweep, text, WORDS(launch->path), 0)->is_beyond_reach =
        is_only_unseen || file.changes_user;
  free(text);
}

static bool matters(const struct sweep *sweep, const struct traced_process *process,
                    enum process_flag flag) {
  if (flag == PROCESS_CHANGED_VARIABLES)
    return process->flags & PROCESS_UNDER_TEST || !is_system_path(process->program);
  if (flag == PROCESS_HIDES_STREAMS)
    return process->flags & PROCESS_UNDER_TEST;
  return sweep->heap || sweep->leaks || (sweep->io && flag == PROCESS_LOADED_APART);
}

static void remark_on_process(struct sweep *sweep, const struct traced_process *process) {
  static const struct {
    enum process_flag flag;
    const char *reason;
  } gaps[] = {
      {PROCESS_OWN_MALLOC,
       "has a malloc of its own, or valgrind's, which the heap library cannot reach; "
       "link that allocator or sanitizer as a shared library, or build it with gate=malloc"},
      {PROCESS_OWN_NEW,
       "has an operator new of its own that does not call malloc, so the heap "
       "library cannot reach it; build it with gate='operator new', or without that"},
      {PROCESS_LOADED_APART, "loads a library with RTLD_DEEPBIND or dlmopen, whose calls the "
                             "heap library cannot reach; load it without"},
      {PROCESS_LOST_BLOCKS,
       "had no memory left in which the heap library could follow its blocks; raise its limit"},
      {PROCESS_HIDES_STREAMS,
       "has streams that the sweep cannot reach; it needs glibc, some memory, "
       "and the right to call mprotect"},
      {PROCESS_CHANGED_VARIABLES,
       "was started with other INSTR_ variables than the sweep gave; pass "
       "those on to it as they are"}};
  for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++) {
    if (!(process->flags & gaps[i].flag) || !matters(sweep, process, gaps[i].flag))
      continue;
    char *text = format_text("%s %s", process->program, gaps[i].reason);
    leave_untested(sweep, text, process->command, 0)->is_beyond_reach =
        gaps[i].flag == PROCESS_OWN_MALLOC;
    free(text);
  }
}

void find_unseen_programs(struct sweep *sweep, const struct trace *trace) {
  static struct table inspected;
  /* A lost record would look like a program that never started. */
  for (size_t i = 0; !trace->losses && i < trace->unseen_count; i++) {
    const struct unseen_launch *launch = &trace->unseen[i];
    uint64_t key = hash_string(2 * launch->keeps_variables + launch->was_killed, launch->path);
    if (!keyed_add(&inspected, key, &sweep->arena))
      continue;
    char *path = find_program(launch->path);
    remark_on_launch(sweep, launch, path);
    free(path);
  }
  for (size_t i = 0; i < trace->count; i++)
    remark_on_process(sweep, trace->processes[i]);
}

/* Clean runs */

static void find_programs_that_never_ran(struct sweep *sweep, const struct trace *trace) {
  const char *only = sweep->experiment.settings.variables[VARIABLE_PROGRAM];
  struct span list = span_of(only && !uses_gates(sweep) ? only : "");
  for (struct span item; span_next_item(&list, &item);) {
    const char *name = arena_copy(&sweep->arena, item.begin, span_length(item));
    bool has_run = false;
    for (size_t i = 0; !has_run && i < trace->count; i++) {
      const struct traced_process *process = trace->processes[i];
      /* A script is named in its interpreter's first arguments. */
      for (size_t j = 0;
           j <= 3 && j <= process->command.count && process->flags & PROCESS_UNDER_TEST; j++) {
        const char *word = basename(j ? process->command.items[j - 1] : process->program);
        has_run |= lists_program(name, word) || strcmp(only, word) == 0;
      }
    }
    if (!has_run)
      leave_untested(sweep,
                     arena_format(&sweep->arena,
                                  "%s entered no program called '%s'; check --program",
                                  sweep->heap ? "--heap" : "--io", name),
                     WORDS(name), 0)
          ->is_beyond_reach = true;
  }
}

/* The run folder has the hits of every instrumented program, whether or not the journal has. */
static void find_unrecorded_hits(struct sweep *sweep, const struct trial *trial) {
  struct snapshot run;
  trial_load(trial, &run);
  uint64_t counted = 0;
  char *spec = hit_set_spec(&(struct hit_set){0}, sweep->experiment.counter, false);
  for (size_t i = 0; i < run.counters.count; i++) {
    const struct counter_row *row = run.counters.rows[i];
    counted += strcmp(row->spec, spec) == 0 ? row->hits : 0;
  }
  uint64_t recorded = 0;
  for (size_t i = 0; i < trial->trace.count; i++)
    recorded += (uint64_t)own_hits(trial->trace.processes[i]);
  if (counted > recorded && recorded && !trial->killed)
    leave_untested(sweep, UNRECORDED_HITS, sweep->experiment.settings.command, 0);
  free(spec);
  snapshot_free(&run);
}

void find_gaps_of_clean_run(struct sweep *sweep, const struct trial *trial) {
  if (trial->trace.losses)
    return;
  find_unseen_programs(sweep, &trial->trace);
  find_programs_that_never_ran(sweep, &trial->trace);
  if (uses_gates(sweep))
    find_unrecorded_hits(sweep, trial);
  if (trial->filled_disk)
    leave_untested(sweep, explain_losses(LOST_TO_NO_SPACE), sweep->experiment.settings.command, 0);
  if (trial->killed)
    warn(sweep, "some processes were left running 2 seconds after the command had ended, and were "
                "killed");
  if (trial->read_terminal)
    warn(sweep,
         "the command read from the terminal, and got the end of input; give it input with <");
  for (size_t i = 0; i < trial->trace.count; i++) {
    const struct traced_process *process = trial->trace.processes[i];
    /* A shell that is killed may have had more to run. */
    bool is_needed = process->flags & PROCESS_UNDER_TEST ||
                     is_among(basename(process->program), "sh dash bash ");
    if (is_needed && process->end == END_KILLED_BY_US && trial->outcome.kind != OUTCOME_TIMEOUT)
      leave_untested(
          sweep,
          arena_format(&sweep->arena,
                       "%s outlives the command, and was killed before its end; have the "
                       "command stop it and wait for it",
                       process->program),
          process->command, 0);
  }
}

/* Trials */

static const char *why_leak_check_failed(const struct traced_process *process) {
  if (process->flags & (PROCESS_LOADED_APART | PROCESS_LOST_BLOCKS))
    return "a process was not checked for leaks, since its blocks could not all be followed";
  if (process->flags & PROCESS_BYPASSES_MALLOC)
    return "a process was not checked for leaks, since it calls jemalloc's mallocx; build it with "
           "another allocator";
  if (process->flags & PROCESS_SANITIZED)
    return "a process was not checked for leaks; it may have turned LeakSanitizer off";
  return "a process could not be checked for leaks; that needs some memory, and if it has threads, "
         "a free descriptor and ptrace, which a debugger may have taken";
}

static const char *missing_leak_check(const struct trace *trace, const struct note *call) {
  const struct traced_process *failed = call->process;
  bool lists_leaks = false;
  for (size_t i = 0; i < trace->note_count; i++)
    lists_leaks |= trace->notes[i].process == failed && is_leak(&trace->notes[i]);
  if (failed->flags & PROCESS_SANITIZER_SAW_LEAKS && !lists_leaks)
    return "LeakSanitizer saw leaks, and did not write them to the sweep's log; the program may "
           "have chosen another with __sanitizer_set_report_path";
  for (size_t i = 0; i < trace->note_count; i++)
    if (trace->notes[i].kind == NOTE_NO_LEAK_CHECK)
      return "LeakSanitizer could not list a process's leaks; it needs ptrace, and lists only "
             "5,000 stacks; sweep a build without the sanitizer";
  for (size_t i = 0; i < trace->count; i++)
    if (trace->processes[i]->flags & PROCESS_LEAK_CHECK_FAILED)
      return why_leak_check_failed(trace->processes[i]);
  /* What a process had when it crashed is no leak. Nor is it if the loader ended it for lack of
   * memory. */
  bool is_loaders = call->stack && call->stack->count &&
                    has_prefix(basename(call->stack->places->module), "ld-linux");
  if (failed->flags & PROCESS_LEAKS_CHECKED || (is_loaders && failed->end == END_EXIT) ||
      died_of_crash(failed))
    return NULL;
  return !(failed->flags & PROCESS_PROBED)
             ? "a static program cannot be checked for leaks; link it dynamically"
         : !(failed->flags & PROCESS_UNDER_TEST)
             ? "the system's programs are not checked for leaks; name it with --program"
             : "the process whose call failed was killed, or left without libc, before it could be "
               "checked for leaks; let it exit, or end it with SIGTERM";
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

/* An error path may mean to stop its helpers, so this is no finding. */
void warn_of_bystanders(struct sweep *sweep) {
  for (const struct bystander *each = sweep->bystanders;
       each < sweep->bystanders + sweep->bystander_count; each++) {
    const struct attempt *first = &sweep->plan[each->first_run];
    warn(sweep, arena_format(&sweep->arena,
                             "in %zu of the runs, unlike the clean one, a process of %s in which "
                             "nothing failed was not seen to exit, since a signal ended it; the "
                             "first was hit %lld of %s",
                             each->runs, each->program, (long long)first->hit,
                             basename(first->process->program)));
  }
}

static const char *missing_end_of_others(struct sweep *sweep, const struct trace *trace, size_t run,
                                         const struct traced_process *failed) {
  struct table programs = {0};
  struct arena scratch = {0};
  count_ends(&programs, trace, failed, &scratch);
  const char *missing = NULL;
  for (size_t i = 0; i < trace->count; i++) {
    const struct traced_process *other = trace->processes[i];
    if (other == failed || other->end == END_EXIT || other->end == END_EXEC)
      continue;
    struct program_total *now = program_total(&programs, other, &scratch);
    struct program_total usual = total_of_program(sweep->clean, other);
    if (now->unseen_ends > usual.unseen_ends)
      missing = arena_format(&sweep->arena,
                             "a process of %s in which nothing failed was not seen to exit, unlike "
                             "in the clean run; have the command stop it and wait for it",
                             other->program);
    else if (now->signalled > usual.signalled)
      add_bystander(sweep, other->program, run);
  }
  arena_free(&scratch);
  return missing;
}

const char *missing_failure(struct sweep *sweep, const struct note *failed) {
  static void *libc;
  if (!(failed->process->flags & PROCESS_CALL_HAD_NO_VALUE))
    return NULL;
  /* That library brings libc with it. */
  libc = libc ? libc : dlopen(LIBM_SO, RTLD_LAZY);
  const char *name = failed->text + (has_prefix(failed->text, "std::") ? strlen("std::") : 0);
  return dlsym(libc, name)
             ? arena_format(&sweep->arena,
                            "it is not known how %s fails, and to return zero may mean success; "
                            "give its failure in INSTR_RETURN=%s:VALUE:ERRNO",
                            failed->text, failed->text)
             : NULL;
}

const char *missing_evidence(struct sweep *sweep, const struct result *result) {
  const struct trial *trial = result->trial;
  const struct traced_process *failed = result->failed->process;
  if (trial_losses(trial))
    return explain_losses(trial_losses(trial));
  if (failed->end == END_UNKNOWN || failed->end == END_KILLED_BY_US)
    return "the process whose call failed was not seen to exit, as it was killed or outlived the "
           "command; have the command stop it and wait for it";
  const struct call_failure *failure = failure_of_call(result->failed->text);
  if (!(failed->flags & PROCESS_PROBED) && outcome_is_ok(trial->outcome) && failure &&
      may_lose_data(failure->job))
    return "a static program exited 0 after it had failed to write, and what it wrote cannot be "
           "followed; link it dynamically";
  const char *missing = missing_end_of_others(sweep, &trial->trace, result->run, failed);
  return missing || !sweep->leaks ? missing : missing_leak_check(&trial->trace, result->failed);
}
