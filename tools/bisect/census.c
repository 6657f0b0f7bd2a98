#include "census.h"

#include "base/cli.h"
#include "shared/spec/pattern.h"
#include "shared/spec/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct name_count {
  const char *name;
  size_t count;
};

static int name_order(const void *left, const void *right) {
  return strcmp(((const struct name_count *)left)->name, ((const struct name_count *)right)->name);
}

static struct name_count *count_for(struct table *table, const char *name, struct arena *arena) {
  struct name_count key = {name, 0};
  struct name_count *found = table_find(table, hash_string(0, name), &key, name_order);
  return found ? found : table_add(table, arena, hash_string(0, name), &key, sizeof key);
}

static int symbol_order(const void *left, const void *right) {
  return strcmp(((const struct gated_function *)left)->symbol,
                ((const struct gated_function *)right)->symbol);
}

/* The trace names a note's four strings after those of a NOTE_HIT. */
static struct gated_function function_of(const struct note *note) {
  const char *tag = note->value;
  return (struct gated_function){.name = note->text,
                                 .symbol = note->caller,
                                 .signature = note->file,
                                 .is_static_inline = strchr(tag, RECORD_STATIC_INLINE),
                                 .statements = strtol(tag + strcspn(tag, "0123456789"), NULL, 10)};
}

static struct gated_function *find_function(const struct census *census, const struct note *note) {
  struct gated_function key = function_of(note);
  return table_find(&census->functions, hash_string(0, key.symbol), &key, symbol_order);
}

static struct gated_function *add_function(struct census *census, const struct note *note) {
  struct arena *arena = &census->arena;
  struct gated_function added = function_of(note);
  added.name = arena_string(arena, added.name);
  added.symbol = arena_string(arena, added.symbol);
  added.signature = arena_string(arena, added.signature);
  added.index = census->functions.count;
  struct stack stack = named_stack(note->stack);
  added.first_stack = (struct words){arena_allocate(arena, (stack.count + 1) * sizeof(char *)), 0};
  for (size_t i = 0; i < stack.count; i++)
    if (!words_have(added.first_stack, stack.frames[i].function))
      added.first_stack.items[added.first_stack.count++] = stack.frames[i].function;
  added.has_whole_stack = stack.count && note->stack->count < MOST_FRAMES;
  return table_add(&census->functions, arena, hash_string(0, added.symbol), &added, sizeof added);
}

/* Other characters may mean something in a pattern or a list. */
static bool is_plain_name(const char *name) {
  for (; *name; name++)
    if (strchr("*?[]{}()|;,=\\<> ", *name))
      return false;
  return true;
}

void census_fill(struct census *census, const struct trace *trace) {
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
    if (note->kind != NOTE_GATE)
      continue;
    struct gated_function *function = find_function(census, note);
    (function ? function : add_function(census, note))->calls += note->count;
  }
  struct arena scratch = {0};
  struct table names = {0};
  struct table frames = {0};
  for (size_t i = 0; i < census->functions.count; i++) {
    const struct gated_function *function = function_at(census, i);
    count_for(&names, function->name, &scratch)->count++;
    for (size_t j = 1; j < function->first_stack.count; j++)
      count_for(&frames, function->first_stack.items[j], &scratch)->count++;
  }
  for (size_t i = 0; i < census->functions.count; i++) {
    struct gated_function *function = census->functions.rows[i];
    bool is_overloaded = count_for(&names, function->name, &scratch)->count > 1;
    function->counter =
        is_plain_name(function->name) && !is_overloaded ? function->name : function->symbol;
    if (function->first_stack.count)
      function->callees = count_for(&frames, function->first_stack.items[0], &scratch)->count;
  }
  arena_free(&scratch);
}

int64_t *census_calls_in(const struct census *census, const struct trace *trace) {
  int64_t *calls = allocate(census->functions.count, sizeof *calls);
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
    const struct gated_function *function =
        note->kind == NOTE_GATE ? find_function(census, note) : NULL;
    if (function)
      calls[function->index] += note->count;
  }
  return calls;
}

bool is_named_by(const struct gated_function *function, const char *pattern) {
  struct arena scratch = {0};
  struct pattern parsed;
  bool matches =
      pattern_parse(&parsed, span_of(pattern), &scratch, &(struct parse_error){0}) &&
      (pattern_matches(&parsed, function->name) || pattern_matches(&parsed, function->symbol));
  arena_free(&scratch);
  return matches;
}

/* A stack has its own name for `outer`. Without -g, that is the function that it is inlined in. */
bool was_called_within(const struct gated_function *inner, const struct gated_function *outer) {
  return inner->index > outer->index && outer->first_stack.count &&
         words_have(inner->first_stack, outer->first_stack.items[0]);
}

bool may_be_callee(const struct gated_function *inner, const struct gated_function *outer) {
  return was_called_within(inner, outer) || (inner != outer && !inner->has_whole_stack);
}

/* The word comes first, as in checkInt and test_the_parser, or after a prefix, as in lua_error and
   XMLTest. A longer name, such as remove_bounds_check, may well be a rewrite's. */
bool is_named_like_a_check(const struct gated_function *function) {
  static const char *const words[] = {"test",    "tests",  "check",    "assert", "expect",
                                      "require", "verify", "validate", "fail",   "failed",
                                      "failure", "error",  "fatal",    "panic",  "die"};
  const char *scope_end = strrchr(function->name, ':');
  const char *name = scope_end ? scope_end + 1 : function->name;
  name += strspn(name, "_");
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    size_t length = strlen(words[i]);
    if (strlen(name) < length)
      continue;
    const char *last = strchr(name, '\0') - length;
    bool follows_prefix = last > name && (last[-1] == '_' ? strchr(name, '_') == last - 1
                                                          : isupper((unsigned char)*last));
    if ((!strncasecmp(name, words[i], length) && !islower((unsigned char)name[length])) ||
        (follows_prefix && !strcasecmp(last, words[i])))
      return true;
  }
  return false;
}

int fitting_parameter(const struct gated_function *function, int after) {
  const char *rest = function->signature + (*function->signature != '\0');
  struct parameter parameter;
  for (int number = 1; signature_next(&rest, &parameter); number++)
    if (parameter.fits && number > after)
      return number;
  return 0;
}
