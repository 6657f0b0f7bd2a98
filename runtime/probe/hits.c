/* Numbers the allocations and the I/O calls of a program, and says which of them fail. */
#include "probe/probe.h"

#include "os/system.h"
#include "shared/spec/counter_spec.h"

#include <errno.h>

static struct {
  bool fails_allocations, fails_io;
  bool stops;
  struct selection selection;
  struct hit_range failing;
  void (*at_failure)(void);
} settings = {.selection = {true, -1}, .failing = {-1, -1}};

static _Atomic int64_t next_hit;
static _Atomic record_id stack_of_failure;
static _Atomic enum call_job failing_job;

bool fails_allocations(void) { return settings.fails_allocations; }

bool fails_io(void) { return settings.fails_io; }

record_id failed_stack(void) { return stack_of_failure; }

int64_t hits_so_far(void) { return next_hit; }

bool hit_fails(const char *function, enum call_job job, struct call_site site) {
  /* Before libc has started, only a sanitizer makes calls. */
  static bool libc_has_started;
  libc_has_started = libc_has_started || environ || *program_invocation_name;
  if (!libc_has_started)
    return false;
  struct tracer *tracer = probe_tracer();
  int64_t hit = next_hit++;
  int64_t number = tracer_count_hit(tracer, hit, site);
  if (number < 0 || number < settings.failing.first || number > settings.failing.last ||
      !is_selected(tracer, settings.selection))
    return false;
  if (number == settings.failing.first) {
    failing_job = job;
    stack_of_failure =
        tracer_note(tracer, &(struct note_request){NOTE_HIT, hit, .strings = {function}}, site);
    settings.at_failure();
    if (settings.stops)
      breakpoint();
  }
  /* A full disk does not make reads or allocations fail. */
  return (job == failing_job || !settings.fails_io) &&
         !(tracer->journal && tracer->journal->survey.fails_nothing);
}

static bool read_range(enum trial_variable variable, const char *complaint) {
  const char *range = trial_setting(variable);
  if (range && !span_is(span_of(range), "none") &&
      !hit_range_parse(&settings.failing, span_of(range), &(struct parse_error){0}))
    refuse_to_run(complaint);
  return range;
}

void start_hits(void (*at_failure)(void)) {
  struct tracer *tracer = probe_tracer();
  const char *selector = trial_setting(VARIABLE_PROCESS);
  bool allocations = read_range(
      VARIABLE_HEAP,
      "instr: bad INSTR_HEAP; write the allocations to fail as N, FIRST-LAST, FIRST- or none\n");
  bool io =
      read_range(VARIABLE_IO,
                 "instr: bad INSTR_IO; write the calls to fail as N, FIRST-LAST, FIRST- or none\n");
  if (!allocations && !io)
    return;
  if (selector && !tracer_select(tracer, selector, &settings.selection))
    refuse_to_run("instr: bad INSTR_PROCESS; copy the whole line that sweep printed\n");
  if (!tracer_choose_first_call(tracer))
    refuse_to_run("instr: bad INSTR_CALL; copy the whole line that sweep printed\n");
  settings.stops = trial_setting(VARIABLE_HEAP_BREAK);
  settings.at_failure = at_failure;
  settings.fails_allocations = allocations;
  settings.fails_io = io;
}
