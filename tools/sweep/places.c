#include "places.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/keyed.h"
#include "shared/spec/programs.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_SOURCE = 64 << 20 };

static struct arena arena;

/* From the current folder, so that a copy of the tree gives the same. The system's files do not
 * move with it. */
static const char *relative(const char *path) {
  static struct table paths;
  struct {
    uint64_t key;
    const char *path;
  } *row = keyed_row(&paths, hash_string(0, path), sizeof *row, &arena);
  if (!row->path)
    row->path = is_system_path(path) || has_prefix(path, "/usr/include/")
                    ? arena_string(&arena, path)
                    : spell_file(path, current_folder(), &arena).paths[RELATIVE_PATH];
  return row->path;
}

/* Lasting names */

/* A hash of the code on each line of a file, without its spaces and the comment at its end. */
struct source {
  uint64_t key;
  bool is_read;
  uint64_t *lines;
  size_t count;
};

static uint64_t hash_of_code(const char *line, const char *end) {
  uint64_t hash = 0;
  for (; line < end && !(hash && *line == '/' && (line[1] == '/' || line[1] == '*')); line++)
    if (!isspace((unsigned char)*line))
      hash = hash_bytes(hash, line, 1);
  return hash;
}

static const struct source *source_of(const char *path) {
  static struct table sources;
  struct source *source = keyed_row(&sources, hash_string(0, path), sizeof *source, &arena);
  struct stat status = {0};
  if (source->is_read || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return source;
  source->is_read = true;
  struct span text = read_file_start(path, LARGEST_SOURCE);
  for (const char *line = text.begin, *end; line < text.end; line = end + 1) {
    end = memchr(line, '\n', (size_t)(text.end - line));
    end = end ? end : text.end;
    source->lines = make_room(source->lines, source->count, sizeof *source->lines);
    source->lines[source->count++] = hash_of_code(line, end);
  }
  free((char *)text.begin);
  return source;
}

/* A line is known by its code, and by how many lines above it in its function have the same.
   Without the source, it is known by its distance from the function's start. */
static void write_lasting_line(FILE *out, const struct frame *frame) {
  const struct source *source = source_of(frame->file);
  int first = frame->first_line <= frame->line ? frame->first_line : 0;
  if (frame->line < 1 || (size_t)frame->line > source->count) {
    fprintf(out, "+%d", frame->line - first);
    return;
  }
  uint64_t code = source->lines[frame->line - 1];
  int earlier = 0;
  for (int line = first ? first : 1; line < frame->line; line++)
    earlier += source->lines[line - 1] == code;
  fprintf(out, " %" PRIx64 " %d", code, earlier);
}

void write_place_of_frame(struct place_text *text, const struct frame *frame) {
  if (*frame->file && text->is_lasting) {
    fprintf(text->out, " %s %s", basename(frame->file), frame->function);
    write_lasting_line(text->out, frame);
  } else if (*frame->file) {
    fprintf(text->out, " %s:%d", relative(frame->file), frame->line);
  } else if (text->is_lasting) {
    fprintf(text->out, " %s+%" PRIx64, frame->function, frame->offset);
  } else {
    /* A program that has been deleted may have had another name in each run. */
    fprintf(text->out, " %s+%" PRIx64,
            access(frame->module, F_OK) == 0 ? relative(frame->module) : "", frame->address);
  }
}

void write_place_of_program(struct place_text *text, const char *path) {
  /* libtool runs a program under one of two names, as the system requires. */
  const char *name = basename(path) + (has_prefix(basename(path), "lt-") ? strlen("lt-") : 0);
  fprintf(text->out, " in %s", text->is_lasting || !*path ? name : relative(path));
}

void write_place_of_site(struct place_text *text, const struct site *site) {
  if (!site)
    return;
  fprintf(text->out, " %s %s", site->function, site->caller);
  if (*site->file)
    write_place_of_frame(text, &(struct frame){"", site->file, .line = (int)site->line});
}

/* Calls */

static uint64_t with_frame(uint64_t hash, const struct frame *frame) {
  uint64_t number = *frame->file ? (uint64_t)frame->line : frame->offset;
  hash = hash_string(hash_string(hash, frame->function), *frame->file ? relative(frame->file) : "");
  return hash_bytes(hash, &number, sizeof number);
}

/* From the innermost frame of the user's code to the outermost. */
static struct stack frames_within(struct within *within, struct stack stack) {
  while (stack.count && !is_within(within, &stack.frames[stack.count - 1]))
    stack.count--;
  for (; stack.count && !is_within(within, stack.frames); stack.count--)
    stack.frames++;
  return stack;
}

/* One line may make several calls, which only their addresses tell apart. Those are left out where
   the line was inlined into code beyond the limit, or each test would have its own copy. */
static uint64_t key_of_stack(struct stack stack, size_t limit) {
  uint64_t hash = 0;
  for (size_t i = 0; i < limit; i++) {
    const struct frame *frame = &stack.frames[i];
    hash = with_frame(hash, frame);
    if (i + 1 == stack.count || !is_same_frame(frame, frame + 1))
      hash = hash_bytes(hash, &frame->offset, sizeof frame->offset);
  }
  return hash;
}

static uint64_t id_of_site(struct stack site) {
  struct text text;
  text_open(&text);
  if (site.count)
    write_place_of_frame(&(struct place_text){text.stream, true}, site.frames);
  uint64_t id = hash_string(0, text_close(&text));
  free(text.string);
  return id;
}

/* The call of the outermost own function; or, if that was inlined, its own call. */
static size_t find_entry(const struct raw_stack *raw, struct stack stack, struct stack own) {
  if (!own.count)
    return 0;
  const struct frame *outermost = &own.frames[own.count - 1];
  bool is_inlined =
      outermost + 1 < stack.frames + stack.count && is_same_frame(outermost, outermost + 1);
  size_t index = raw->count - 1;
  while (index && raw->places[index].address != outermost->address)
    index--;
  return index + (!is_inlined && index + 1 < raw->count);
}

const struct call_place *place_of_call(struct within *within, const struct traced_process *process,
                                       struct raw_stack *raw) {
  static struct table places;
  struct {
    uint64_t key;
    struct call_place place;
  } *row = keyed_row(&places, hash_string(raw->identity, process->program), sizeof *row, &arena);
  struct call_place *place = &row->place;
  if (place->file)
    return place;
  struct stack stack = briefly_named_stack(raw);
  struct stack own = frames_within(within, stack);
  struct stack site = past_allocators(own);
  /* A static program has no stacks, and its gates are known by their identities alone. */
  uint64_t key = stack.count ? 0 : raw->identity;
  for (size_t depth = 0; depth < DEPTHS; depth++)
    place->keys[depth] = key = depth < site.count ? with_frame(key, &site.frames[depth]) : key;
  /* A short read is tried apart from a failed one, though its site is the same. */
  for (size_t depth = 1; depth < DEPTHS; depth++)
    place->keys[depth] += raw->variant;
  size_t limit = !within->typed || !own.count ? stack.count
                                              : (size_t)(own.frames - stack.frames) +
                                                    (own.count < DEPTHS ? own.count : DEPTHS);
  place->keys[DEPTHS] = stack.count ? key_of_stack(stack, limit) + raw->variant : key;
  place->entry = find_entry(raw, stack, own);
  place->site_id = id_of_site(site);
  place->file = site.count ? site.frames->file : "";
  return place;
}

/* The project */

static bool holds_most(const char *folder, struct words files) {
  struct arena scratch = {0};
  size_t held = 0;
  for (size_t i = 0; i < files.count; i++)
    held += is_below(spell_file(files.items[i], current_folder(), &scratch).paths[ABSOLUTE_PATH],
                     folder);
  arena_free(&scratch);
  return 2 * held >= files.count;
}

const char *choose_project(struct words files, struct arena *owner) {
  const char *top = find_project(owner);
  top = top ? top : current_folder();
  char *folder = arena_string(owner, top);
  while (*folder && !holds_most(folder, files))
    *strrchr(folder, '/') = '\0';
  return *folder ? folder : top;
}
