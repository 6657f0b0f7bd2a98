#include "coverage.h"

#include "base/cli.h"
#include "doubts.h"
#include "shared/base/hash.h"
#include "shared/render/text.h"

#include <string.h>

struct file_row {
  struct function_row sum; /* comes first, so that the fields of a function apply to this row */
  uint64_t functions_called;
  uint64_t functions_total;
};

/* A report that was saved with --group-by=file no longer has the functions to count. */
static bool is_counted(const void *row) { return ((const struct file_row *)row)->functions_total; }

#define ROW struct file_row
static const struct row_kind *make_file_kind(struct arena *arena) {
  size_t count = 0;
  FOR_EACH_FIELD (field, &functions_kind)
    count++;
  /* There is room for two more fields, and for the empty one that ends the list. */
  struct field *fields = arena_allocate(arena, (count + 3) * sizeof *fields);
  memcpy(fields, functions_kind.fields, count * sizeof *fields);
  fields[count] = (struct field){FIELD(functions_called, SUM), .is_in_json = is_counted};
  fields[count + 1] = (struct field){FIELD(functions_total, SUM), .is_in_json = is_counted};
  struct row_kind *kind = arena_allocate(arena, sizeof *kind);
  *kind = functions_kind;
  kind->fields = fields;
  kind->row_size = sizeof(struct file_row);
  return kind;
}
#undef ROW

static int differs_from_path(const void *row, const void *path) {
  return strcmp(((const struct file_row *)row)->sum.name, path);
}

struct report_list list_files(const struct table *groups, const struct snapshot *whole,
                              const struct filter *filter, struct arena *arena) {
  struct table *files = arena_allocate(arena, sizeof *files);
  for (size_t i = 0; i < groups->count; i++) {
    struct file_row file = {.sum = *(const struct function_row *)groups->rows[i]};
    table_add(files, arena, hash_string(0, file.sum.name), &file, sizeof file);
  }
  for (size_t i = 0; i < whole->functions.count; i++) {
    struct facts function = facts_of(&functions_kind, whole->functions.rows[i]);
    struct file_row *file =
        table_find(files, hash_string(0, function.file), function.file, differs_from_path);
    if (file && filter_admits(filter, &function)) {
      file->functions_called += function.calls > 0;
      file->functions_total++;
    }
  }
  return (struct report_list){make_file_kind(arena), files};
}

struct file_table {
  struct file_row *const *rows;
  const char *base_folder;
  uint64_t all_calls;
};

static void fill_file(struct columns *columns, const void *context, size_t index) {
  const struct file_table *table = context;
  const struct file_row *row = table->rows[index];
  char buffer[64];
  struct sink figure = sink_into(buffer, sizeof buffer);
  if (is_counted(row)) {
    sink_text(&figure, "called ");
    sink_grouped(&figure, row->functions_called);
    sink_text(&figure, " of ");
    sink_grouped(&figure, row->functions_total);
  }
  cell_calls(columns, row->sum.calls, row->sum.exact);
  cell_share(columns, row->sum.calls, table->all_calls);
  cell_text(columns, sink_string(&figure));
  cell_text(columns, path_below(row->sum.name, table->base_folder));
}

void write_files(struct sink *sink, const struct table *files, const struct text_options *options) {
  struct file_table table = {(struct file_row *const *)files->rows, options->base_folder,
                             total_calls(&options->whole->functions)};
  struct file_row all = {0};
  size_t files_called = 0;
  bool any_inexact = false;
  for (size_t i = 0; i < files->count; i++) {
    const struct file_row *row = table.rows[i];
    files_called += row->sum.calls > 0;
    all.functions_called += row->functions_called;
    all.functions_total += row->functions_total;
    any_inexact |= !row->sum.exact && i < rows_shown(files->count, options);
  }
  start_title(sink, "Files: ", options);
  write_counted(sink, total_calls(files), "call");
  sink_text(sink, " to ");
  write_part(sink, files_called, files->count, "file");
  if (is_counted(&all)) {
    sink_text(sink, "; called ");
    write_part(sink, all.functions_called, all.functions_total, "function");
  }
  end_title(sink, options);
  write_table(sink,
              &(struct text_table){"file", "calls share functions file", ">%<p", files->count,
                                   fill_file, &table},
              options);
  sink_text(sink, any_inexact ? INEXACT_NOTE : "");
}

/* A run folder that is used again after an edit has each function that moved on two lines. The
   sources of a finished snapshot are in the order of their files. */
static void write_mixed_versions(struct sink *sink, const struct table *sources,
                                 const char *prefix) {
  struct source_row *const *rows = (struct source_row *const *)sources->rows;
  const char *last_mixed = "";
  size_t mixed = 0;
  for (size_t i = 1; i < sources->count; i++)
    if (strcmp(rows[i]->file, rows[i - 1]->file) == 0 && strcmp(rows[i]->file, last_mixed) != 0) {
      last_mixed = rows[i]->file;
      mixed++;
    }
  if (!mixed)
    return;
  sink_text(sink, prefix);
  sink_text(sink, "The run has several versions of ");
  sink_printable(sink, last_mixed);
  if (mixed > 1) {
    sink_text(sink, " and of ");
    write_counted(sink, mixed - 1, "other file");
  }
  sink_text(sink, ", so a function that moved is there twice.\n");
}

void write_coverage_doubts(struct sink *sink, const struct snapshot *whole, bool has_objects,
                           const char *prefix) {
  write_doubt(sink, !has_objects, prefix,
              "Not seen without --objects=PATH: code that was not linked, and programs that never "
              "ran.\n");
  write_mixed_versions(sink, &whole->sources, prefix);
}
