#include "findings.h"

#include "base/cli.h"
#include "shared/spec/system_paths.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

enum { MOST_WRAPPERS = 3 };

struct known_fault {
  const char *key;
  int64_t blocks; /* the most that one process leaked there */
};

static int known_order(const void *left, const void *right) {
  return strcmp(((const struct known_fault *)left)->key, ((const struct known_fault *)right)->key);
}

bool is_leak(const struct note *note) {
  return note && (note->kind == NOTE_LEAK || note->kind == NOTE_INDIRECT_LEAK);
}

static bool has_word(const char *name, const char *words) {
  char lower[128] = "";
  for (size_t i = 0; name[i] && i < sizeof lower - 1; i++)
    lower[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
  struct span list = span_of(words);
  for (struct span word; span_next_item(&list, &word);)
    if (memmem(lower, strlen(lower), word.begin, span_length(word)))
      return true;
  return false;
}

static struct stack outer(struct stack stack) {
  return own_frames((struct stack){.frames = stack.frames + 1, .count = stack.count - 1});
}

static struct stack past_helpers(struct stack stack, const char *words) {
  stack = own_frames(stack);
  for (int i = 0; i < MOST_WRAPPERS && stack.count > 1 && has_word(stack.frames->function, words);
       i++)
    stack = outer(stack);
  return stack;
}

struct stack past_allocators(struct stack stack) {
  return past_helpers(stack, "alloc,strdup,strndup,memdup,operator new");
}

/* Two allocations that went through the same code and came from different places share a wrapper.
 */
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
    rest = outer(rest);
    failed = outer(failed);
  }
  return leaked;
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

bool is_uncaught_exception(struct stack stack) {
  struct stack own = own_frames(stack);
  stack.count -= own.count;
  return stack_has(stack, "std::terminate") && !stack_has(stack, "__gxx_personality_v0") &&
         (stack_has(stack, "__cxa_throw") || stack_has(stack, "__cxa_rethrow"));
}

char *fault_place(const struct fault *fault, struct stack failed, const char *site) {
  const struct note *note = fault->note;
  const char *failure = fault->failure.text;
  if (!note || !note->stack.count) {
    char *call = describe_stack(past_allocators(failed), 1);
    char *place = format_text("%s after %s %s", failure, site ? site : "", call);
    free(call);
    return place;
  }
  if (note->kind == NOTE_THREAD && *note->text == 'R')
    return format_text("%s %s", failure, spinning_function(note->stack, failed));
  if (is_uncaught_exception(note->stack))
    return format_text("%s uncaught in %s", failure, note->process->program);
  struct stack place = is_leak(note) ? leak_place(note->stack, failed)
                       : strcmp(failure, "SIGABRT") == 0
                           ? past_helpers(note->stack, "assert_fail,abort,fatal,panic,die")
                           : own_frames(note->stack);
  const struct frame *frame = place.frames;
  if (*frame->file)
    return format_text("%s %s:%d", failure, frame->file, frame->line);
  if (site && !is_leak(note))
    return format_text("%s %s after %s", failure, frame->function, site);
  return format_text("%s %s+%" PRIx64, failure, frame->module, frame->address);
}

char *fault_path(const struct fault *fault) {
  struct text text;
  FILE *out = text_open(&text);
  fputs(fault->failure.text, out);
  for (size_t i = 0; fault->note && i < fault->note->stack.count; i++)
    fprintf(out, " %s+%" PRIx64, fault->note->stack.frames[i].module,
            fault->note->stack.frames[i].address);
  return text_close(&text);
}

