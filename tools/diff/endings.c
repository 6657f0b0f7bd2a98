/* Tells the processes that were cut short from those that left on purpose. A run that was cut short
   has fewer calls, which would look like an improvement. */
#include "changes.h"

#include "shared/rows/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A pid is used again, but only this process has the live data file with its start time mapped. */
static bool is_still_running(const struct process_row *process) {
  char *path = format_text("/proc/%" PRIu64 "/maps", process->pid);
  char *own_file =
      format_text("-%" PRIu64 "-%" PRIu64 PROFILE_SUFFIX, process->pid, process->started);
  FILE *maps = fopen(path, "re");
  char *line = NULL;
  bool is_running = false;
  for (size_t size = 0; maps && !is_running && getline(&line, &size, maps) > 0;)
    is_running = strstr(line, own_file);
  if (maps)
    fclose(maps);
  free(line);
  free(own_file);
  free(path);
  return is_running;
}

/* Runs of earlier releases do not say. There a child is known by having started while another
   process of its program ran. The processes are in the order of their starts. */
static bool is_child(const struct table *processes, size_t index) {
  const struct process_row *process = processes->rows[index];
  while (process->origin == STARTED_SOMEHOW && index-- > 0) {
    const struct process_row *earlier = processes->rows[index];
    if (process->started < earlier->started + earlier->elapsed &&
        strcmp(process->program, earlier->program) == 0 &&
        strcmp(process->host, earlier->host) == 0)
      return true;
  }
  return process->origin == STARTED_BY_FORK;
}

/* Libraries that are built without instr often fork and then call exec or _exit, which nothing
   records. So a child is taken to have done that, unless its parent saw a signal end it. */
void count_endings(struct endings *endings, const struct table *processes) {
  for (size_t i = 0; i < processes->count; i++) {
    const struct process_row *process = processes->rows[i];
    if (process->complete && process->finished)
      continue;
    if (!process->complete || process->ending == ENDED_BY_SIGNAL)
      endings->cut_short++;
    else if (process->ending != END_UNSEEN)
      endings->left_on_purpose++;
    else
      ++*(is_child(processes, i) && !is_still_running(process) ? &endings->unseen_children
                                                               : &endings->cut_short);
  }
}
