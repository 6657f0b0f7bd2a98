#include "cli.h"

#include "shared/base/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void *checked(void *memory) {
  if (!memory) {
    fputs("instr: out of memory\n", stderr);
    exit(STATUS_TROUBLE);
  }
  return memory;
}

void *allocate(size_t count, size_t size) { return checked(calloc(count ? count : 1, size)); }

void *make_room(void *array, size_t count, size_t size) {
  bool full = (count & (count - 1)) == 0;
  return full ? checked(reallocarray(array, count ? 2 * count : 1, size)) : array;
}

FILE *text_open(struct text *text) {
  return text->stream = checked(open_memstream(&text->string, &text->size));
}

char *text_close(struct text *text) {
  return checked(fclose(text->stream) == 0 ? text->string : NULL);
}

void *pages_allocate(size_t size) { return allocate(1, size); }

void pages_free(void *pages, size_t size) {
  (void)size;
  free(pages);
}

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format, va_list values) {
  char *text;
  return checked(vasprintf(&text, format, values) < 0 ? NULL : text);
}

char *format_text(const char *format, ...) {
  va_list values;
  va_start(values, format);
  char *text = format_list(format, values);
  va_end(values);
  return text;
}

const char *arena_format(struct arena *arena, const char *format, ...) {
  va_list values;
  va_start(values, format);
  char *text = format_list(format, values);
  va_end(values);
  const char *copy = arena_string(arena, text);
  free(text);
  return copy;
}

struct sink *output_to_stream(struct output *output, FILE *file, const char *name) {
  output->file = file;
  output->name = name;
  output->sink = (struct sink){.buffer = output->buffer,
                               .capacity = sizeof output->buffer,
                               .drain = drain_to_stream,
                               .target = file};
  return &output->sink;
}

static void print_complaint(char *text) {
  struct output output;
  struct sink *sink = output_to_stream(&output, stderr, "stderr");
  sink_text(sink, "instr: ");
  sink_printable(sink, text);
  sink_text(sink, "\n");
  sink_flush(sink);
  free(text);
}

void complain(const char *format, ...) {
  va_list values;
  va_start(values, format);
  print_complaint(format_list(format, values));
  va_end(values);
}

void die(const char *format, ...) {
  va_list values;
  va_start(values, format);
  print_complaint(format_list(format, values));
  va_end(values);
  exit(STATUS_TROUBLE);
}

int next_option(int argc, char **argv, const char *letters, const struct option *options,
                const struct subcommand *subcommand) {
  opterr = 0;
  int option = getopt_long(argc, argv, letters, options, NULL);
  if (option == 'h') {
    fputs(subcommand->help, stdout);
    exit(STATUS_DONE);
  }
  if (option == ':')
    die("%s needs a value; see 'instr %s --help'", argv[optind - 1], subcommand->name);
  if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
    die("unknown option -%c; see 'instr %s --help'", optopt, subcommand->name);
  if (option == '?')
    die("unknown option %s; see 'instr %s --help'", argv[optind - 1], subcommand->name);
  return option;
}

struct sink *output_open(struct output *output, const char *path) {
  if (!path || strcmp(path, "-") == 0)
    return output_to_stream(output, stdout, "the output");
  FILE *file = fopen(path, "we");
  if (!file)
    die("cannot write %s: %s", path, strerror(errno));
  return output_to_stream(output, file, path);
}

void output_close(struct output *output) {
  int error = sink_flush(&output->sink);
  if ((output->file == stdout ? fflush(stdout) : fclose(output->file)) != 0 && !error)
    error = errno;
  if (error)
    die("cannot write %s: %s", output->name, strerror(error));
}

int choose(const char *what, const char *value, const char *words) {
  struct span given = span_trim(span_of(value));
  struct span list = span_of(words);
  struct span word;
  for (int position = 0; span_next_item(&list, &word); position++)
    if (span_length(given) == span_length(word) &&
        strncasecmp(given.begin, word.begin, span_length(word)) == 0)
      return position;
  die("unknown %s '%s'; choose from %s", what, value, words);
}

int64_t number_option(const char *option, const char *value, int64_t least, int64_t most) {
  int64_t number;
  struct parse_error error;
  if (!span_to_integer(span_of(value), &number, &error) || number < least || number > most)
    die("bad %s '%s'; give a whole number from %" PRId64 " to %" PRId64, option, value, least,
        most);
  return number;
}

double positive_real(const char *option, const char *text, const char *unit) {
  const double most = 1e9;
  char *end;
  double number = strtod(text, &end);
  if ((*end && strcmp(end, unit) != 0) || !(number > 0 && number <= most))
    die("%s must be a number above 0, not '%s'", option, text);
  return number;
}

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void put_printable(struct sink *sink, char *text) {
  sink_printable(sink, text);
  free(text);
}
