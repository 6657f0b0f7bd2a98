/* Which process and which call a trial means. */
#include "trial/tracer.h"

#include "os/system.h"
#include "shared/base/assertion.h"

#include <fcntl.h>
#include <unistd.h>

/* Reads the number after `sign`, or gives -1 if the text does not go on with that. */
static int64_t take_number(const char **text, char sign) {
  if ((sign && **text != sign) || !is_digit((*text)[sign != 0]))
    return -1;
  uint64_t number = 0;
  for (*text += sign != 0; is_digit(**text); ++*text)
    number = number * 10 + (uint64_t)(**text - '0');
  return (int64_t)(number & INT64_MAX);
}

/* The kernel puts the bytes that processes append in one order. Negative if this one has none. */
static long take_turn(const struct tracer *tracer, int64_t hash) {
  char name[sizeof TURN_FILE "9223372036854775807"];
  struct sink sink = sink_into(name, sizeof name);
  sink_text(&sink, TURN_FILE);
  sink_signed(&sink, hash);
  long folder = SYSTEM(openat, AT_FDCWD, tracer->folder, O_PATH | O_CLOEXEC);
  long file =
      SYSTEM(openat, folder, sink_string(&sink), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  uint64_t signals = signals_block();
  long turn = write_all(file, "", 1, -1) ? -1 : SYSTEM(lseek, file, 0, SEEK_CUR) - 1;
  signals_restore(signals);
  SYSTEM(close, file);
  SYSTEM(close, folder);
  return turn;
}

static long turn_among(struct tracer *tracer, int64_t hash) {
  for (size_t i = 0; i < tracer->turn_count; i++)
    if (tracer->turns[i].hash == hash)
      return tracer->turns[i].number;
  if (tracer->turn_count == MOST_TURNS)
    return -1;
  tracer->turns[tracer->turn_count] = (struct turn){hash, take_turn(tracer, hash)};
  return tracer->turns[tracer->turn_count++].number;
}

bool tracer_select(struct tracer *tracer, const char *selector, struct selection *selection) {
  ASSERT(tracer->process);
  int64_t hash = take_number(&selector, '\0');
  int64_t mask = take_number(&selector, '-');
  uint64_t own = hash_of_words(tracer->words, mask < 0 ? 0 : (uint64_t)mask);
  for (int64_t name; (name = take_number(&selector, '+')) >= 0;)
    if (tracer->traits)
      own = hash_with_trait(own, tracer->traits->items, tracer_read_traits(tracer), (uint32_t)name);
  int64_t turn = take_number(&selector, '.');
  selection->lineage = take_number(&selector, '/');
  if (hash < 0 || *selector || (turn >= 0 && !tracer->folder))
    return false;
  selection->has_family = own == (uint64_t)hash && (turn < 0 || turn_among(tracer, hash) == turn);
  return true;
}

bool tracer_choose_first_call(struct tracer *tracer) {
  const char *call = trial_setting(VARIABLE_CALL);
  if (!call)
    return true;
  tracer->first_call.is_set = true;
  tracer->first_call.stack = (uint64_t)take_number(&call, '\0');
  int64_t frames = take_number(&call, '/');
  tracer->frames = frames > 0 ? (size_t)frames : tracer->frames;
  tracer->first_call.entry = take_number(&call, '+');
  tracer->first_call.turn = take_number(&call, ':');
  tracer->first_call.thread = take_number(&call, ':');
  return tracer->first_call.turn >= 0 && !*call;
}

/* Returns the old limit. */
static int64_t raise_limit(_Atomic int64_t *limit, int64_t hit) {
  int64_t old = *limit;
  while (old <= hit && !atomic_compare_exchange_weak(limit, &old, hit + 1))
    continue;
  return old;
}

static void count_in_process(struct tracer *tracer, int64_t hit) {
  struct process_record *process = tracer->process;
  if (!raise_limit(&process->hit_limit, hit) || hit < process->first_hit)
    process->first_hit = process->lineage ? hit : 0;
  char *first = tracer->first_thread;
  if (first != thread_pointer() && !(process->flags & PROCESS_THREADS_SHARE_HITS) &&
      (first || !atomic_compare_exchange_strong(&tracer->first_thread, &first, thread_pointer())))
    process->flags |= PROCESS_THREADS_SHARE_HITS;
}

static uint64_t thread_name(void) { return __instr_thread_name ? __instr_thread_name() : 0; }

/* Returns how many earlier hits the tally has. */
static int64_t tally_hit(struct tracer *tracer, int64_t hit, record_id stack, uint64_t thread) {
  uint64_t owners[] = {id_of(tracer, tracer->process), stack, thread};
  uint64_t key = hash_bytes(JOURNAL_TALLY, owners, sizeof owners);
  struct tally_record *tally = journal_find(tracer, key);
  if (!tally && (tally = journal_reserve(tracer, sizeof *tally))) {
    tally->process = id_of(tracer, tracer->process);
    tally->stack = stack;
    tally->thread = thread;
    tally = journal_commit_keyed(tracer, tally, JOURNAL_TALLY, key);
  }
  if (!tally)
    return 0;
  int64_t turn = tally->count++;
  if (!turn)
    tally->first_hit = hit;
  raise_limit(&tally->hit_limit, hit);
  return turn;
}

static void survey_hit(struct tracer *tracer, int64_t hit, record_id stack) {
  uint64_t thread = thread_name();
  int64_t turn = tally_hit(tracer, hit, stack, 0);
  int64_t turn_in_thread = thread ? tally_hit(tracer, hit, stack, thread) : 0;
  struct call_record *call =
      hit >= tracer->journal->survey.first_listed ? journal_reserve(tracer, sizeof *call) : NULL;
  if (!call)
    return;
  call->process = id_of(tracer, tracer->process);
  call->stack = stack;
  call->hit = hit;
  call->turn = turn;
  call->thread = thread;
  call->turn_in_thread = turn_in_thread;
  journal_commit(call, JOURNAL_CALL);
}

static bool is_surveyed(const struct tracer *tracer, int64_t hit) {
  return tracer->journal && hit < tracer->journal->survey.limit;
}

static bool awaits_first_call(const struct tracer *tracer) {
  return tracer->first_call.is_set && !tracer->first_call.next_number;
}

bool tracer_unwinds_hit(const struct tracer *tracer, int64_t hit) {
  return is_surveyed(tracer, hit) || awaits_first_call(tracer) || tracer->first_call.entry_address;
}

int64_t tracer_count_hit(struct tracer *tracer, int64_t hit, struct call_site site) {
  count_in_process(tracer, hit);
  if (!tracer_unwinds_hit(tracer, hit))
    return tracer->first_call.is_set ? tracer->first_call.next_number++ : hit;
  struct recorded_stack stack = tracer_record_stack(tracer, site, tracer->frames);
  if (is_surveyed(tracer, hit))
    survey_hit(tracer, hit, stack.record);
  if (!tracer->first_call.is_set)
    return hit;
  if (tracer->first_call.entry_address)
    return stack.entry_address ? tracer->first_call.next_number++ : -1;
  if (stack.identity != tracer->first_call.stack ||
      (tracer->first_call.thread >= 0 && (uint64_t)tracer->first_call.thread != thread_name()) ||
      tracer->first_call.turns_seen++ != tracer->first_call.turn)
    return -1;
  tracer->first_call.next_number = 1;
  tracer->first_call.entry_address = stack.entry_address;
  return 0;
}
