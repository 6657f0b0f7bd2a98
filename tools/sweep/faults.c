#include "faults.h"

#include "base/cli.h"
#include "base/keyed.h"
#include "places.h"
#include "shared/spec/programs.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct known_fault {
  uint64_t key;
  int64_t count; /* the most blocks that one process leaked there, or the most crashes of one run */
  int64_t first_limit; /* the least of those leaks' */
};

static struct known_fault *find_known(const struct table *faults, uint64_t key) {
  return keyed_find(faults, key);
}

static struct known_fault *add_known(struct table *faults, uint64_t key, struct arena *arena) {
  return keyed_row(faults, key, sizeof(struct known_fault), arena);
}

static bool is_bad_free(const struct note *note) {
  return note->kind == NOTE_REPORT &&
         (strcmp(note->text, DOUBLE_FREE) == 0 || strcmp(note->text, INVALID_FREE) == 0);
}

bool is_leak(const struct note *note) {
  return note && (note->kind == NOTE_LEAK || note->kind == NOTE_INDIRECT_LEAK);
}

/* Code that two allocations from different places both went through is a wrapper. */
static struct stack leak_place(struct stack leaked, struct stack failed) {
  leaked = past_allocators(leaked);
  failed = past_allocators(failed);
  struct stack rest = leaked;
  for (int i = 0; i <= MOST_WRAPPERS && rest.count && failed.count; i++) {
    /* Inlined copies have their own addresses, and a gate is not quite at its call's. */
    bool by_line = !i || (rest.count > 1 && is_same_frame(rest.frames, rest.frames + 1));
    if (by_line ? strcmp(rest.frames->function, failed.frames->function) != 0 ||
                      rest.frames->line != failed.frames->line
                : !is_same_frame(rest.frames, failed.frames))
      return rest;
    rest = outer_frames(rest);
    failed = outer_frames(failed);
  }
  return leaked;
}

/* A thread that is just waking from a sleep is running too, but its loop is not a busy one. */
static bool spins(const struct note *thread) {
  struct stack stack = named_stack(thread->stack);
  return thread->number && stack.count &&
         !(stack.frames->is_system &&
           has_word(stack.frames->function, "sleep,poll,select,futex,wait"));
}

/* A busy loop is caught at a different line each time. What stays is the function that it shares
   with the failed call. */
static const char *spinning_function(struct stack stack, struct stack failed) {
  failed = past_allocators(failed);
  for (size_t i = 0; i < stack.count; i++)
    if (!stack.frames[i].is_system && stack_has(failed, stack.frames[i].function))
      return stack.frames[i].function;
  return own_frames(stack).frames->function;
}

/* A helper that sleeps or waits may have callers that do go on. So a thread that is blocked is
   known by all its frames, as far as a function that led to the failed call too. */
uint64_t way_of_hanging(const struct note *thread, struct stack failed) {
  struct stack stack = own_frames(named_stack(thread->stack));
  if (spins(thread))
    return hash_string(0, spinning_function(stack, failed));
  uint64_t hash = 0;
  for (size_t i = 0; i < stack.count && !(i && stack_has(failed, stack.frames[i - 1].function));
       i++)
    hash = hash_bytes(hash + 1, &stack.frames[i].address, sizeof stack.frames->address);
  return hash;
}

/* A stack runs out at any line of a recursion, so its first function by name stands for it. */
static const char *recursing_function(struct stack stack) {
  const char *first = NULL;
  for (size_t i = 0; i < stack.count; i++) {
    const char *name = stack.frames[i].function;
    struct stack rest = {.frames = stack.frames + i + 1, .count = stack.count - i - 1};
    if (stack_has(rest, name) && (!first || strcmp(name, first) < 0))
      first = name;
  }
  return first ? first : own_frames(stack).frames->function;
}

/* Inlined copies of one line have their own addresses. */
static bool is_same_call(struct stack a, struct stack b) {
  bool is_inlined = a.count > 1 && is_same_frame(a.frames, a.frames + 1);
  return is_same_frame(a.frames, b.frames) || (is_inlined && a.frames->line == b.frames->line &&
                                               strcmp(a.frames->function, b.frames->function) == 0);
}

