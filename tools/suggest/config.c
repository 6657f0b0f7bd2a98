/* The suggestion as a file for the plugin's config=. */
#include "suggestion.h"

#include "base/cli.h"
#include "base/demangle.h"
#include "shared/render/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A config file has no escape for `#`, a line end or a no-break space. This matches
   a byte of one, and none of the ASCII that names are otherwise made of. */
static const char unwritable_byte[] = "[! -\"$-~]";

/* The length of the next character if it can be written, or 0. */
static size_t writable_length(struct span rest) {
  struct span character = {rest.begin, rest.begin + printable_length(rest)};
  bool writable = !span_is(character, "#") && !span_is(character, "\xc2\xa0");
  return writable ? span_length(character) : 0;
}

const char *literal_pattern(const char *name, struct arena *arena) {
  struct text text;
  FILE *out = text_open(&text);
  if (strncmp(name, "re:", strlen("re:")) == 0)
    fputc('\\', out);
  for (struct span rest = span_of(name); span_length(rest);) {
    size_t length = writable_length(rest);
    if (!length)
      fputs(unwritable_byte, out);
    else if (*rest.begin == ' ' && (rest.begin == name || !rest.begin[1]))
      fputs("[ ]", out); /* or it would be trimmed */
    else
      fprintf(out, "%s%.*s", strchr("\\,;| *?['\"/", *rest.begin) ? "\\" : "", (int)length,
              rest.begin);
    rest.begin += length ? length : 1;
  }
  char *pattern = text_close(&text);
  const char *copy = arena_string(arena, pattern);
  free(pattern);
  return copy;
}

enum { COMMENT_COLUMN = 44, MOST_EXAMPLES = 10 };

static const char first_line[] = "# Written by instr suggest.\n";
static const char exclude_key[] = "exclude = ";

static void read_exclusions(struct suggestion *suggestion, FILE *file, struct table *known) {
  struct arena *arena = &suggestion->arena;
  char *line = NULL;
  size_t size = 0;
  bool is_suggestion = getline(&line, &size, file) > 0 && strcmp(line, first_line) == 0;
  while (is_suggestion && getline(&line, &size, file) > 0) {
    if (strncmp(line, exclude_key, strlen(exclude_key)) != 0)
      continue;
    const char *value = line + strlen(exclude_key);
    struct span text = span_trim((struct span){value, value + strcspn(value, "#")});
    const char *pattern = arena_copy(arena, text.begin, span_length(text));
    if (*pattern && !row_named(known, pattern, 0, arena))
      row_named(&suggestion->kept, pattern, sizeof pattern, arena);
  }
  free(line);
}

void keep_earlier_exclusions(struct suggestion *suggestion, const char *path) {
  struct stat status;
  FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
  if (!file)
    return;
  struct arena *arena = &suggestion->arena;
  struct table known = {0};
  for (size_t i = 0; i < suggestion->candidates.count; i++) {
    const struct candidate *candidate = suggestion->candidates.rows[i];
    row_named(&known, literal_pattern(candidate->name, arena), sizeof(char *), arena);
    row_named(&known, literal_pattern(candidate->symbol, arena), sizeof(char *), arena);
  }
  read_exclusions(suggestion, file, &known);
  fclose(file);
}

/* Frees the text. */
static void write_formatted(struct sink *sink, char *text) {
  sink_text(sink, text);
  free(text);
}

static void write_time(struct sink *sink, double time) {
  sink_amount(sink, time < (double)INT64_MAX ? (uint64_t)time : INT64_MAX, "ns");
}

static void write_count(struct sink *sink, uint64_t count, const char *noun) {
  sink_grouped(sink, count);
  sink_text(sink, noun);
  sink_repeat(sink, 's', count != 1);
}

