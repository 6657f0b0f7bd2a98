/* Reads the files once, into a summary or a database or both, and writes the rows. */
#include "events.h"
#include "database.h"
#include "query.h"
#include "summary.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

struct consumers {
  struct summary *summary;   /* may be NULL */
  struct database *database; /* may be NULL */
};

static void take_event(void *target, const struct name *name, struct value value) {
  struct consumers *consumers = target;
  if (consumers->summary)
    summary_add(consumers->summary, name, value);
  if (consumers->database)
    database_add_event(consumers->database, name, value);
}

static void take_empty_context(void *target) {
  struct consumers *consumers = target;
  if (consumers->database)
    database_add_context(consumers->database);
}

static bool is_same_file(const char *left, const char *right) {
  struct stat one;
  struct stat other;
  if (stat(left, &one) != 0 || stat(right, &other) != 0)
    return strcmp(left, right) == 0;
  return S_ISREG(one.st_mode) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static void check_output_path(const struct events_request *request) {
  const char *path = request->output_path;
  if (!path || strcmp(path, "-") == 0)
    return;
  for (size_t i = 0; i < request->files.count; i++)
    if (is_same_file(path, request->files.items[i]))
      die("-o %s would overwrite the events", path);
  if (request->database_path && is_same_file(path, request->database_path))
    die("-o %s would overwrite the database", path);
}

/* An event is written before it is summed up, so the files never have fewer. After a reset, or
   while the program runs, they have more. */
static void warn_of_missing_events(const struct table *recorded, const struct names *read) {
  for (size_t i = 0; i < recorded->count; i++) {
    const struct event_row *event = recorded->rows[i];
    const struct name *name = names_find(read, without_prefix(event->name));
    uint64_t count = name ? name->count : 0;
    if (count < event->count) {
      complain("events are missing: the run had %" PRIu64 " of '%s', and its files have %" PRIu64
               "; a file or its .tail may have been lost or replaced",
               event->count, event->name, count);
      return;
    }
  }
}

static void write_rows(const struct events_request *request, const struct consumers *consumers) {
  struct rows rows = {.format = request->format, .path = request->output_path};
  if (request->sql)
    write_query(&rows, consumers->database, request->sql);
  else if (request->raw)
    write_raw_events(&rows, consumers->database);
  else
    summary_write(consumers->summary, &rows);
}

bool answer_events_request(const struct events_request *request) {
  check_output_path(request);
  struct consumers consumers = {0};
  struct reader reader = {
      .on_event = take_event, .on_empty_context = take_empty_context, .target = &consumers};
  if (!request->sql && !request->raw)
    consumers.summary = summary_new(&reader, &request->keys);
  if (!consumers.summary || request->database_path)
    consumers.database = database_new(&reader, request->database_path);

  bool all_read = true;
  size_t usable_files = 0;
  for (size_t i = 0; i < request->files.count; i++) {
    enum file_state state = read_event_file(&reader, request->files.items[i]);
    all_read &= state == FILE_READ;
    usable_files += state != FILE_UNUSABLE;
  }
  if (all_read)
    warn_of_missing_events(&request->recorded.events, &reader.events);
  /* A mistyped name must not replace a good database. */
  if (request->database_path && usable_files < request->files.count)
    die("%s was not written, since an input could not be read", request->database_path);

  if (all_read || usable_files) {
    if (request->sql || request->database_path)
      database_add_wide_tables(consumers.database);
    if (consumers.database)
      database_commit(consumers.database);
    /* Only now does a new database have a file to compare with. */
    check_output_path(request);
    write_rows(request, &consumers);
  }
  database_free(consumers.database);
  summary_free(consumers.summary);
  reader_free(&reader);
  return all_read;
}
