/* Which frames are in the code that --within names. */
#include "places.h"

#include "base/paths.h"
#include "base/keyed.h"
#include "shared/spec/programs.h"

#include <stdlib.h>
#include <string.h>

void within_add(struct within *within, const char *patterns) {
  const char *const folders[] = {current_folder(), NULL};
  struct span rest = span_of(patterns);
  size_t before = within->count;
  for (struct span text; span_next_item(&rest, &text);) {
    struct within_item item = {0};
    struct parse_error error;
    if (!file_pattern_parse(&item.pattern, text, folders, &within->arena, &error))
      die("bad --within '%s': %s", patterns, error.message);
    within->items = make_room(within->items, within->count, sizeof item);
    within->items[within->count++] = item;
  }
  if (within->count == before)
    die("--within needs the name of a source file, a folder or a library");
  within->typed = before ? ARENA_JOIN(&within->arena, within->typed, ",", patterns) : patterns;
}

/* `src` must not match all of ~/src/project, nor `lib` the system's libraries. So a pattern starts
   where the path parts from the current folder, which may be a build folder beside the source. */
static bool matches_path(const struct within_item *item, const char *path, bool is_system) {
  struct arena scratch = {0};
  const char *rest = spell_file(path, current_folder(), &scratch).paths[RELATIVE_PATH];
  while (has_prefix(rest, "../"))
    rest += strlen("../");
  bool is_elsewhere = is_system || is_system_path(path);
  bool matches = (!is_elsewhere && pattern_matches(&item->pattern, rest)) ||
                 file_matches(pattern_matches, &item->pattern, path, current_folder(),
                              item->matches_tails && !is_elsewhere ? path : "");
  arena_free(&scratch);
  return matches;
}

/* A library may be named without its version. A test that was only built in a folder of the
   user's source is not that source, so with debug information a folder does not name a module. */
static bool matches_module(const struct within_item *item, const struct frame *frame) {
  const char *name = basename(frame->module);
  const char *version = strstr(name, ".so.");
  int length = (int)(name - frame->module);
  char *neighbour = format_text("%.*s\1", length, frame->module);
  length += version ? (int)(version - name + strlen(".so")) : (int)strlen(name);
  char *plain = format_text("%.*s", length, frame->module);
  char *real = realpath(frame->module, NULL);
  bool matches = (!*frame->file || !matches_path(item, neighbour, frame->is_system)) &&
                 (matches_path(item, frame->module, frame->is_system) ||
                  matches_path(item, plain, frame->is_system) ||
                  (real && matches_path(item, real, frame->is_system)));
  free(real);
  free(plain);
  free(neighbour);
  return matches;
}

bool is_within(struct within *within, const struct frame *frame) {
  if (!within->typed)
    return true;
  struct {
    uint64_t key;
    bool is_known, is_within;
  } *answer = keyed_row(&within->answers,
                        hash_bytes((uintptr_t)frame->module, &frame->file, sizeof frame->file),
                        sizeof *answer, &within->arena);
  for (struct within_item *item = within->items;
       !answer->is_known && item < within->items + within->count; item++)
    if ((*frame->file && matches_path(item, frame->file, frame->is_system)) ||
        matches_module(item, frame))
      answer->is_within = item->has_matched = true;
  if (!answer->is_known && answer->is_within)
    keyed_add(&within->modules, (uintptr_t)frame->module, &within->arena);
  answer->is_known = true;
  return answer->is_within;
}

bool has_frame_within(struct within *within, struct raw_stack *stack) {
  bool has = !within->typed;
  struct stack named = has ? (struct stack){0} : briefly_named_stack(stack);
  for (size_t i = 0; !has && i < named.count; i++)
    has = is_within(within, &named.frames[i]);
  return has;
}

static void ask_about_all_frames(struct within *within, const struct trace *trace) {
  for (size_t i = 0; i < trace->tally_count; i++) {
    struct stack stack = briefly_named_stack(trace->tallies[i].stack);
    for (size_t j = 0; j < stack.count; j++)
      is_within(within, &stack.frames[j]);
  }
}

/* Tails come second, or `src` would take in a test framework's own `src` too. */
void within_learn(struct within *within, const struct trace *trace) {
  if (!within->typed || within->answers.count)
    return;
  ask_about_all_frames(within, trace);
  bool any_unmatched = false;
  for (size_t i = 0; i < within->count; i++)
    any_unmatched |= within->items[i].matches_tails = !within->items[i].has_matched;
  if (any_unmatched) {
    within->answers = (struct table){0};
    ask_about_all_frames(within, trace);
  }
}