static void write_summary(struct sink *sink, const struct suggestion *suggestion) {
  static const char *const fates[FATE_COUNT] = {
      "timed:        ", "only counted: ", "excluded:     "};
  sink_text(sink, first_line);
  sink_text(sink,
            "# Rebuild with -fplugin-arg-instr-config=THIS-FILE in place of any time=, and\n"
            "# keep the other arguments: a run shows nothing of what its build left out.\n#\n");
  write_formatted(sink,
                  format_text("# Predicted overhead: %.1f%% (budget %g%%) of a plain run of ",
                              100 * predicted_overhead(suggestion), 100 * suggestion->budget));
  write_time(sink, suggestion->plain_time);
  write_formatted(sink,
                  format_text(",\n# at %.0f ns for a timed call and %g ns for a counted one.\n",
                              suggestion->timed_call_cost, COUNTED_CALL_COST));
  if (suggestion->plain_time_is_rough)
    sink_text(sink, "# That run time is rough, since much of the run went on measuring.\n");
  for (enum fate fate = 0; fate < FATE_COUNT; fate++) {
    sink_text(sink, "#   ");
    sink_text(sink, fates[fate]);
    write_count(sink, suggestion->functions[fate], " function");
    sink_text(sink, ", ");
    write_count(sink, suggestion->calls[fate], " call");
    sink_text(sink, "\n");
  }
  sink_text(sink,
            "#\n# The budget goes to the rarely called functions, and then to those that do the\n"
            "# most in a call: by their time if the run has it, or else by their length.\n");
}

static void write_evidence(struct sink *sink, const struct candidate *candidate) {
  if (candidate->is_measured) {
    sink_text(sink, ", ");
    write_time(sink, candidate->time_taken / (double)candidate->calls);
    sink_text(sink, " each");
  } else if (candidate->lines) {
    sink_text(sink, ", ");
    write_count(sink, candidate->lines, " line");
  }
}

/* A symbol is the safer pattern for time=, since a short name would also reach the
   overloads in system headers, which the run has not seen. */
static void write_choice(struct sink *sink, struct suggestion *suggestion,
                         const struct candidate *candidate, const char *start) {
  struct family *family = family_of(suggestion, candidate->name);
  bool by_name = family->excluded == family->members;
  if (by_name && family->is_written)
    return;
  family->is_written = true;
  const char *line = ARENA_JOIN(
      &suggestion->arena, start,
      literal_pattern(by_name ? candidate->name : candidate->symbol, &suggestion->arena));
  uint64_t calls = by_name ? family->calls : candidate->calls;
  sink_text(sink, line);
  sink_repeat(sink, ' ', strlen(line) < COMMENT_COLUMN ? COMMENT_COLUMN - strlen(line) : 1);
  sink_text(sink, "# ");
  if (!by_name && strcmp(candidate->name, candidate->symbol) != 0) {
    /* Signatures can be long enough to take the file past the plugin's limit. */
    const char *signature = signature_of(candidate->symbol, &suggestion->arena);
    sink_printable(sink, signature && strlen(signature) < COMMENT_COLUMN * 2 ? signature
                                                                             : candidate->name);
    sink_text(sink, ": ");
  }
  write_count(sink, calls, " call");
  if (calls == candidate->calls)
    write_evidence(sink, candidate);
  write_formatted(
      sink,
      format_text("; timing %s %.2f%%\n", candidate->fate == TIMED ? "adds" : "would add",
                  100 * (double)calls * suggestion->timed_call_cost / suggestion->plain_time));
}

static void write_choices(struct sink *sink, struct suggestion *suggestion, enum fate fate,
                          const char *heading) {
  bool as_comments = fate == TIMED && suggestion->times_all;
  size_t left = as_comments ? MOST_EXAMPLES : SIZE_MAX;
  if (suggestion->functions[fate])
    sink_text(sink, heading);
  for (size_t i = 0; left && i < suggestion->candidates.count; i++) {
    const struct candidate *candidate = suggestion->candidates.rows[i];
    if (candidate->fate != fate || !candidate->calls)
      continue;
    write_choice(sink, suggestion, candidate,
                 as_comments     ? "#   "
                 : fate == TIMED ? "time = "
                                 : exclude_key);
    left--;
  }
}

void write_config(struct sink *sink, struct suggestion *suggestion) {
  write_summary(sink, suggestion);
  sink_text(sink, suggestion->times_all ? "\ntime = *\n" : "\n");
  write_choices(sink, suggestion, TIMED,
                suggestion->times_all ? "# The most called of these:\n" : "");
  write_choices(sink, suggestion, EXCLUDED,
                "\n# Too frequent for the budget. Their time will show in their callers.\n");
  if (suggestion->kept.count)
    sink_text(sink,
              "\n# Excluded by the suggestion that this one replaced, and so not in the run.\n");
  for (size_t i = 0; i < suggestion->kept.count; i++)
    write_formatted(sink, format_text("%s%s\n", exclude_key, *(char **)suggestion->kept.rows[i]));
}
