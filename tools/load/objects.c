/* Adds the functions of a build to those of a run.

   A function is known by its symbol, file and line. After an edit it may be on another line, and
   would then be listed twice: once as called, and once as never called. So the objects' functions
   of a source file are taken only if everything was built from one version of that file. */
#include "objects.h"

#include "base/cli.h"
#include "base/keyed.h"
#include "shared/base/hash.h"
#include "shared/rows/reading.h"

#include <stdlib.h>

enum { MOST_CONFLICTS_NAMED = 5 };

/* What is known of the versions of one source file. */
struct versions {
  uint64_t key; /* a hash of its path */
  bool is_in_run;
  bool has_digest_in_run;
  bool has_conflict;
  const char *first_object; /* to have a version that the run lacks */
};

struct build {
  struct snapshot *run;
  struct snapshot found; /* the objects' functions and sources */
  struct table versions;
  size_t conflicts;
};

static struct versions *versions_of(struct build *build, const char *file) {
  return keyed_row(&build->versions, hash_string(0, file), sizeof(struct versions),
                   &build->found.arena);
}

static void note_files_of_run(struct build *build) {
  const struct snapshot *run = build->run;
  for (size_t i = 0; i < run->functions.count; i++)
    versions_of(build, text_in(run->functions.rows[i], functions_kind.file))->is_in_run = true;
  for (size_t i = 0; i < run->sources.count; i++) {
    struct versions *versions =
        versions_of(build, ((const struct source_row *)run->sources.rows[i])->file);
    versions->is_in_run = versions->has_digest_in_run = true;
  }
}

static void explain_conflict(const struct versions *versions, const char *file,
                             const char *object) {
  if (versions->has_digest_in_run)
    complain("--objects: %s was built from another version of %s than the run", object, file);
  else if (versions->is_in_run)
    complain("--objects: %s cannot be checked, as the run does not record its version of %s",
             object, file);
  else
    complain("--objects: %s was built from another version of %s than %s", object, file,
             versions->first_object);
}

static void take_source(struct build *build, const struct source_row *source, const char *object) {
  if (find_row(build->run, &sources_kind, source) || find_row(&build->found, &sources_kind, source))
    return;
  snapshot_add(&build->found, &sources_kind, source);
  struct versions *versions = versions_of(build, source->file);
  if (!versions->is_in_run && !versions->first_object) {
    versions->first_object = arena_string(&build->found.arena, object);
  } else if (!versions->has_conflict) {
    versions->has_conflict = true;
    if (build->conflicts++ < MOST_CONFLICTS_NAMED)
      explain_conflict(versions, source->file, object);
  }
}

static bool take_records(struct span records, const char *object, void *context) {
  struct build *build = context;
  for (struct record record; span_length(records);) {
    if (!record_next(&records, &record))
      return false;
    if (record_kind(&record) == RECORD_FUNCTION) {
      struct function_row function = function_of(&record, 0);
      if (!find_row(build->run, &functions_kind, &function))
        snapshot_add(&build->found, &functions_kind, &function);
    } else if (record_kind(&record) == RECORD_SOURCE) {
      take_source(build,
                  &(struct source_row){record.fields[RECORD_FILE], record.fields[RECORD_NAME],
                                       record_has(&record, RECORD_COMPILED)},
                  object);
    }
  }
  return true;
}

static bool take_path(struct build *build, const char *path) {
  struct object_search search = {.take_records = take_records, .context = build};
  search_objects(&search, path);
  if (search.slim)
    complain("--objects: cannot read %zu slim LTO object%s %s; what no program links is left out "
             "unless it is compiled with -ffat-lto-objects",
             search.slim, search.slim == 1 ? "," : "s, such as", search.first_slim);
  if (!search.instrumented && (search.slim || search.has_fault))
    exit(STATUS_TROUBLE);
  if (!search.instrumented)
    die("--objects: %s has no object, archive or program that was built with instr", path);
  arena_free(&search.arena);
  return !search.has_fault;
}

bool load_objects(struct snapshot *run, struct words paths) {
  if (!paths.count)
    return true;
  struct build build = {.run = run};
  bool all_read = true;
  note_files_of_run(&build);
  for (size_t i = 0; i < paths.count; i++)
    all_read &= take_path(&build, paths.items[i]);
  for (size_t i = 0; i < build.found.functions.count; i++) {
    const struct function_row *function = build.found.functions.rows[i];
    if (!versions_of(&build, function->file)->has_conflict)
      snapshot_add(run, &functions_kind, function);
  }
  for (size_t i = 0; i < build.found.sources.count; i++) {
    const struct source_row *source = build.found.sources.rows[i];
    if (!versions_of(&build, source->file)->has_conflict)
      snapshot_add(run, &sources_kind, source);
  }
  if (build.conflicts)
    complain("--objects: the objects' functions of %zu such source file%s are left out; rebuild "
             "everything, and make a new run",
             build.conflicts, build.conflicts == 1 ? "" : "s");
  snapshot_free(&build.found);
  return all_read && !build.conflicts;
}
