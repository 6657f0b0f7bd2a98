/* One line on stderr that is redrawn in place. Only a terminal gets it. */
#ifndef INSTR_TOOLS_BASE_PROGRESS_H
#define INSTR_TOOLS_BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

void progress_show(uint64_t done, uint64_t total, const char *note);
/* For work whose total is not known. */
void progress_note(const char *note);
/* Keeps errno. */
void progress_clear(void);

/* Work that shows its progress only once it has turned out to be slow. */
struct slow_work {
  double next_showing; /* by seconds_now */
  bool shown;
};

/* Quiet work never shows it. */
struct slow_work progress_start(bool quiet);
void progress_if_slow(struct slow_work *work, uint64_t done, uint64_t total, const char *note);
void progress_finish(const struct slow_work *work);

#endif
