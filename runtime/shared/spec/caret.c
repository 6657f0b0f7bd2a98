/* Shows where in a user's text the fault is. */
#include "shared/base/sink.h"

#include <string.h>

void sink_caret(struct sink *sink, struct span text, const char *at) {
  enum { CONTEXT = 60 };
  struct span before = {at - text.begin > CONTEXT ? at - CONTEXT : text.begin, at};
  struct span after = {at, text.end - at > CONTEXT ? at + CONTEXT : text.end};
  const char *indent = before.begin == text.begin ? "  " : "  ...";
  sink_text(sink, indent);
  sink_printable_span(sink, (struct span){before.begin, after.end});
  sink_text(sink, after.end == text.end ? "\n" : "...\n");
  sink_repeat(sink, ' ', strlen(indent) + printable_width(before));
  sink_text(sink, "^\n");
}
