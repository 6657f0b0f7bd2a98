/* Writes a finished snapshot. The runtime and the command share this code, so
   it uses no stdio, malloc or locale. Failures are left in sink->error. */
#ifndef INSTR_REPORT_REPORT_H
#define INSTR_REPORT_REPORT_H

#include "common/sink.h"
#include "profile/snapshot.h"

#define REPORT_FORMAT "instr-report"
enum { REPORT_VERSION = 1 };

struct text_table;

/* With the rest zero, the text is complete and plain. */
struct text_options {
  /* Files below this folder are shown relative to it. May be NULL. */
  const char *base_folder;
  /* Gives a symbol's signature, or NULL, for rows that would look alike.
     Without it, such rows show their symbols. */
  const char *(*signature)(const char *symbol, struct arena *arena);
  size_t most_rows;             /* in each table */
  const struct snapshot *whole; /* what shares are of, if the rows are a selection */
  const char *function_noun;    /* what a row of functions stands for, if they are grouped */
  const char *function_title;
  const char *title_start; /* in place of the empty line before a title */
  const char *title_end;
  void (*lay_out)(struct sink *sink, const struct text_table *table,
                  const struct text_options *options);
};

void report_text(struct sink *sink, const struct snapshot *snapshot,
                 const struct text_options *options);
void report_json(struct sink *sink, const struct snapshot *snapshot);

/* Each of those is two halves: the processes and functions, then all the other measures.
   A program links the second only if it has such measures. */
void report_text_counts(struct sink *sink, const struct snapshot *snapshot,
                        const struct text_options *options);
void report_text_measures(struct sink *sink, const struct snapshot *snapshot,
                          const struct text_options *options);
void report_json_counts(struct sink *sink, const struct snapshot *snapshot);
void report_json_measures(struct sink *sink, const struct snapshot *snapshot);
/* What that writes if there are none. */
extern const char json_without_measures[];

/* A quoted JSON string. Bytes that are not UTF-8 become the text \xNN. */
void json_write_string(struct sink *sink, const char *text);

/* An amount in a readable unit: "1.25 ms" for ns, "3.00 KiB" for bytes. */
void sink_amount(struct sink *sink, uint64_t amount, const char *unit);
/* The buckets that are not empty, as "0:3 4-7:1". */
void sink_histogram(struct sink *sink, const struct loop_row *row);
bool is_mostly_overhead(const struct scope_row *row);
/* Whether it is an integer that fits; if so, it is put in *integer. */
bool is_whole_number(long double number, int64_t *integer);

/* The part of `path` below `folder`, or all of it. */
const char *path_below(const char *path, const char *folder);

#endif
