/* INSTR_HEAP: the numbers of the allocations that fail. */
#include "heap/heap.h"

#include "os/environment.h"
#include "os/system.h"
#include "probe/probe.h"
#include "shared/spec/counter_spec.h"

#include <unistd.h>

static bool numbering;
static bool stops;
static struct hit_range failing = {-1, -1};
static _Atomic int64_t next_hit;

bool heap_start(void) {
  const char *range = setting("INSTR_HEAP");
  struct parse_error error;
  numbering = true;
  stops = setting("INSTR_HEAP_BREAK");
  return !range || span_is(span_of(range), "none") ||
         hit_range_parse(&failing, span_of(range), &error);
}

bool allocation_fails(const char *function, const void *caller) {
  /* Before libc has started, only a sanitizer allocates. */
  if (!numbering || !environ)
    return false;
  int64_t hit = next_hit++;
  struct first_frame first = {caller, 0};
  tracer_count_hit(&tracer, hit);
  if (tracer.tells_stacks_apart)
    tracer_count_stack(&tracer, hit, first);
  if (!tracer.chosen || hit < failing.first || hit > failing.last)
    return false;
  if (hit == failing.first) {
    tracer_note(&tracer, NOTE_HIT, hit, function, first);
    if (stops)
      breakpoint();
  }
  return true;
}
