/* The format is described in lcov's geninfo(1). */
#include "export.h"

#include "base/cli.h"
#include "base/keyed.h"
#include "doubts.h"
#include "shared/base/hash.h"
#include "shorten.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct tracefile {
  struct sink *sink;
  const char *source_root;
  struct arena arena;
  size_t missing_files;
  const char *first_missing;
};

static int place_order(const void *left, const void *right) {
  const struct function_row *a = left;
  const struct function_row *b = right;
  int order = strcmp(a->file, b->file);
  order = order ? order : COMPARE_NUMBERS(a->line, b->line);
  return order ? order : strcmp(a->symbol, b->symbol);
}

static void write_count(struct sink *sink, const char *key, uint64_t count, const char *end) {
  sink_text(sink, key);
  sink_unsigned(sink, count);
  sink_text(sink, end);
}

/* A #line may give 0, but the format counts lines from 1. */
static uint64_t line_of(const struct function_row *function) {
  return function->line ? function->line : 1;
}

struct symbol_uses {
  uint64_t key; /* a hash of the symbol */
  size_t count;
};

static struct symbol_uses *uses_of(struct table *uses, const char *symbol, struct arena *arena) {
  return keyed_row(uses, hash_string(0, symbol), sizeof(struct symbol_uses), arena);
}

/* A reader ends a name at a comma, and adds up the functions of a file that have one name. A file
   can define a symbol twice, on both sides of an #if. */
static void write_name(struct sink *sink, const struct function_row *function, bool is_ambiguous) {
  const char *rest = function->symbol;
  for (const char *comma; (comma = strchr(rest, ',')); rest = comma + 1) {
    sink_printable_span(sink, (struct span){rest, comma});
    sink_text(sink, "\\x2c");
  }
  sink_printable(sink, *function->symbol ? rest : "?");
  if (is_ambiguous)
    write_count(sink, "@", function->line, "");
  sink_text(sink, "\n");
}

static void write_functions(struct sink *sink, struct function_row *const *rows, size_t count) {
  struct arena scratch = {0};
  struct table uses = {0};
  size_t called = 0;
  for (size_t i = 0; i < count; i++)
    uses_of(&uses, rows[i]->symbol, &scratch)->count++;
  for (size_t i = 0; i < count; i++) {
    write_count(sink, "FN:", line_of(rows[i]), ",");
    write_name(sink, rows[i], uses_of(&uses, rows[i]->symbol, &scratch)->count > 1);
  }
  for (size_t i = 0; i < count; i++) {
    write_count(sink, "FNDA:", rows[i]->calls, ",");
    write_name(sink, rows[i], uses_of(&uses, rows[i]->symbol, &scratch)->count > 1);
    called += rows[i]->calls > 0;
  }
  write_count(sink, "FNF:", count, "\n");
  write_count(sink, "FNH:", called, "\n");
  arena_free(&scratch);
}

/* genhtml drops a file that has no lines. The line where a function starts runs once for each call,
   which is also how gcov counts it. */
static void write_lines(struct sink *sink, struct function_row *const *rows, size_t count) {
  size_t found = 0;
  size_t hit = 0;
  for (size_t next = 0; next < count; found++) {
    uint64_t line = line_of(rows[next]);
    uint64_t calls = 0;
    for (; next < count && line_of(rows[next]) == line; next++)
      calls = add_counts(calls, rows[next]->calls);
    write_count(sink, "DA:", line, ",");
    write_count(sink, "", calls, "\n");
    hit += calls > 0;
  }
  write_count(sink, "LF:", found, "\n");
  write_count(sink, "LH:", hit, "\n");
}

static void write_path(struct tracefile *trace, const char *file) {
  if (*file != '/' && trace->source_root)
    file = ARENA_JOIN(&trace->arena, trace->source_root, "/", file);
  char *path = printable_copy(file, "");
  if (access(path, R_OK) != 0 && !trace->missing_files++)
    trace->first_missing = file;
  sink_text(trace->sink, "SF:");
  sink_text(trace->sink, path);
  sink_text(trace->sink, "\n");
  free(path);
}

static void write_record(struct tracefile *trace, struct function_row *const *rows, size_t count) {
  sink_text(trace->sink, "TN:\n");
  write_path(trace, rows[0]->file);
  write_functions(trace->sink, rows, count);
  write_lines(trace->sink, rows, count);
  sink_text(trace->sink, "end_of_record\n");
}

/* The format has no place for these. */
static void warn_of_doubts(const struct tracefile *trace, const struct snapshot *snapshot) {
  bool may_have_been_called = false;
  for (size_t i = 0; i < snapshot->functions.count; i++) {
    const struct function_row *row = snapshot->functions.rows[i];
    may_have_been_called |= !row->exact && !row->calls;
  }
  struct output errors;
  struct sink *sink = output_to_stream(&errors, stderr, "stderr");
  write_process_doubts(sink, &snapshot->processes, "instr: ");
  write_count_doubts(sink, &snapshot->functions, "instr: ");
  write_doubt(sink, may_have_been_called, "instr: ",
              "the compiler may have removed all the calls of some functions; --never-called marks "
              "them with ~\n");
  sink_flush(sink);
  if (trace->missing_files)
    complain("genhtml will not find %zu source file%s %s from here; %s", trace->missing_files,
             trace->missing_files == 1 ? "," : "s, such as", trace->first_missing,
             *trace->first_missing == '/' ? "--exclude-file leaves files out"
                                          : "--source-root says where relative paths start");
}

void export_lcov(struct sink *sink, const struct snapshot *snapshot, const char *source_root) {
  struct tracefile trace = {.sink = sink, .source_root = source_root};
  size_t count = snapshot->functions.count;
  struct function_row **rows = allocate(count, sizeof(void *));
  for (size_t i = 0; i < count; i++)
    rows[i] = snapshot->functions.rows[i];
  sort_rows((void **)rows, count, place_order);
  if (count && !*rows[0]->file)
    die("--format=lcov needs each function's file, which a report saved with --group-by=file "
        "lacks");
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && strcmp(rows[first]->file, rows[end]->file) == 0)
      end++;
    write_record(&trace, rows + first, end - first);
  }
  warn_of_doubts(&trace, snapshot);
  arena_free(&trace.arena);
  free(rows);
}