static void write_frame(struct place_text *text, struct stack stack) {
  if (stack.count)
    write_place_of_frame(text, stack.frames);
}

/* A double free is known by both its frees, outside any helper that they go through. The first has
   only one frame if it came before the failed call. */
static void write_bad_free(struct place_text *text, const struct note *note) {
  static const char helpers[] = "free,destroy,delete,release,dispose,unref,~";
  struct stack first = own_frames(named_stack(note->other_stack));
  struct stack whole = own_frames(named_stack(note->stack));
  struct stack second = whole;
  while (first.count && second.count && is_same_call(first, second)) {
    first = outer_frames(first);
    second = outer_frames(second);
  }
  second = second.count ? second : whole;
  if (!first.count || strcmp(first.frames->function, second.frames->function) != 0) {
    first = past_helpers(first, helpers);
    second = past_helpers(second, helpers);
  }
  write_frame(text, first);
  write_frame(text, second);
}

/* A stream is flushed by whichever call finds its buffer full, or else at the exit. To check one of
   those calls would mend nothing, so they are all known by the stream. */
static bool is_chance_flush(struct stack failed) {
  bool is_in_library = false;
  for (size_t i = 0; i < failed.count && failed.frames[i].is_system; i++) {
    if (has_word(failed.frames[i].function, "close,fflush,::flush,::sync,::~"))
      return false;
    is_in_library = true;
  }
  return is_in_library;
}

static void write_stream(struct place_text *text, const struct note *output) {
  struct stack opening = named_stack(output->other_stack);
  write_frame(text, past_helpers(opening, "open"));
  if (!opening.count)
    write_place_of_program(text, output->process->program);
}

static void write_place(struct place_text *text, const struct fault *fault, struct stack failed,
                        const struct site *site) {
  FILE *out = text->out;
  const struct note *note = fault->note;
  struct stack stack = named_stack(note ? note->stack : NULL);
  if (fault->output && !site && is_chance_flush(failed)) {
    write_stream(text, fault->output);
  } else if (!note || !stack.count) {
    write_place_of_program(text, note ? note->process->program : "");
    write_place_of_site(text, site);
    write_frame(text, past_allocators(failed));
  } else if (note->kind == NOTE_THREAD && spins(note)) {
    fprintf(out, " %s", spinning_function(stack, failed));
  } else if (strcmp(note->text, STACK_OVERFLOW) == 0) {
    fprintf(out, " overflow in %s", recursing_function(stack));
  } else if (is_uncaught_exception(stack)) {
    fputs(" uncaught", out);
    write_place_of_program(text, note->process->program);
  } else if (is_bad_free(note)) {
    write_bad_free(text, note);
  } else if (note->kind == NOTE_LEFT_OPEN) {
    write_frame(text, past_helpers(stack, "open"));
  } else if (is_leak(note)) {
    write_frame(text, leak_place(stack, failed));
  } else {
    stack = strcmp(fault->failure.text, "SIGABRT") == 0
                ? past_helpers(stack, "assert_fail,abort,fatal,panic,die")
                : own_frames(stack);
    if (site && !*stack.frames->file) {
      fprintf(out, " %s after", stack.frames->function);
      write_place_of_site(text, site);
    } else {
      write_frame(text, stack);
    }
  }
}

char *fault_place(const struct fault *fault, struct stack failed, const struct site *site,
                  bool is_lasting) {
  struct text text;
  fputs(fault->failure.text, text_open(&text));
  write_place(&(struct place_text){text.stream, is_lasting}, fault, failed, site);
  return text_close(&text);
}

static uint64_t hash_of_stack(const struct note *note) {
  return note->stack ? note->stack->hash : 0;
}

char *fault_path(const struct fault *fault) {
  return format_text("%s with stack %" PRIx64, fault->failure.text, hash_of_stack(fault->note));
}

void faults_push(struct faults *faults, struct fault fault) {
  faults->items = make_room(faults->items, faults->count, sizeof fault);
  faults->items[faults->count++] = fault;
}

