/* Which calls are to be failed, and the settings that fail each. */
#include "sweep.h"

#include "base/keyed.h"
#include "trial/secrets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* Seconds that the command's other processes get, after it has ended. If some had to be killed in
 * the clean run, every trial would wait that long, so at first they get much less. */
static const double full_linger = 2;
static const double short_linger = 0.05;

/* A number is enough while one thread makes the calls, in the same order every time. Finding a call
   by its stack means unwinding at every call before it. */
static bool has_steady_numbers(const struct sweep *sweep, const struct traced_process *process) {
  return !(process->flags & PROCESS_THREADS_SHARE_HITS) &&
         total_of_program(sweep->clean, process).order ==
             total_of_program(sweep->again, process).order;
}

/* If each thread has its own share of the work, a call is best found within its thread. If they
   take work from a queue, only the count in the whole process stays the same. */
static bool is_shared_alike(const struct sweep *sweep, const struct attempt *attempt) {
  return total_of_stack(sweep->clean, attempt->process, attempt->stack).sharing ==
         total_of_stack(sweep->again, attempt->process, attempt->stack).sharing;
}

/* Whether the runs that were planned before this one had the call, or with --by-stack its stack. */
static bool is_planned_already(const struct sweep *sweep, const struct clean_run *run,
                               const struct attempt *attempt) {
  int64_t turn = sweep->by_stack ? 0 : attempt->turn;
  bool is_planned = turn < total_of_stack(sweep->clean, attempt->process, attempt->stack).most;
  for (size_t i = 0; sweep->unlike[i] != run; i++)
    is_planned |= turn < total_of_stack(sweep->unlike[i], attempt->process, attempt->stack).most;
  return is_planned;
}

size_t extend_plan(struct sweep *sweep, struct attempt attempt) {
  sweep->plan = make_room(sweep->plan, sweep->plan_size, sizeof attempt);
  sweep->plan[sweep->plan_size] = attempt;
  return sweep->plan_size++;
}

/* Later calls are then failed only under the same call into the user's code. */
static bool persists_within(const struct sweep *sweep) {
  return sweep->persistent && sweep->within.typed;
}

static void add_attempt(struct sweep *sweep, const struct clean_run *run, struct attempt attempt,
                        struct raw_stack *stack) {
  bool is_unusual = run != sweep->clean;
  if (attempt.hit < sweep->range.first || attempt.hit > sweep->range.last ||
      (is_unusual && is_planned_already(sweep, run, &attempt)))
    return;
  attempt.selector = attempt.process->selector;
  attempt.thread = is_shared_alike(sweep, &attempt) ? attempt.thread : 0;
  attempt.is_by_stack =
      is_unusual || persists_within(sweep) || !has_steady_numbers(sweep, attempt.process);
  attempt.run = run;
  attempt.place = place_of_call(&sweep->within, attempt.process, stack);
  attempt.is_alone = !is_unusual && member_of(sweep, &attempt)->part &&
                     !member_of(sweep, &attempt)->part->why_not_alone;
  sweep->results.total += is_unusual;
  extend_plan(sweep, attempt);
}

static int attempt_order(const void *left, const void *right) {
  const struct attempt *a = left;
  const struct attempt *b = right;
  int order = COMPARE_NUMBERS(a->process->index, b->process->index);
  return order ? order : COMPARE_NUMBERS(a->hit, b->hit);
}

/* Of the threads that have one stack in one process, those with the lowest and the highest name. */
struct outer_threads {
  uint64_t key;
  const struct stack_tally *low, *high;
  int64_t count; /* in all named threads */
};

static struct outer_threads *outer_threads_of(struct table *all, const struct stack_tally *tally,
                                              struct arena *arena) {
  uint64_t key = hash_bytes(tally->stack->identity, &tally->process->index, sizeof(size_t));
  return keyed_row(all, key, sizeof(struct outer_threads), arena);
}

/* Which thread comes first or last varies, so two of them stand for that by their names. */
static void plan_ends_of_stacks(struct sweep *sweep, const struct clean_run *run) {
  const struct stack_tally *end = run->trace.tallies + run->trace.tally_count;
  struct table all = {0};
  struct arena scratch = {0};
  for (const struct stack_tally *each = run->trace.tallies; each < end; each++) {
    if (!each->thread)
      continue;
    struct outer_threads *outer = outer_threads_of(&all, each, &scratch);
    outer->low = !outer->low || each->thread < outer->low->thread ? each : outer->low;
    outer->high = !outer->high || each->thread > outer->high->thread ? each : outer->high;
    outer->count += each->count;
  }
  for (const struct stack_tally *each = run->trace.tallies; each < end; each++) {
    if (each->thread)
      continue;
    const struct outer_threads *outer = outer_threads_of(&all, each, &scratch);
    struct attempt attempt = {each->process, .hit = each->first_hit, .stack = each->stack->identity,
                              .thread = outer->count == each->count ? outer->low->thread : 0};
    add_attempt(sweep, run, attempt, each->stack);
    attempt.hit = each->last_hit;
    attempt.turn = each->count - 1;
    attempt.thread = outer->high ? outer->high->thread : 0;
    attempt.turn_in_thread = outer->high ? outer->high->count - 1 : 0;
    attempt.is_last = true;
    if (attempt.turn)
      add_attempt(sweep, run, attempt, each->stack);
  }
  arena_free(&scratch);
}

