/* Whether a program has told anyone of a failure. In doubt it has, so that none is accused of a
   silence that it did not keep. */
#include "outputs.h"

#include "base/cli.h"
#include "base/keyed.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const char *const failure_words[] = {
    "error", "err:", "errno", "fail", "cannot", "can't", "can not", "could not", "couldn't",
    "unable", "warn", "fatal", "abort", "exception", "sorry", "problem", "invalid", "not ok",
    "memory", "alloc", "oom", "no space", "disk full", "too many open", "enomem", "enospc", "eio",
    "emfile", "unavailable", "not found", "no such", "missing", "skip", "retry", "retrying",
    "dropped", "lost", "incomplete", "truncated", "short read", "short write", "corrupt",
    "unexpected", "fallback", "falling back", "giving up"};
/* clang-format on */
enum { WORD_COUNT = sizeof failure_words / sizeof *failure_words };

struct tally {
  uint64_t key;
  int64_t count;
};

static void add(struct table *tallies, uint64_t key, struct arena *arena) {
  ((struct tally *)keyed_row(tallies, key, sizeof(struct tally), arena))->count++;
}

static void keep_most(struct table *most, const struct table *tallies, struct arena *arena) {
  for (size_t i = 0; i < tallies->count; i++) {
    const struct tally *now = tallies->rows[i];
    struct tally *known = keyed_row(most, now->key, sizeof *known, arena);
    known->count = now->count > known->count ? now->count : known->count;
  }
}

static bool exceeds(const struct table *tallies, const struct table *most) {
  for (size_t i = 0; i < tallies->count; i++) {
    const struct tally *now = tallies->rows[i];
    const struct tally *known = keyed_find(most, now->key);
    if (!known || now->count > known->count)
      return true;
  }
  return false;
}

/* Words */

/* A message may also be known by the program's name and a colon, which is counted as a last word.
 */
static void count_words(struct table *tallies, struct span bytes, const char *program,
                        struct arena *arena) {
  if (!span_length(bytes) || !is_text(bytes))
    return;
  char *lower = allocate(span_length(bytes) + 1, 1);
  for (size_t i = 0; i < span_length(bytes); i++)
    lower[i] = (char)tolower((unsigned char)bytes.begin[i]);
  for (size_t i = 0; i < WORD_COUNT; i++)
    for (const char *at = lower; (at = strstr(at, failure_words[i])); at++)
      if (strlen(failure_words[i]) > strlen("lost") || at == lower ||
          !isalpha((unsigned char)at[-1]))
        add(tallies, i, arena);
  char *prefix = program ? format_text("%s: ", basename(program)) : NULL;
  for (const char *at = lower; prefix && (at = strcasestr(at, prefix)); at++)
    add(tallies, WORD_COUNT, arena);
  free(prefix);
  free(lower);
}

static struct table words_of(const struct outputs *outputs, const char *program,
                             struct arena *arena) {
  struct table tallies = {0};
  /* A message may follow data that is not text. */
  struct span data = outputs->streams[TO_STDOUT].start;
  for (struct span rest = is_text(data) ? span_of("") : data, line; next_line(&rest, &line);) {
    const char *begin = line.end;
    while (begin > line.begin && isprint((unsigned char)begin[-1]))
      begin--;
    if (line.end - begin > (ptrdiff_t)strlen("error"))
      count_words(&tallies, (struct span){begin, line.end}, program, arena);
  }
  count_words(&tallies, outputs->streams[TO_STDOUT].start, program, arena);
  for (size_t i = 0; i < outputs->files.count; i++)
    count_words(&tallies, ((struct written_file *)outputs->files.rows[i])->sample.start, program,
                arena);
  return tallies;
}

bool speaks_of_failure(struct span line) {
  struct arena scratch = {0};
  struct table tallies = {0};
  count_words(&tallies, line, NULL, &scratch);
  bool speaks = tallies.count;
  arena_free(&scratch);
  return speaks;
}

/* Lines */

/* A line such as "2 errors" is a complaint even if the clean runs have "0 errors". */
enum line_key { FAILURE_ON_STDERR, SHAPE_ON_STDERR, SHAPE_ON_STDOUT };

/* Its words, without numbers and paths, which vary from run to run. */
static uint64_t shape_of(struct span line, uint64_t hash) {
  for (const char *at = line.begin, *end; at < line.end; at = end + 1) {
    bool may_vary = false;
    for (end = at; end < line.end && !isspace((unsigned char)*end); end++)
      may_vary |= is_digit(*end) || *end == '/';
    hash = end == at || may_vary ? hash : hash_bytes(hash, at, (size_t)(end - at));
  }
  return hash;
}

static struct table lines_of(const struct outputs *outputs, enum line_key kind,
                             struct arena *arena) {
  struct table tallies = {0};
  struct span rest = outputs->streams[kind == SHAPE_ON_STDOUT ? TO_STDOUT : TO_STDERR].start;
  for (struct span line; next_line(&rest, &line);)
    if (kind == FAILURE_ON_STDERR ? speaks_of_failure(line) : span_length(span_trim(line)) > 0)
      add(&tallies,
          kind == FAILURE_ON_STDERR ? hash_bytes(kind, line.begin, span_length(line))
                                    : shape_of(line, kind),
          arena);
  return tallies;
}

static bool has_new_line(const struct usual_words *usual, const struct outputs *outputs,
                         enum line_key kind) {
  struct arena scratch = {0};
  struct table lines = lines_of(outputs, kind, &scratch);
  bool has = exceeds(&lines, &usual->lines);
  arena_free(&scratch);
  return has;
}

bool has_new_line_on_stdout(const struct usual_words *usual, const struct outputs *outputs) {
  return has_new_line(usual, outputs, SHAPE_ON_STDOUT);
}

void learn_words(struct usual_words *usual, const struct outputs *outputs, const char *program,
                 struct arena *arena) {
  struct arena scratch = {0};
  for (enum line_key kind = FAILURE_ON_STDERR; kind <= SHAPE_ON_STDOUT; kind++) {
    struct table lines = lines_of(outputs, kind, &scratch);
    keep_most(&usual->lines, &lines, arena);
  }
  struct table words = words_of(outputs, program, &scratch);
  keep_most(&usual->words, &words, arena);
  int64_t size = outputs->streams[TO_STDERR].size;
  usual->size_of_stderr = size > usual->size_of_stderr ? size : usual->size_of_stderr;
  arena_free(&scratch);
}

bool has_complaint(const struct usual_words *usual, const struct outputs *outputs,
                   const char *program) {
  struct sample errors = outputs->streams[TO_STDERR];
  if (!is_whole(errors) && errors.size > usual->size_of_stderr)
    return true;
  if (has_new_line(usual, outputs, SHAPE_ON_STDERR) ||
      has_new_line(usual, outputs, FAILURE_ON_STDERR))
    return true;
  struct arena scratch = {0};
  struct table words = words_of(outputs, program, &scratch);
  bool has = exceeds(&words, &usual->words);
  arena_free(&scratch);
  return has;
}
