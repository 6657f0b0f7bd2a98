/* Starting and ending statev, and the names that it has met. */
#include "shared/spec/regex.h"
#include "events/events.h"
#include "os/environment.h"
#include "process/module.h"
#include "os/system.h"

#include <errno.h>
#include <instr/statev.h>
#include <limits.h>

EXPORTED int stat_ev_enabled;
static struct enabled_flag own_flag;

struct events *shared_events;

static void forget_file(struct events *events) {
  turns_abandon(&events->turns);
  event_file_release(&events->file);
}

void events_lock(struct events *events) {
  if (lock_take(&events->lock, events->pid))
    forget_file(events);
  atomic_store_explicit(&events->pid, process->pid, memory_order_relaxed);
}

static struct events *events_enter(void) {
  runtime_enter();
  events_lock(shared_events);
  return shared_events;
}

static void events_leave(void) {
  lock_release(&shared_events->lock);
  runtime_leave();
}

static void set_active(struct events *events, bool active) {
  events->active = active;
  for (struct enabled_flag *copy = events->flags; copy; copy = copy->next)
    __atomic_store_n(copy->flag, active || process->keeps_contexts, __ATOMIC_RELEASE);
}

static void open_file(struct events *events, bool own_name) {
  struct event_tail *tail = event_file_open(&events->file, events->prefix,
                                            events->compressed ? &events->zlib : NULL, own_name);
  turns_start(&events->turns, tail);
  events->child_needs_file = false;
  set_active(events, tail);
}

static struct event_name *add_name(struct events *events, const char *text) {
  struct event_name *name = index_make_item(text, sizeof *name);
  char *line =
      permanent_allocate(EVENT_ESCAPE_LENGTH * strlen(text) + sizeof "E;;" + EVENT_NAME_STRIDE);
  size_t length = strlen("E;") + event_escape(line + strlen("E;"), span_of(text));
  line[0] = 'E';
  line[1] = line[length] = ';';
  name->line_start = (struct span){line, line + length + 1};
  index_add(&events->names, &name->item);
  return name;
}

struct event_name *events_prepare_name(const char *text, bool is_event) {
  if (lock_is_mine(&shared_events->lock))
    return NULL;
  struct events *events = events_enter();
  struct event_name *name = index_find(&events->names, text);
  name = name ? name : add_name(events, text);
  if (name->session != events->session) {
    name->passes = events->filter && regex_matches(events->filter, text, false);
    name->session = events->session;
  }
  if (is_event && name->passes && !name->summary)
    name->summary = ledger_add(ENTRY_EVENT, EVENT_VALUE_COUNT, &text, 1);
  if (name->passes && events->child_needs_file)
    open_file(events, true);
  events_leave();
  return name;
}

static const struct writer *own_writer(void) {
  struct thread *thread = thread_if_any();
  return thread && *events_of(thread) ? &(*events_of(thread))->writer : NULL;
}

static void end(struct events *events) {
  set_active(events, false);
  events->child_needs_file = events->from_environment = false;
  /* A child of vfork, or one that no fork handler saw, must leave its parent's file alone. */
  if (!events->turns.tail || SYSTEM(getpid) != process->pid)
    return;
  stop_showing_contexts();
  struct turn turn;
  turn_seize(&events->turns, &events->file, own_writer(), &turn);
  contexts_write(&turn, NULL);
  event_file_close(&events->file, &turn.state.cursor);
  pages_free(turn.state.cursor.tail, EVENT_TAIL_SIZE);
  turns_start(&events->turns, NULL);
}

static const char *absolute(const char *path) {
  struct arena scratch = {0};
  char *here = required(arena_allocate(&scratch, PATH_MAX));
  bool relative = path[0] != '/' && SYSTEM(getcwd, here, PATH_MAX) > 0;
  const char *whole = ARENA_JOIN(permanent_arena(), here, relative ? "/" : "", path);
  arena_free(&scratch);
  return whole;
}

static bool wants_gzip(void) {
  const char *value = setting("INSTR_STATEV_GZIP");
  struct span word = span_trim(span_of(value ? value : "0"));
  static const char answers[][2][6] = {{"0", "1"}, {"n", "y"},        {"no", "yes"},
                                       {"f", "t"}, {"false", "true"}, {"off", "on"}};
  for (size_t i = 0; i < sizeof answers / sizeof *answers; i++)
    if (span_is_word(word, answers[i][0]) || span_is_word(word, answers[i][1]))
      return span_is_word(word, answers[i][1]);
  WARN("INSTR_STATEV_GZIP=", value, " is neither yes nor no; taking it for yes");
  return true;
}

static void begin(const char *prefix, const char *filter, bool from_environment) {
  int saved_errno = errno;
  struct zlib zlib = {0};
  runtime_start();
  bool is_asked = wants_gzip();
  bool compressed = is_asked && zlib_load(&zlib);
  struct events *events = events_enter();
  if (!events->from_environment) {
    end(events);
    if (is_asked && !compressed)
      WARN("cannot load libz.so.1, so events go to ", prefix, ".ev uncompressed");
    const char *chosen_filter = setting("INSTR_STATEV_FILTER");
    filter = chosen_filter ? chosen_filter : filter ? filter : "";
    const char *problem = regex_problem(filter);
    if (problem) {
      WARN("the statev filter '", filter, "' is refused: ", problem, "; keeping all events");
      filter = "";
    }
    events->prefix = absolute(prefix);
    events->filter = ARENA_JOIN(permanent_arena(), filter);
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
  struct events *events = events_enter();
  struct turn turn;
  turn_seize(&events->turns, &events->file, own_writer(), &turn);
  for (struct index_item *item = events->names.newest; item; item = item->older) {
    struct entry *summary = ((struct event_name *)item)->summary;
    for (size_t i = 0; summary && i < EVENT_VALUE_COUNT; i++)
      summary->values[i] = 0;
  }
  turn_pass(&turn);
  events_leave();
}

/* Most children only exec, so a child's file waits for its first line. */
void events_start_child(void) {
  struct events *events = shared_events;
  forget_file(events);
  events->pid = process->pid;
  lock_release(&events->lock);
  events->child_needs_file = events->active;
  struct thread *thread = thread_if_any();
  struct thread_events *own = thread ? *events_of(thread) : NULL;
  if (own)
    show_contexts_in_child(events, own);
}

void events_leave_process(void) {
  struct events *events = events_enter();
  struct enabled_flag **link = &events->flags;
  while (*link && *link != &own_flag)
    link = &(*link)->next;
  if (*link)
    *link = own_flag.next;
  if (!events->flags)
    end(events);
  events_leave();
}

void events_join(bool is_first) {
  (void)is_first;
  struct events *events = shared_events;
  events->pid = events->pid ? events->pid : process->pid;
  own_flag = (struct enabled_flag){events->flags, &stat_ev_enabled};
  __atomic_store_n(&events->flags, &own_flag, __ATOMIC_RELEASE);
  if (process->keeps_contexts && !events->session)
    events->session = 1;
  stat_ev_enabled = events->active || process->keeps_contexts;
}

/* Loading zlib needs libc to be ready, and the lock to be free. Modules open at 2. */
__attribute__((constructor(3))) static void begin_if_asked(void) {
  const char *prefix = setting("INSTR_STATEV");
  if (prefix)
    begin(prefix, NULL, true);
  /* A counter may need the contexts that are pushed before the first gate. */
  else if (setting("INSTR_DETAILS") || setting("INSTR_COUNTER") || setting("INSTR_BREAK"))
    runtime_start();
}