void faults_add(struct faults *faults, const char *failure, const struct note *note) {
  struct fault fault = {.note = note};
  snprintf(fault.failure.text, sizeof fault.failure.text, "%s", failure);
  faults->items = make_room(faults->items, faults->count, sizeof fault);
  faults->items[faults->count++] = fault;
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

static char *baseline_key(const struct fault *fault) {
  return is_leak(fault->note) ? fault_path(fault) : fault_place(fault, (struct stack){0}, NULL);
}

static struct known_fault *find_known(const struct baseline *baseline, const char *key) {
  return table_find(&baseline->faults, hash_string(0, key), &(struct known_fault){key, 0},
                    known_order);
}

static bool is_same_leak(const struct note *a, const struct note *b) {
  bool same = is_leak(a) && is_leak(b) && a->pid == b->pid && a->stack.count == b->stack.count;
  for (size_t i = 0; same && i < a->stack.count; i++)
    same = is_same_frame(&a->stack.frames[i], &b->stack.frames[i]);
  return same;
}

/* A failure can make a direct leak of an indirect one. */
static int64_t blocks_leaked(const struct trace *trace, const struct note *note) {
  int64_t blocks = 0;
  for (size_t i = 0; is_leak(note) && i < trace->note_count; i++)
    blocks += is_same_leak(note, &trace->notes[i]) ? trace->notes[i].blocks : 0;
  return blocks;
}

void baseline_add(struct baseline *baseline, const struct trace *trace) {
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
    struct fault fault = fault_of(note);
    if (!*fault.failure.text)
      continue;
    char *key = baseline_key(&fault);
    struct known_fault *known = find_known(baseline, key);
    if (!known)
      known =
          table_add(&baseline->faults, &baseline->arena, hash_string(0, key),
                    &(struct known_fault){arena_string(&baseline->arena, key), 0}, sizeof *known);
    int64_t blocks = blocks_leaked(trace, note);
    known->blocks = blocks > known->blocks ? blocks : known->blocks;
    free(key);
  }
}

static bool is_new(const struct baseline *baseline, const struct trace *trace,
                   const struct fault *fault) {
  char *key = baseline_key(fault);
  const struct known_fault *known = find_known(baseline, key);
  free(key);
  return !known || blocks_leaked(trace, fault->note) > known->blocks;
}

/* A sanitizer aborts after its report, a handler or a shell raises a signal again, and a leaked
   block takes others with it. */
static bool is_consequence(const struct trace *trace, const struct faults *earlier,
                           const struct note *note) {
  for (size_t i = 0; note->kind == NOTE_SIGNAL && i < trace->note_count; i++)
    if (note->number == SIGABRT && note->stack.is_in_sanitizer &&
        trace->notes[i].pid == note->pid &&
        (trace->notes[i].kind == NOTE_REPORT || trace->notes[i].kind >= NOTE_LEAK))
      return true;
  for (size_t i = 0; i < earlier->count; i++) {
    const struct note *cause = earlier->items[i].note;
    bool same = cause->pid == note->pid;
    if (note->kind == NOTE_SIGNAL
            ? cause->kind == NOTE_SIGNAL && (same || is_system_path(note->process->program))
            : same && note->kind == NOTE_INDIRECT_LEAK && is_leak(cause))
      return true;
  }
  return false;
}

/* One that waits for another thread or process is the least likely to be the cause. */
static const struct note *likeliest_thread(const struct trace *trace) {
  const struct note *best = NULL;
  int best_score = -1;
  pid_t steered = 0;
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
    steered = note->kind == NOTE_HIT ? note->pid : steered;
    if (note->kind != NOTE_THREAD)
      continue;
    bool waits = false;
    for (size_t i = 0; i < note->stack.count && note->stack.frames[i].is_system; i++)
      waits |= has_word(note->stack.frames[i].function, "join,wait4,waitpid,waitid");
    int score = 8 * !is_system_path(note->process->program) + 4 * !waits +
                2 * (note->pid == steered) + (*note->text == 'R');
    if (score > best_score) {
      best = note;
      best_score = score;
    }
  }
  return best;
}

struct faults find_faults(const struct trace *trace, struct outcome outcome,
                          const struct baseline *baseline) {
  struct faults faults = {0};
  for (int indirect = 0; indirect < 2; indirect++)
    for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
      struct fault fault = fault_of(note);
      if (*fault.failure.text && (note->kind == NOTE_INDIRECT_LEAK) == indirect &&
          !is_consequence(trace, &faults, note) && is_new(baseline, trace, &fault))
        faults_add(&faults, fault.failure.text, note);
    }
  if (outcome.kind == OUTCOME_TIMEOUT)
    faults_add(&faults, "timeout", likeliest_thread(trace));
  else if (outcome.kind == OUTCOME_SIGNAL && !faults.count)
    faults_add(&faults, name_outcome(outcome).text, NULL);
  return faults;
}