void faults_add(struct faults *faults, const char *failure, const struct note *note) {
  struct fault fault = {.note = note};
  snprintf(fault.failure.text, sizeof fault.failure.text, "%s", failure);
  faults_push(faults, fault);
}

/* Its failure is empty if the note is of none. */
static struct fault fault_of(const struct note *note) {
  struct fault fault = {.note = note};
  if (note->kind == NOTE_SIGNAL)
    fault.failure = name_outcome((struct outcome){OUTCOME_SIGNAL, (int)note->number});
  if (note->kind != NOTE_REPORT && !is_leak(note))
    return fault;
  bool is_signal = note->text[strspn(note->text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '\0';
  snprintf(fault.failure.text, sizeof fault.failure.text, "%s%s", is_signal ? "SIG" : "",
           note->text);
  return fault;
}

static uint64_t clean_key(const struct fault *fault) {
  if (is_leak(fault->note))
    return hash_of_stack(fault->note);
  char *place = fault_place(fault, (struct stack){0}, NULL, false);
  uint64_t key = hash_string(0, place);
  free(place);
  return key;
}

/* What one trace shows of each process. */
struct census {
  struct table counts; /* of the blocks of each stack in each process, and of crashes so far */
  struct table reported_lines; /* by a sanitizer, in each process */
  struct process_faults {
    bool has_report;       /* from a sanitizer */
    bool is_counted;       /* among those that crashed */
    bool has_crashed;      /* in a way that the clean run did not */
    bool has_bad_free;     /* likewise */
    bool has_leak;         /* likewise */
    bool lacks_some_leaks; /* so those that it lists cannot be compared */
  } * processes;
  bool has_crash;
  struct arena arena;
};

static uint64_t leak_key(const struct note *note) {
  return hash_bytes(hash_of_stack(note), &note->process->index, sizeof note->process->index);
}

static uint64_t line_key(const struct note *note) {
  struct stack stack = own_frames(named_stack(note->stack));
  return stack.count ? hash_string(note->process->index << 32 | (unsigned)stack.frames->line,
                                   stack.frames->function)
                     : 0;
}

/* A failure can make a direct leak of an indirect one, so the two are added up. */
static void take_census(struct census *census, const struct trace *trace) {
  *census = (struct census){0};
  census->processes =
      arena_allocate(&census->arena, (trace->count + 1) * sizeof *census->processes);
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
    struct process_faults *own = &census->processes[note->process->index];
    if (is_leak(note))
      add_known(&census->counts, leak_key(note), &census->arena)->count += note->count;
    if (note->kind == NOTE_REPORT && !is_bad_free(note))
      keyed_add(&census->reported_lines, line_key(note), &census->arena);
    own->has_report |=
        note->kind == NOTE_REPORT || note->kind == NOTE_NO_LEAK_CHECK || is_leak(note);
    own->lacks_some_leaks |= note->kind == NOTE_NO_LEAK_CHECK || trace->losses;
  }
}

/* The blocks of a leak; or for a crash, how many processes have crashed there, with this one. */
static int64_t count_of(struct census *census, const struct note *note, uint64_t key) {
  if (is_leak(note))
    return find_known(&census->counts, leak_key(note))->count;
  bool is_fatal = note->kind == NOTE_SIGNAL && note->process->end == END_SIGNAL;
  bool *is_counted = &census->processes[note->process->index].is_counted;
  if (!is_fatal || *is_counted)
    return 0;
  *is_counted = true;
  return ++add_known(&census->counts, key, &census->arena)->count;
}

void add_clean_faults(struct clean_faults *clean, const struct trace *trace) {
  struct census census;
  take_census(&census, trace);
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
    struct fault fault = fault_of(note);
    if (!*fault.failure.text)
      continue;
    uint64_t key = clean_key(&fault);
    struct known_fault *known = add_known(&clean->faults, key, &clean->arena);
    if (!known->count || note->extra < known->first_limit)
      known->first_limit = note->extra;
    int64_t count = count_of(&census, note, key);
    known->count = count > known->count ? count : known->count;
  }
  arena_free(&census.arena);
}

