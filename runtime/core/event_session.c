/* Starting and ending statev, and the names that it has met. */
#include "common/c_locale.h"
#include "core/events.h"
#include "core/feature.h"
#include "core/message.h"
#include "core/process.h"
#include "core/system.h"
#include "core/thread.h"

#include <errno.h>
#include <instr/statev.h>
#include <limits.h>

EXPORTED int stat_ev_enabled;
static struct enabled_flag *own_flag;

static struct events *events_of_process(void) {
  if (!process->events)
    process->events = process_allocate(sizeof *process->events);
  return process->events;
}

static bool try_lock(struct events *events) {
  char *owner = events->lock_owner;
  return !owner && atomic_compare_exchange_strong(&events->lock_owner, &owner, thread_pointer());
}

void events_lock(struct events *events) {
  enum { SPINS_BEFORE_SLEEP = 200 };
  for (int spins = 0; !try_lock(events); spins++)
    if (spins < SPINS_BEFORE_SLEEP)
      relax();
    else
      sleep_briefly();
}

/* A signal handler may want the runtime's lock while its thread holds the events',
   so nothing waits for the second while it holds the first. A handler that calls exit
   may also find its own thread holding that. */
struct events *events_enter(void) {
  for (;;) {
    runtime_enter();
    struct events *events = events_of_process();
    if (events->lock_owner == thread_pointer()) {
      events->lock_was_held++;
      return events;
    }
    if (try_lock(events))
      return events;
    runtime_leave();
    relax();
  }
}

void events_leave(void) {
  if (process->events->lock_was_held)
    process->events->lock_was_held--;
  else
    events_unlock(process->events);
  runtime_leave();
}

static void set_active(struct events *events, bool active) {
  events->active = active;
  for (struct enabled_flag *copy = events->flags; copy; copy = copy->next)
    if (copy->flag)
      __atomic_store_n(copy->flag, active, __ATOMIC_RELEASE);
}

/* Compiled each time: one that was kept would look like a leak of the program's.
   Returns -1 if the filter is not valid. */
static int filter_passes(const char *filter, const char *name) {
  if (!*filter)
    return true;
  ignore_program_calls();
  locale_t previous = use_c_locale();
  regex_t regex;
  int passes = -1;
  if (regcomp(&regex, filter, REG_EXTENDED | REG_NOSUB) == 0) {
    passes = regexec(&regex, name, 0, NULL, 0) == 0;
    regfree(&regex);
  }
  uselocale(previous);
  notice_program_calls();
  return passes;
}

static void open_file(struct events *events, bool own_name) {
  bool opened = event_file_open(&events->file, events->prefix,
                                events->compressed ? &events->zlib : NULL, own_name);
  events->file_thread = NULL;
  events->open_count = events->promised_count = 0;
  events->child_needs_file = false;
  set_active(events, opened);
}

static struct event_name *add_name(struct events *events, const char *text) {
  struct event_name *name = index_make_item(text, sizeof *name);
  char *line =
      process_allocate(EVENT_ESCAPE_LENGTH * strlen(text) + sizeof "E;;" + EVENT_NAME_STRIDE);
  size_t length = strlen("E;") + escape_event_text(line + strlen("E;"), text);
  line[0] = 'E';
  line[1] = line[length] = ';';
  name->line_start = (struct span){line, line + length + 1};
  index_add(&events->names, &name->item);
  return name;
}

struct event_name *events_prepare_name(const char *text, bool is_event) {
  struct events *events = events_enter();
  struct event_name *name = index_find(&events->names, text);
  name = name ? name : add_name(events, text);
  if (name->session != events->session) {
    name->passes = filter_passes(events->filter, text);
    name->session = events->session;
  }
  if (is_event && name->passes && !name->summary)
    name->summary = ledger_add(ENTRY_EVENT, EVENT_VALUE_COUNT, &text, 1);
  if (name->passes && events->child_needs_file)
    open_file(events, true);
  events_leave();
  return name;
}

