#include "folded.h"

#include "cli.h"
#include "demangle.h"
#include "report/text_parts.h"

#include <stdlib.h>
#include <string.h>

/* A semicolon would end the frame, and flamegraph.pl takes a space and a number at
   its end for a second count. */
static void write_frame(struct sink *sink, const char *name) {
  const char *last_space = strrchr(name, ' ');
  if (last_space && last_space[1 + strspn(last_space + 1, "0123456789.")])
    last_space = NULL;
  struct span piece = {name, name};
  for (; *piece.end; piece.end++) {
    if (*piece.end != ';' && piece.end != last_space)
      continue;
    sink_printable_span(sink, piece);
    sink_text(sink, *piece.end == ';' ? "\\x3b" : "_");
    piece.begin = piece.end + 1;
  }
  sink_printable_span(sink, piece);
  sink_text(sink, *name ? "" : "?");
}

static void write_stack(struct sink *sink, const char *const *frames, size_t count,
                        uint64_t value) {
  for (size_t i = 0; value && i < count; i++) {
    write_frame(sink, frames[i]);
    sink_text(sink, i + 1 < count ? ";" : " ");
  }
  if (value) {
    sink_unsigned(sink, value);
    sink_text(sink, "\n");
  }
}

static const char **labels_of(void *const *rows, size_t count, struct arena *arena) {
  return choose_labels(rows, count, count, &(struct text_options){.signature = signature_of},
                       arena);
}

static void write_calls(struct sink *sink, const struct table *functions, struct arena *arena) {
  const char **labels = labels_of(functions->rows, functions->count, arena);
  for (size_t i = 0; i < functions->count; i++)
    write_stack(sink, &labels[i], 1, ((const struct function_row *)functions->rows[i])->calls);
}

static size_t first_scope_to_write(const struct table *scopes) {
  for (size_t i = 0; i < scopes->count; i++)
    if (strcmp(((const struct scope_row *)scopes->rows[i])->metric, "time") == 0)
      return i;
  return 0;
}

static void write_paths(struct sink *sink, const struct snapshot *snapshot, struct arena *arena) {
  size_t first = first_scope_to_write(&snapshot->scopes);
  struct scope_row *const *scopes = (struct scope_row *const *)snapshot->scopes.rows + first;
  size_t count = 1;
  while (first + count < snapshot->scopes.count && is_same_metric(scopes[0], scopes[count]))
    count++;
  const char **labels = labels_of((void *const *)scopes, count, arena);
  const char **frames = arena_allocate(arena, snapshot->paths.count * sizeof *frames);
  bool any_path = false;
  for (size_t i = 0; i < snapshot->paths.count; i++) {
    const struct path_row *path = snapshot->paths.rows[i];
    if (!is_same_metric(path->scope, scopes[0]))
      continue;
    any_path = true;
    for (const struct path_row *frame = path; path->flat && frame; frame = frame->parent)
      frames[frame->depth] = labels[frame->scope->index - first];
    write_stack(sink, frames, path->depth + 1, path->flat);
  }
  /* A JSON report need not have the tree. */
  for (size_t i = 0; !any_path && i < count; i++)
    write_stack(sink, &labels[i], 1, scopes[i]->flat);
}

void export_folded(struct sink *sink, const struct snapshot *snapshot) {
  struct arena scratch = {0};
  if (snapshot->scopes.count)
    write_paths(sink, snapshot, &scratch);
  else
    write_calls(sink, &snapshot->functions, &scratch);
  arena_free(&scratch);
}
