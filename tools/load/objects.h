/* Reads the functions of instrumented objects, archives, programs and shared libraries. A run
   knows only the modules that its processes loaded, so this is how the rest of a build is seen. */
#ifndef INSTR_TOOLS_LOAD_OBJECTS_H
#define INSTR_TOOLS_LOAD_OBJECTS_H

#include "base/words.h"
#include "shared/rows/snapshot.h"

/* objects.c: adds to an unfinished snapshot, with no calls, the functions that it lacks. Each path
   is a file or a folder. Exits if one has nothing instrumented. Returns false, having said why on
   stderr, if a file is damaged or is from another version of a source. */
bool load_objects(struct snapshot *run, struct words paths);

/* What object_files.c found under one path. */
struct object_search {
  /* Takes the text of one section of records, and returns false if that is damaged. `object` is a
     path, or ARCHIVE(MEMBER). Both last only for the call. */
  bool (*take_records)(struct span records, const char *object, void *context);
  void *context;
  size_t instrumented;
  size_t slim; /* instrumented too, but the records are inside GCC's bytecode for LTO */
  const char *first_slim;
  bool has_fault; /* which has been named on stderr */
  struct table files_seen;
  struct arena arena;
};

/* Passes over the files that are not instrumented. Free the search's arena afterwards. */
void search_objects(struct object_search *search, const char *path);

#endif
