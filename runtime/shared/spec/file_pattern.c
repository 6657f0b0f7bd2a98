#include "shared/spec/file_pattern.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *base_name(const char *path) {
  for (const char *slash; (slash = strchr(path, '/'));)
    path = slash + 1;
  return path;
}

/* Without `.`, `x/..`, doubled slashes or a final one. The root is "". */
static const char *normal_path(const char *path, struct arena *arena) {
  char *normal = arena_allocate(arena, strlen(path) + sizeof "/");
  if (!normal)
    return "";
  bool absolute = *path == '/';
  char *end = normal;
  char *fixed = normal; /* a `..` cannot take away what is before this */
  for (struct span part = {path, path}; *part.end; part.begin = part.end + 1) {
    const char *slash = strchr(part.begin, '/');
    part.end = slash ? slash : strchr(part.begin, '\0');
    bool climbs = span_is(part, "..");
    if (climbs && (end > fixed || absolute)) {
      while (end > fixed && *--end != '/') {
      }
    } else if (span_length(part) && !span_is(part, ".")) {
      *end++ = '/';
      end = (char *)memcpy(end, part.begin, span_length(part)) + span_length(part);
      fixed = climbs ? end : fixed;
    }
  }
  *end = '\0';
  return normal + (!absolute && *normal);
}

/* Both are normal and absolute. */
static const char *relative_path(const char *path, const char *folder, struct arena *arena) {
  size_t shared = 0;
  for (size_t i = 0; path[i] && (path[i] == folder[i] || !folder[i]); i++) {
    shared = path[i] == '/' ? i : shared;
    if (!folder[i])
      break;
  }
  const char *relative = path + shared + (*path != '\0');
  for (const char *slash = folder + shared; (slash = strchr(slash, '/')); slash++)
    relative = ARENA_JOIN(arena, "../", relative);
  return relative;
}

struct file_spellings spell_file(const char *path, const char *current_folder,
                                 struct arena *arena) {
  const char *folder = normal_path(current_folder, arena);
  const char *absolute =
      normal_path(*path == '/' ? path : ARENA_JOIN(arena, folder, "/", path), arena);
  return (struct file_spellings){{path, normal_path(path, arena), base_name(path), absolute,
                                  relative_path(absolute, folder, arena)}};
}

static const char *as_glob(const char *name, struct arena *arena) {
  char *glob = arena_allocate(arena, 2 * strlen(name) + 1);
  for (char *end = glob; glob && *name; *end++ = *name++)
    if (strchr("\\*?[", *name))
      *end++ = '\\';
  return glob ? glob : "";
}

static void insert_after(struct alternative *place, const char *expression, bool is_glob,
                         struct arena *arena) {
  struct alternative *added = arena_allocate(arena, sizeof *added);
  if (added) {
    *added = (struct alternative){expression, is_glob, place->next};
    place->next = added;
  }
}

/* Adds `path` as a file and as a folder. `*.cpp` means files, even in a folder called llama.cpp. */
static void add_path(struct alternative *typed, const char *path, struct arena *arena) {
  const char *last = base_name(typed->expression);
  bool names_files = typed->is_glob && strchr(last, '*') && strchr(last, '.');
  if (*last && strcmp(path, typed->expression) != 0)
    insert_after(typed, path, typed->is_glob, arena);
  if (!names_files)
    insert_after(typed, ARENA_JOIN(arena, typed->is_glob ? path : as_glob(path, arena), "/*"), true,
                 arena);
}

static void add_absolute_path(struct alternative *typed, const char *folder, const char *rest,
                              struct arena *arena) {
  const char *path = ARENA_JOIN(arena, typed->is_glob ? as_glob(folder, arena) : folder, "/", rest);
  add_path(typed, normal_path(path, arena), arena);
  char real[PATH_MAX];
  if (!typed->is_glob && realpath(path, real))
    add_path(typed, normal_path(real, arena), arena);
}

static void add_readings(struct alternative *typed, const char *const *folders,
                         struct arena *arena) {
  const char *path = typed->expression;
  const char *slash = strchr(path, '/');
  struct span first = {path, slash ? slash : strchr(path, '\0')};
  const char *home = getenv("HOME");
  if (span_is(first, ".") || span_is(first, ".."))
    for (; *folders; folders++)
      add_absolute_path(typed, *folders, path, arena);
  else if (slash == path)
    add_absolute_path(typed, "", path, arena);
  else if (slash && span_is(first, "~") && home)
    add_absolute_path(typed, home, slash, arena);
  else if (*normal_path(path, arena))
    add_path(typed, normal_path(path, arena), arena);
  /* A name from #line or -ffile-prefix-map is known only as it is written. */
  if (*path && !*base_name(path))
    insert_after(typed, ARENA_JOIN(arena, typed->is_glob ? path : as_glob(path, arena), "*"), true,
                 arena);
}

bool file_pattern_parse(struct pattern *pattern, struct span text, const char *const *folders,
                        struct arena *arena, struct parse_error *error) {
  if (!pattern_parse(pattern, text, arena, error))
    return false;
  struct alternative *lists[] = {pattern->alternatives, pattern->words};
  for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
    for (struct alternative *typed = lists[i], *next; typed; typed = next) {
      next = typed->next;
      add_readings(typed, folders, arena);
    }
  return !arena->failed || parse_fail(error, text.begin, "out of memory");
}