/* What the clean run does at the same place is no excuse in two cases. The process whose call
   failed crashes, and did not in the clean run. Or it leaks an earlier block than the clean run
   ever does: up to the failure the two runs number their blocks alike. */
static bool is_new(const struct clean_faults *clean, struct census *census,
                   const struct fault *fault, const struct failed_call *failed) {
  const struct note *note = fault->note;
  uint64_t key = clean_key(fault);
  clean = clean->whole && is_leak(note) ? clean->whole : clean;
  const struct known_fault *known = find_known(&clean->faults, key);
  if (!known || count_of(census, note, key) > known->count)
    return true;
  if (!failed || note->process != failed->note->process)
    return false;
  if (note->kind == NOTE_SIGNAL)
    return !failed->in_clean_run->has_noted_crash && !is_crash_signal(failed->in_clean_run->signal);
  return failed->has_steady_number && note->extra && note->extra < known->first_limit &&
         note->extra <= failed->note->number;
}

/* A sanitizer aborts after its report, or lets the line crash, and libc aborts after a bad free. A
   handler or a shell raises a signal again. A crash leaves blocks behind, and a leaked block takes
   others with it. */
static bool is_consequence(const struct census *census, const struct note *note) {
  const struct process_faults *own = &census->processes[note->process->index];
  if (own->has_bad_free)
    return true;
  if (is_leak(note))
    return own->has_crashed || own->lacks_some_leaks ||
           (note->kind == NOTE_INDIRECT_LEAK && own->has_leak);
  return note->kind == NOTE_SIGNAL &&
         (own->has_crashed ||
          (own->has_report && keyed_find(&census->reported_lines, line_key(note))) ||
          (census->has_crash && is_system_path(note->process->program)) ||
          (note->number == SIGABRT && own->has_report && named_stack(note->stack).is_in_sanitizer));
}

/* One that waits for another thread or process is the least likely to be the cause. */
const struct note *likeliest_thread(const struct trace *trace) {
  const struct note *best = NULL;
  int best_score = -1;
  const struct traced_process *steered = NULL;
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
    steered = note->kind == NOTE_HIT ? note->process : steered;
    if (note->kind != NOTE_THREAD)
      continue;
    struct stack stack = named_stack(note->stack);
    bool waits = false;
    for (size_t i = 0; i < stack.count && stack.frames[i].is_system; i++)
      waits |= has_word(stack.frames[i].function, "join,wait4,waitpid,waitid");
    int score = 8 * !is_system_path(note->process->program) + 4 * !waits +
                2 * (note->process == steered) + (int)note->number;
    if (score > best_score) {
      best = note;
      best_score = score;
    }
  }
  return best;
}

struct faults find_faults(const struct trace *trace, struct outcome outcome,
                          const struct clean_faults *clean, const struct failed_call *failed) {
  struct faults faults = {0};
  struct census census;
  take_census(&census, trace);
  for (int indirect = 0; indirect < 2; indirect++)
    for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
      struct fault fault = fault_of(note);
      if (!*fault.failure.text || (note->kind == NOTE_INDIRECT_LEAK) != indirect ||
          is_consequence(&census, note) || !is_new(clean, &census, &fault, failed))
        continue;
      faults_add(&faults, fault.failure.text, note);
      struct process_faults *own = &census.processes[note->process->index];
      own->has_crashed |= note->kind == NOTE_SIGNAL;
      own->has_bad_free |= is_bad_free(note);
      own->has_leak |= is_leak(note);
      census.has_crash |= note->kind == NOTE_SIGNAL || is_bad_free(note);
    }
  arena_free(&census.arena);
  if (outcome.kind == OUTCOME_TIMEOUT)
    faults_add(&faults, "timeout", likeliest_thread(trace));
  else if (outcome.kind == OUTCOME_SIGNAL && !faults.count)
    faults_add(&faults, name_outcome(outcome).text, NULL);
  return faults;
}