static void plan_run(struct sweep *sweep, struct clean_run *run, const struct clean_run *like) {
  const struct trace *trace = &run->trace;
  size_t start = sweep->plan_size;
  trace_choose_selectors(&run->trace, &like->trace);
  for (const struct listed_call *each = trace->calls; each < trace->calls + trace->call_count;
       each++)
    add_attempt(sweep, run,
                (struct attempt){each->process, .hit = each->hit, .stack = each->stack->identity,
                                 .turn = each->turn, .thread = each->thread,
                                 .turn_in_thread = each->turn_in_thread},
                each->stack);
  if (sweep->by_stack)
    plan_ends_of_stacks(sweep, run);
  if (sweep->plan_size > start)
    qsort(sweep->plan + start, sweep->plan_size - start, sizeof *sweep->plan, attempt_order);
}

void make_plan(struct sweep *sweep) {
  sweep->results.total = sweep->clean->hits;
  plan_run(sweep, sweep->clean, sweep->again);
  for (size_t i = 0; i < sweep->unlike_count; i++)
    plan_run(sweep, sweep->unlike[i], sweep->clean);
  order_plan(sweep);
}

double usual_seconds(const struct sweep *sweep, const struct attempt *attempt) {
  return attempt->is_alone ? member_of(sweep, attempt)->part->seconds : sweep->clean->seconds;
}

/* Settings */

/* With INSTR_CALL, the numbering of hits starts at the call itself. */
static int64_t number_of(const struct attempt *attempt) {
  return attempt->is_by_stack ? 0 : attempt->hit;
}

static const char *counter_name(const struct sweep *sweep, const struct attempt *attempt,
                                struct arena *arena) {
  const char *selector = attempt ? attempt->selector : NULL;
  return selector ? ARENA_JOIN(arena, sweep->experiment.counter, "{process:", selector, "}")
                  : sweep->experiment.counter;
}

static void steer_counter(const struct sweep *sweep, const struct attempt *attempt,
                          const char **variables, struct arena *arena) {
  const char *name = counter_name(sweep, attempt, arena);
  int64_t number = attempt ? number_of(attempt) : 0;
  struct hit_range failed = {number, sweep->persistent ? HIT_UNLIMITED : number};
  char *spec =
      hit_set_spec(&(struct hit_set){&failed, attempt && !attempt->is_control}, name, false);
  char *counters = with_users_counters(spec);
  variables[VARIABLE_COUNTER] = arena_string(arena, counters);
  variables[VARIABLE_WATCH] = attempt ? arena_format(arena, "%s=%" PRId64, name, number) : NULL;
  free(counters);
  free(spec);
}

static struct survey survey_of_clean_run(const struct sweep *sweep) {
  bool needs_all = sweep->by_stack || sweep->within.typed || sweep->range.last == HIT_UNLIMITED;
  return (struct survey){.tries_allocators = sweep->heap || sweep->leaks,
                         .records_origins = true,
                         .limit = needs_all ? HIT_UNLIMITED : sweep->range.last + 1,
                         .first_listed = sweep->by_stack ? HIT_UNLIMITED : sweep->range.first,
                         .records_traits = true};
}

static const char *call_of(const struct sweep *sweep, const struct attempt *attempt,
                           struct arena *arena) {
  const char *frames = sweep->within.typed ? arena_format(arena, "/%d", MOST_FRAMES) : "";
  if (persists_within(sweep))
    frames = arena_format(arena, "%s+%zu", frames, attempt->place->entry);
  return attempt->thread
             ? arena_format(arena, "%" PRIu64 "%s:%" PRId64 ":%" PRIu64, attempt->stack, frames,
                            attempt->turn_in_thread, attempt->thread)
             : arena_format(arena, "%" PRIu64 "%s:%" PRId64, attempt->stack, frames, attempt->turn);
}

/* As a run of its part alone knows it. */
static struct attempt within_part(const struct sweep *sweep, struct attempt attempt) {
  if (attempt.is_alone) {
    attempt.selector = member_of(sweep, &attempt)->selector;
    attempt.is_by_stack |= !member_of(sweep, &attempt)->is_numbered_alike;
  }
  return attempt;
}

