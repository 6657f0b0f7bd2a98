/* Whether the code of some plans fails: in the test, in the build, or in the compiler. */
#include "project.h"

#include "base/cli.h"
#include "shared/base/hash.h"

#include <stdlib.h>
#include <string.h>

/* The plugin says where GCC stopped, unless a signal killed it outright. */
struct words crash_site(const struct step *step) {
  static const char *nowhere[] = {"", ""};
  size_t count;
  struct words *lines = log_lines(log_of(step), "stopped", &count);
  if (!count)
    lines = log_lines(log_of(step), "running", &count);
  return count && lines[count - 1].count == 2 ? lines[count - 1] : (struct words){nowhere, 2};
}

static enum verdict judge_compiler(struct project *project) {
  const struct unit *source = project->refused;
  enum verdict verdict = VERDICT_PASSES;
  for (size_t i = 0; i < source->step_count && verdict == VERDICT_PASSES; i++) {
    const struct step *step = project_compile(project, source, i);
    if (has_ended(step, ENDED_CRASHED) &&
        (!project->crash_pass || strcmp(crash_site(step).items[0], project->crash_pass) == 0))
      verdict = VERDICT_FAILS;
    else if (!has_succeeded(step))
      verdict = VERDICT_UNRESOLVED;
  }
  return verdict;
}

/* A failure of the build is the same one if it is in the same source, or in none. */
static enum verdict judge_build(const struct project *project) {
  enum verdict verdict = failure_judge(&project->failure, &project->trial);
  bool any_refused = false;
  for (size_t i = 0; verdict == VERDICT_FAILS && i < project->unit_count; i++) {
    const struct unit *unit = project->units[i];
    if (!is_source(unit) || unit->last_build != project->builds)
      continue;
    for (size_t j = 0; j < unit->step_count; j++) {
      if (has_succeeded(&unit->steps[j]))
        continue;
      if (unit == project->refused)
        return VERDICT_FAILS;
      any_refused = true;
    }
  }
  return verdict == VERDICT_FAILS && (any_refused || project->refused) ? VERDICT_UNRESOLVED
                                                                       : verdict;
}

enum verdict project_test(struct project *project) {
  enum verdict verdict = VERDICT_UNRESOLVED;
  for (int i = 0; i == 0 || i < project->failure.repeats; i++) {
    project_run(project, words_until_null(project->test), project->timeout);
    project->tests++;
    enum verdict next = failure_judge(&project->failure, &project->trial);
    if (i > 0 && next != verdict) {
      complain("the test is inconsistent: with one build it %s and %s", verdict_text(verdict),
               verdict_text(next));
      exit(STATUS_NO_ANSWER);
    }
    verdict = next;
  }
  return verdict;
}

static uint64_t hash_of_code(struct project *project) {
  project_compile_all(project);
  uint64_t hash = hash_string(project->takes_shortcut, project->lto_plan);
  for (size_t i = 0; i < project->unit_count; i++) {
    const struct unit *unit = project->units[i];
    for (size_t j = 0; !unit->is_temporary && j < unit->step_count; j++) {
      const struct step *step = unit->is_link ? NULL : project_known_step(project, unit, j);
      hash += hash_string(hash_string(0, unit->path),
                          step && has_succeeded(step) ? step->code : unit->plan);
    }
  }
  return hash;
}

static enum verdict build_and_test(struct project *project) {
  if (project->fails_in == FAILS_IN_BUILD) {
    project_build(project);
    return judge_build(project);
  }
  return project_is_built(project) || project_build(project) ? project_test(project)
                                                             : VERDICT_UNRESOLVED;
}

void stop_as_inconsistent(void) {
  complain("the test is inconsistent: the same code both failed and passed, so no cause is named");
  complain("remove what varies between runs (threads, time, random seeds, files left behind, "
           "another build in this tree), or have the test repeat itself until it fails");
  exit(STATUS_NO_ANSWER);
}

enum verdict project_try(struct project *project, bool demanded) {
  static struct tried {
    uint64_t code;
    enum verdict verdict;
  } * tried;
  static size_t tried_count;
  if (project->fails_in == FAILS_IN_COMPILER)
    return judge_compiler(project);
  uint64_t code = hash_of_code(project);
  bool is_steady = project->failures && !project->misses;
  const struct tried *earlier = NULL;
  for (size_t i = 0; is_steady && i < tried_count; i++)
    if (tried[i].code == code)
      earlier = &tried[i];
  if (earlier && !demanded)
    return earlier->verdict;
  enum verdict verdict = build_and_test(project);
  if (earlier && (earlier->verdict == VERDICT_FAILS) != (verdict == VERDICT_FAILS))
    stop_as_inconsistent();
  tried = make_room(tried, tried_count, sizeof *tried);
  tried[tried_count++] = (struct tried){code, verdict};
  return verdict;
}
