/* A trial's output. Of a long one only the start and the end are kept. */
#ifndef INSTR_TOOLS_TRIAL_CAPTURE_H
#define INSTR_TOOLS_TRIAL_CAPTURE_H

#include "shared/base/span.h"

#include <regex.h>
#include <sys/types.h>

/* A zeroed one is empty. */
struct capture {
  char *bytes;
  size_t size;
  size_t total;   /* with what was cut out */
  size_t scanned; /* for the wanted line */
  bool has_wanted_line;
  struct output_mark *marks;
  size_t mark_count;
};

static inline struct span capture_text(const struct capture *capture) {
  return capture->size ? (struct span){capture->bytes, capture->bytes + capture->size}
                       : span_of("");
}

/* Takes what is in the pipe, and looks for `wanted` in it, if that is not NULL. */
void capture_read(struct capture *capture, int pipe, const regex_t *wanted, bool is_last);
bool capture_matches(const struct capture *capture, const regex_t *regex);
/* The last line up to that process's end, or "" if nothing came while it ran. The caller frees it.
 */
char *capture_last_line(const struct capture *capture, pid_t pid);
void capture_free(struct capture *capture);

#endif