struct trial_settings settings_for(const struct sweep *sweep, const struct attempt *planned,
                                   struct arena *arena) {
  struct trial_settings settings = sweep->experiment.settings;
  const char **variables = settings.variables;
  struct attempt own = planned ? within_part(sweep, *planned) : (struct attempt){0};
  const struct attempt *attempt = planned ? &own : NULL;
  const char *hits = attempt ? arena_format(arena, "%" PRId64 "%s", number_of(attempt),
                                            sweep->persistent ? "-" : "")
                             : "none";
  variables[VARIABLE_HEAP] = sweep->heap ? hits : NULL;
  variables[VARIABLE_IO] = sweep->io ? hits : NULL;
  if (uses_gates(sweep))
    steer_counter(sweep, attempt, variables, arena);
  settings.linger = full_linger;
  settings.survey = attempt ? settings.survey : survey_of_clean_run(sweep);
  settings.survey.records_files = true;
  /* The user's code may be far out, beneath the frames of a template library. */
  settings.survey.frames = sweep->within.typed ? MOST_FRAMES : 0;
  if (!attempt)
    return settings;
  if (attempt->is_alone)
    set_to_run_alone(&settings, member_of(sweep, attempt)->part);
  settings.survey.records_origins = attempt->is_recheck;
  settings.survey.fails_nothing = attempt->is_control;
  settings.has_spare_variable = attempt->run->has_spare_variable;
  variables[VARIABLE_PROCESS] = uses_gates(sweep) ? NULL : attempt->selector;
  variables[VARIABLE_CALL] = attempt->is_by_stack ? call_of(sweep, attempt, arena) : NULL;
  if (sweep->clean->killed && !attempt->waits_in_full && !attempt->is_alone)
    settings.linger = short_linger;
  return settings;
}

static bool is_the_command(const struct sweep *sweep, const struct attempt *attempt) {
  if (attempt->is_alone)
    return member_of(sweep, attempt)->part->process_count == 1;
  /* A script's interpreter has other arguments than the command. */
  return sweep->clean->trace.count == 1 &&
         words_are_equal(attempt->process->command, sweep->experiment.settings.command);
}

char *replay_of(const struct sweep *sweep, struct attempt attempt, const char *failure,
                bool in_gdb) {
  const struct part *part = attempt.is_alone ? member_of(sweep, &attempt)->part : NULL;
  attempt.is_alone =
      part && can_show_changes(part->origin.changes) && !any_holds_secret(part->command);
  /* The replay of a part leaves out some variables, which may change the numbers of its calls. */
  attempt.is_by_stack |= attempt.is_alone && sweep->experiment.settings.counts_variables;
  attempt = within_part(sweep, attempt);
  /* The trial wrote to a pipe. At a terminal, the program may make other calls before this one. */
  attempt.is_by_stack |= (sweep->io || attempt.process->flags & PROCESS_ASKS_FOR_TERMINAL) &&
                         (isatty(STDOUT_FILENO) || isatty(STDERR_FILENO));
  struct arena arena = {0};
  struct trial_settings settings = settings_for(sweep, &attempt, &arena);
  if (in_gdb && !uses_gates(sweep))
    settings.variables[VARIABLE_HEAP_BREAK] = "1";
  else if (in_gdb)
    settings.variables[VARIABLE_BREAK] = arena_format(
        &arena, "%s:%" PRId64, counter_name(sweep, &attempt, &arena), number_of(&attempt));
  settings.is_wrapped = !is_the_command(sweep, &attempt);
  settings.counts_variables &= !attempt.is_by_stack;
  settings.replay_keeps_status = sweep->clean_run_leaks;
  settings.replay_needs_library = !uses_gates(sweep) || sweep->leaks || attempt.is_by_stack ||
                                  attempt.process->flags & PROCESS_SANITIZED ||
                                  strcmp(failure, DOUBLE_FREE) == 0 ||
                                  strcmp(failure, INVALID_FREE) == 0;
  char *line = replay_line(&settings);
  arena_free(&arena);
  char *reset = sweep->reset ? command_text(WORDS("sh", "-c", sweep->reset)) : NULL;
  char *check = !in_gdb && strcmp(failure, CHECK_FAILED) == 0
                    ? command_text(WORDS("sh", "-c", sweep->check.command))
                    : NULL;
  char *all = format_text("%s%s%s%s%s", reset ? reset : "", reset ? " && " : "", line,
                          check ? "; INSTR_STATUS=$? " : "", check ? check : "");
  free(check);
  free(reset);
  free(line);
  return all;
}
