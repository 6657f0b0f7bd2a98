#include "export.h"

#include "base/cli.h"
#include "base/demangle.h"
#include "doubts.h"
#include "facts.h"
#include "shared/render/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NOTE "instr: "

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

static int text_order(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* A frame has no column for its place, and a reader adds up the frames that read alike. */
static const char **labels_of(const struct row_kind *kind, void *const *rows, size_t count,
                              struct arena *arena) {
  const char **labels =
      choose_labels(rows, count, count, &(struct text_options){.signature = signature_of}, arena);
  void **sorted = arena_allocate(arena, count * sizeof *sorted);
  for (size_t i = 0; i < count; i++)
    sorted[i] = &labels[i];
  sort_rows(sorted, count, text_order);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && text_order(sorted[first], sorted[end]) == 0)
      end++;
    for (size_t i = first; end - first > 1 && i < end; i++) {
      const char **label = sorted[i];
      struct facts row = facts_of(kind, rows[label - labels]);
      if (*row.file)
        *label = arena_format(arena, "%s (%s:%" PRIu64 ")", *label, row.file, row.line);
    }
  }
  return labels;
}

static void write_calls(struct sink *sink, const struct table *functions, struct arena *arena) {
  const char **labels = labels_of(&functions_kind, functions->rows, functions->count, arena);
  for (size_t i = 0; i < functions->count; i++)
    write_stack(sink, &labels[i], 1, ((const struct function_row *)functions->rows[i])->calls);
}

static size_t first_scope_to_write(const struct table *scopes) {
  for (size_t i = 0; i < scopes->count; i++)
    if (strcmp(((const struct scope_row *)scopes->rows[i])->metric, "time") == 0)
      return i;
  return 0;
}

static void write_paths(struct sink *sink, struct sink *notes, const struct snapshot *snapshot,
                        struct arena *arena) {
  size_t first = first_scope_to_write(&snapshot->scopes);
  struct scope_row *const *scopes = (struct scope_row *const *)snapshot->scopes.rows + first;
  size_t count = 1;
  while (first + count < snapshot->scopes.count && is_same_metric(scopes[0], scopes[count]))
    count++;
  const char **labels = labels_of(&scopes_kind, (void *const *)scopes, count, arena);
  write_tree_doubts(notes, &snapshot->scopes, scopes[0], NOTE);
  if (strcmp(scopes[0]->metric, "memory") == 0)
    write_partial_memory(notes, &snapshot->processes, NOTE);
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
  /* The format has no comments. */
  struct output errors;
  struct sink *notes = output_to_stream(&errors, stderr, "stderr");
  write_process_doubts(notes, &snapshot->processes, NOTE);
  if (snapshot->scopes.count) {
    write_paths(sink, notes, snapshot, &scratch);
  } else {
    write_count_doubts(notes, &snapshot->functions, NOTE);
    write_calls(sink, &snapshot->functions, &scratch);
  }
  sink_flush(notes);
  arena_free(&scratch);
}
