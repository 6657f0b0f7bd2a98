#include "outputs.h"

#include "base/cli.h"
#include "base/keyed.h"
#include "parts.h"

#include <stdlib.h>
#include <string.h>

static bool descends_from(const struct traced_process *process,
                          const struct traced_process *first) {
  while (process && process->index > first->index)
    process = process->parent;
  return process == first;
}

static struct sample sample_of(const struct traced_output *output) {
  return (struct sample){output->start, output->size, output->hash,
                         output->flags & OUTPUT_IS_OPAQUE};
}

/* Streams */

/* A child's stdout may be a pipe to its parent, and is then no output of the program's. */
static bool belongs_to_stream(const struct traced_output *output, enum output_kind kind,
                              const struct traced_process *first) {
  return output->kind == kind && output->size && descends_from(output->process, first) &&
         (kind == TO_STDERR || output->inode == first->inode_of_stdout);
}

/* One process after another, which is the same in every run even if they race. */
static struct sample join_stream(const struct trace *trace, const struct traced_process *first,
                                 enum output_kind kind, struct arena *arena) {
  struct sample joined = {0};
  struct text text;
  FILE *out = text_open(&text);
  bool has_kept_all = true;
  for (size_t i = 0; i < trace->output_count; i++) {
    const struct traced_output *output = trace->outputs[i];
    if (!belongs_to_stream(output, kind, first))
      continue;
    if (has_kept_all && joined.size < LONGEST_KEPT_OUTPUT)
      fwrite(output->start.begin, 1, span_length(output->start), out);
    has_kept_all &= (int64_t)span_length(output->start) == output->size;
    joined.size += output->size;
    joined.hash += output->hash;
    joined.is_opaque |= (output->flags & OUTPUT_IS_OPAQUE) != 0;
  }
  text_close(&text);
  char *bytes = arena_copy(arena, text.string, text.size);
  joined.start = (struct span){bytes, bytes + text.size};
  free(text.string);
  return joined;
}

/* Files */

/* The process that ended last has seen a file last. */
static void gather_files(struct outputs *outputs, const struct trace *trace,
                         const struct traced_process *first) {
  for (size_t i = 0; i < trace->output_count; i++) {
    const struct traced_output *output = trace->outputs[i];
    if (output->kind != TO_FILE || !descends_from(output->process, first))
      continue;
    const char *path = plain_path(&(struct file_use){.path = output->path, .size = NO_FILE});
    struct written_file *file =
        keyed_row(&outputs->files, hash_string(0, path), sizeof *file, &outputs->arena);
    uint32_t meant = (file->flags | output->flags) & OUTPUT_IS_MEANT;
    if (output->read_at >= file->read_at)
      *file = (struct written_file){
          file->key, path, output->flags, output->inode, output->read_at, sample_of(output)};
    file->flags |= meant;
  }
}

void gather_outputs(struct outputs *outputs, const struct trace *trace,
                    const struct traced_process *first, struct span captured) {
  *outputs = (struct outputs){.is_unseen = !(first->flags & PROCESS_PROBED)};
  const struct traced_process *last = first;
  for (size_t i = first->index; i < trace->count; i++) {
    const struct traced_process *process = trace->processes[i];
    if (!descends_from(process, first))
      continue;
    last = process->pid == first->pid ? process : last;
    outputs->may_race |= process->pid != first->pid || process->flags & PROCESS_THREADS_SHARE_HITS;
    outputs->bytes_written += process->bytes_written;
  }
  outputs->has_succeeded = last->end == END_EXIT && !exit_status_of(last);
  size_t size = span_length(captured);
  for (enum output_kind kind = TO_STDOUT; kind <= TO_STDERR; kind++)
    outputs->streams[kind] =
        outputs->is_unseen
            ? (struct sample){captured, (int64_t)size, hash_bytes(0, captured.begin, size), false}
            : join_stream(trace, first, kind, &outputs->arena);
  gather_files(outputs, trace, first);
}