static void end(struct events *events) {
  set_active(events, false);
  events->child_needs_file = events->from_environment = false;
  /* A child of vfork or _Fork must leave its parent's file alone. */
  if (!events->file.tail || SYSTEM(getpid) != process->pid)
    return;
  if (known_thread && known_thread->events && known_thread->events->busy)
    events_repair(events, known_thread->events);
  contexts_write(events, NULL);
  event_file_close(&events->file);
}

static const char *absolute(const char *path) {
  struct arena scratch = {0};
  char *here = required(arena_allocate(&scratch, PATH_MAX));
  bool relative = path[0] != '/' && SYSTEM(getcwd, here, PATH_MAX) > 0;
  const char *whole = ARENA_JOIN(&process->arena, here, relative ? "/" : "", path);
  arena_free(&scratch);
  return whole;
}

static bool wants_gzip(void) {
  const char *value = setting("INSTR_STATEV_GZIP");
  struct span word = span_trim(span_of(value ? value : "0"));
  return !span_is_word(word, "0") && !span_is_word(word, "no") && !span_is_word(word, "false") &&
         !span_is_word(word, "off");
}

static void begin(const char *prefix, const char *filter, bool from_environment) {
  int saved_errno = errno;
  struct zlib zlib = {0};
  bool compressed = wants_gzip() && zlib_load(&zlib);
  struct events *events = events_enter();
  if (!events->from_environment) {
    end(events);
    if (wants_gzip() && !compressed)
      WARN("cannot load libz.so.1, so events go to ", prefix, ".ev uncompressed");
    const char *chosen_filter = setting("INSTR_STATEV_FILTER");
    filter = chosen_filter ? chosen_filter : filter ? filter : "";
    if (filter_passes(filter, "") < 0) {
      WARN("the statev filter '", filter,
           "' is not a valid regular expression; keeping all events");
      filter = "";
    }
    events->prefix = absolute(prefix);
    events->filter = ARENA_JOIN(&process->arena, filter);
    events->zlib = zlib;
    events->compressed = compressed;
    events->from_environment = from_environment;
    events->session++;
    open_file(events, false);
  }
  events_leave();
  errno = saved_errno;
}

EXPORTED void stat_ev_begin(const char *prefix, const char *filter) {
  if (prefix)
    begin(prefix, filter, false);
  else
    WARN("stat_ev_begin needs a prefix, not NULL; running on without events");
}

EXPORTED void stat_ev_end(void) {
  struct events *events = events_enter();
  if (!events->from_environment)
    end(events);
  events_leave();
}

void events_reset(void) {
  struct events *events = process->events;
  for (struct index_item *item = events->names.newest; item; item = item->older) {
    struct entry *summary = ((struct event_name *)item)->summary;
    for (size_t i = 0; summary && i < EVENT_VALUE_COUNT; i++)
      summary->values[i] = 0;
  }
}

/* Most children only exec, so a child's file waits for its first line. */
static void start_child(void) {
  struct events *events = events_of_process();
  if (events->pid == process->pid)
    return;
  events->pid = process->pid;
  events->lock_owner = NULL;
  events->child_needs_file = events->active;
  event_file_abandon(&events->file);
}

static void close_copy(void) {
  struct events *events = events_enter();
  bool others = false;
  own_flag->flag = NULL;
  for (struct enabled_flag *copy = events->flags; copy; copy = copy->next)
    others |= copy->flag != NULL;
  if (!others)
    end(events);
  events_leave();
}

__attribute__((constructor(PRIORITY_FEATURE))) static void open_copy(void) {
  static struct feature feature = {
      .start_child = start_child, .close = close_copy, .unwind = events_unwind};
  runtime_enter();
  struct events *events = events_of_process();
  events->pid = process->pid;
  own_flag = process_allocate(sizeof *own_flag);
  *own_flag = (struct enabled_flag){events->flags, &stat_ev_enabled};
  events->flags = own_flag;
  stat_ev_enabled = events->active;
  feature_add(&feature);
  runtime_leave();
  const char *prefix = setting("INSTR_STATEV");
  if (prefix)
    begin(prefix, NULL, true);
}
