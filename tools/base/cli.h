/* What every subcommand shares: exit statuses, messages, memory and output. */
#ifndef INSTR_TOOLS_BASE_CLI_H
#define INSTR_TOOLS_BASE_CLI_H

#include "shared/base/arena.h"
#include "shared/base/sink.h"

#include <getopt.h>
#include <stdio.h>

enum status {
  STATUS_DONE = 0,
  STATUS_FOUND = 1,     /* something that fails a check */
  STATUS_NO_ANSWER = 1, /* to a search */
  STATUS_TROUBLE = 2,
  STATUS_INCOMPLETE = 3, /* nothing was found, but not all was looked at */
};

struct subcommand {
  const char *name;
  const char *summary;
  const char *help;
  enum status (*run)(int argc, char **argv);
};

extern const struct subcommand diff_subcommand, merge_subcommand, top_subcommand,
    suggest_subcommand, blame_subcommand, run_subcommand;
extern const struct subcommand report_subcommand, events_subcommand, bisect_subcommand,
    sweep_subcommand, cc_subcommand, cxx_subcommand;

/* Prints an `instr:` line on stderr. The text may hold anything. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);
/* The same, then exits with STATUS_TROUBLE. */
__attribute__((format(printf, 1, 2))) _Noreturn void die(const char *format, ...);

/* getopt_long, except that it answers --help and exits on a bad option. */
int next_option(int argc, char **argv, const char *letters, const struct option *options,
                const struct subcommand *subcommand);
#define HELP_OPTION                                                                                \
  { "help", no_argument, NULL, 'h' }

/* These read an option's value, and exit if it is not a number in the range. The
   second allows `unit` after it. */
int64_t number_option(const char *option, const char *value, int64_t least, int64_t most);
double positive_real(const char *option, const char *text, const char *unit);

/* The position of `value` among words that are separated by commas. Exits if it is none. */
int choose(const char *what, const char *value, const char *words);
static inline bool is_json_format(const char *name) { return choose("format", name, "text, json"); }

/* These exit when memory runs out. The caller frees the result. */
void *allocate(size_t count, size_t size);
/* Makes room for one more in an array that has only ever grown this way. */
void *make_room(void *array, size_t count, size_t size);
__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);
/* The same, but the arena owns it. */
__attribute__((format(printf, 2, 3))) const char *arena_format(struct arena *arena,
                                                               const char *format, ...);

/* A steady clock, from an arbitrary start. */
double seconds_now(void);

/* A string that is written as a stream. */
struct text {
  FILE *stream;
  char *string;
  size_t size;
};

FILE *text_open(struct text *text);
/* The caller frees the result. */
char *text_close(struct text *text);

/* A report's destination. */
struct output {
  struct sink sink;
  FILE *file;
  const char *name;
  char buffer[8192];
};

/* NULL or "-" is stdout. Both calls exit if the output cannot be written. */
struct sink *output_open(struct output *output, const char *path);
void output_close(struct output *output);
/* For a stream that is already open. Use sink_flush when done. */
struct sink *output_to_stream(struct output *output, FILE *file, const char *name);
/* sink_printable, for text that was made for it. It frees `text`. */
void put_printable(struct sink *sink, char *text);

#endif
