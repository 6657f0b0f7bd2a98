/* Follows data through the files and pipes of the clean run. A part whose output can reach another
   needs the whole command, even if the way leads through `sort`, a shell or a test driver. */
#include "sweep.h"

#include "base/keyed.h"

#include <stdlib.h>
#include <unistd.h>

/* Time is told by how many processes have started. To ask whether any part but one has done
   something since a given time, it is enough to know the latest two. */
struct latest_two {
  struct event {
    const struct part *part; /* NULL for the rest of the command */
    size_t time;
  } events[2];
};

static bool add_event(struct latest_two *latest, struct event event) {
  struct event *events = latest->events;
  struct event *replaced = &events[events[0].part != event.part];
  if (event.time <= replaced->time)
    return false;
  *replaced = event;
  if (events[1].time > events[0].time) {
    events[1] = events[0];
    events[0] = event;
  }
  return true;
}

static bool add_events(struct latest_two *latest, const struct latest_two *more) {
  bool has_changed = add_event(latest, more->events[0]);
  return add_event(latest, more->events[1]) || has_changed;
}

/* Zero if there is none. */
static size_t time_of_other(const struct latest_two *latest, const struct part *part) {
  return latest->events[latest->events[0].part == part].time;
}

/* A file, a pipe, or the listing of a folder. */
struct channel {
  uint64_t key;
  struct latest_two readers; /* the parts that its data may reach, and when they end */
  struct latest_two writers;
  size_t last_write_by_script;
  uint32_t inherited_uses, uses_by_command; /* the second as it was started */
  bool is_ignored;
  bool is_log_of_tool;           /* ctest, for one, leaves its own open for every test */
  bool is_read, is_read_by_make; /* by a program that is in no part */
  bool is_handed_over;           /* a part got it, still empty, to write to */
  bool is_read_in_turns;         /* by processes that share a position in it */
};

/* A use of a channel by a program that is in no part. */
struct link {
  size_t program;
  struct channel *channel;
  bool writes;
};

struct flow {
  struct sweep *sweep;
  const struct trace *trace;
  struct table channels;
  struct table inherited; /* pairs of a program and a channel */
  struct link *links;
  size_t link_count;
  struct latest_two *reached; /* from each program, by its index */
  struct arena arena;
};

static struct channel *channel_with(struct flow *flow, const char *path) {
  return keyed_row(&flow->channels, hash_string(0, path), sizeof(struct channel), &flow->arena);
}

static struct channel *listing_of(struct flow *flow, const char *path) {
  return channel_with(flow, arena_copy(&flow->arena, path, (size_t)(basename(path) - path)));
}

static struct part *part_of(const struct flow *flow, const struct traced_process *process) {
  return flow->sweep->parts.members[process->index].part;
}

static uint64_t pair_key(const struct traced_process *process, const struct channel *channel) {
  return hash_bytes(channel->key, &process->family, sizeof process->family);
}

static void add_link(struct flow *flow, const struct traced_process *process,
                     struct channel *channel, bool writes) {
  if (channel->is_ignored || part_of(flow, process))
    return;
  channel->is_read |= !writes;
  channel->is_read_by_make |= !writes && is_among(basename(process->program), "make gmake ");
  flow->links = make_room(flow->links, flow->link_count, sizeof *flow->links);
  flow->links[flow->link_count++] = (struct link){process->family, channel, writes};
}

/* What the command itself was given leads nowhere. A pipe of which a program has both ends is
   make's, for its job tokens. */
static void note_inheritance(struct flow *flow, const struct file_use *use) {
  struct channel *channel = channel_with(flow, plain_path(use));
  struct {
    uint64_t key;
    uint32_t uses;
  } *pair =
      keyed_row(&flow->inherited, pair_key(use->process, channel), sizeof *pair, &flow->arena);
  pair->uses |= use->flags;
  channel->inherited_uses |= use->flags;
  channel->uses_by_command |= use->process->index ? 0 : use->flags;
  channel->is_ignored |=
      !use->process->index ||
      (has_prefix(use->path, "pipe:") && pair->uses & USE_READS && pair->uses & USE_WRITES);
  channel->is_handed_over |=
      *use->path == '/' && use->flags & USE_WRITES && !use->size && part_of(flow, use->process);
  const struct traced_origin *commands = flow->trace->processes[0]->origin;
  const struct traced_origin *origin = use->process->origin;
  channel->is_read_in_turns |= use->flags & USE_AS_INPUT && origin && origin->input_offset > 0 &&
                               origin->input_offset != commands->input_offset;
}

/* If no program inherits the other end of a pipe, the one that made the pipe has it. */
static void link_maker(struct flow *flow, const struct file_use *use, struct channel *channel) {
  const struct traced_process *parent = use->process->parent;
  bool has_name = *use->path == '/' && !strstr(use->path, " (deleted)");
  if (has_name || !parent || keyed_find(&flow->inherited, pair_key(parent, channel)))
    return;
  if (!(channel->inherited_uses & USE_READS))
    add_link(flow, parent, channel, false);
  if (!(channel->inherited_uses & USE_WRITES))
    add_link(flow, parent, channel, true);
}

static void note_use(struct flow *flow, const struct file_use *use) {
  const char *path = plain_path(use);
  struct channel *channel = channel_with(flow, path);
  if (use->flags & USE_INHERITS)
    link_maker(flow, use, channel);
  if (use->flags & USE_READS)
    add_link(flow, use->process, channel, false);
  if (!(use->flags & USE_WRITES) || channel->is_ignored)
    return;
  struct event event = {part_of(flow, use->process), use->processes_before};
  if (!channel->is_handed_over || use->flags & (USE_INHERITS | USE_APPENDS))
    add_link(flow, use->process, channel, true);
  add_event(&channel->writers, event);
  channel->is_log_of_tool |= !(use->flags & USE_INHERITS) && is_build_tool(use->process);
  if (!event.part && !(use->flags & (USE_INHERITS | USE_APPENDS)))
    channel->last_write_by_script = event.time;
  if (use->size == NO_FILE) {
    add_link(flow, use->process, listing_of(flow, path), true);
    add_event(&listing_of(flow, path)->writers, event);
  }
}

static void note_part(struct flow *flow, const struct part *part) {
  const struct traced_process *first = part->first;
  struct event end = {part, first->reaped_before ? first->reaped_before : SIZE_MAX};
  for (size_t i = 0; i < part->files.count; i++) {
    const struct used_file *file = part->files.rows[i];
    if (depends_on(file) && !channel_with(flow, file->path)->is_ignored)
      add_event(&channel_with(flow, file->path)->readers, end);
  }
}

static void spread(struct flow *flow) {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const struct link *link = flow->links + flow->link_count; link-- != flow->links;) {
      struct latest_two *program = &flow->reached[link->program];
      has_changed |= link->writes ? add_events(program, &link->channel->readers)
                                  : add_events(&link->channel->readers, program);
    }
  }
}

/* Verdicts */

static bool is_read_later(const struct channel *channel, const struct part *part) {
  return !channel->is_ignored && time_of_other(&channel->readers, part) > part->first->index;
}

/* By others, after that time. */
static bool is_folder_changed(struct flow *flow, const struct part *part, const char *path,
                              size_t time) {
  bool is_changed = false;
  char *folder = format_text("%s", path);
  for (char *slash; !is_changed && (slash = strrchr(folder, '/'));) {
    *slash = '\0';
    const struct channel *channel = keyed_find(&flow->channels, hash_string(0, folder));
    is_changed = channel && time_of_other(&channel->writers, part) > time;
  }
  free(folder);
  return is_changed;
}

static void add_prepared_input(struct part *part, const char *path) {
  for (size_t i = 0; i < part->input_count; i++)
    if (strcmp(part->inputs[i].path, path) == 0)
      return;
  part->inputs = make_room(part->inputs, part->input_count, sizeof *part->inputs);
  part->inputs[part->input_count++] = (struct prepared_input){.path = path};
}

/* For endings.c. */
static void note_what_command_sees(struct flow *flow, struct part *part, struct used_file *file) {
  const struct channel *channel = channel_with(flow, file->path);
  part->has_extra_descriptors |=
      !channel->is_log_of_tool && file->uses & ~channel->uses_by_command & USE_AS_EXTRA;
  file->is_read_by_others = channel->is_read;
  unsigned listening = channel->is_read_by_make ? OUTPUT_IS_READ_BY_MAKE
                       : channel->is_read       ? OUTPUT_IS_READ
                                                : OUTPUT_IS_KEPT;
  if (file->first_use & USE_INHERITS && file->uses & USE_WRITES && !channel->is_ignored &&
      listening > part->listening)
    part->listening = listening;
}

static const char *why_file_ties(struct flow *flow, struct part *part,
                                 const struct used_file *file) {
  const struct channel *channel = channel_with(flow, file->path);
  bool is_inherited = file->first_use & USE_INHERITS;
  if (file->uses & USE_WRITES &&
      (is_read_later(channel, part) ||
       (file->size == NO_FILE && is_read_later(listing_of(flow, file->path), part))))
    return "another program may depend on what it writes to";
  /* The command may have put the user's own file aside, and then back. */
  if (!is_inherited && file->uses & USE_WRITES &&
      channel->last_write_by_script > part->first->index && access(file->path, F_OK) == 0)
    return "the command later replaces";
  part->has_unknown_input |= file->first_use & USE_AS_INPUT && channel->is_read_in_turns;
  if (channel->is_ignored || (file->first_use & USE_AS_INPUT && part->has_unknown_input))
    return NULL;
  if (is_inherited && file->uses & USE_READS && !(file->first_use & USE_AS_INPUT))
    return "it reads a descriptor that the command has opened, for";
  if (is_inherited && !(file->uses & USE_READS))
    return NULL;
  if (is_folder_changed(flow, part, file->path, part->first->index))
    return "the command later removes the folder of";
  size_t written = depends_on(file) ? time_of_other(&channel->writers, part) : 0;
  if (written > part->first->index || (written && (*file->path != '/' || file->uses & USE_WRITES)))
    return "it shares with another program the use of";
  part->follows_command |= written || is_folder_changed(flow, part, file->path, 0);
  if (written)
    add_prepared_input(part, file->path);
  return NULL;
}

static void judge_part(struct flow *flow, struct part *part, bool has_lost_uses) {
  struct arena *arena = &flow->sweep->arena;
  if (has_lost_uses)
    keep_in_command(part, "some process uses more files than can be followed");
  if (is_folder_changed(flow, part, ARENA_JOIN(&flow->arena, folder_of(part->first), "/"),
                        part->first->index))
    keep_in_command(part, "the command later removes its folder");
  for (size_t i = 0; !part->why_not_alone && i < part->files.count; i++) {
    struct used_file *file = part->files.rows[i];
    note_what_command_sees(flow, part, file);
    const char *reason = why_file_ties(flow, part, file);
    if (reason)
      keep_in_command(part, ARENA_JOIN(arena, reason, " ", describe_file(file->path)));
  }
}

void find_dependences(struct sweep *sweep) {
  const struct trace *trace = &sweep->clean->trace;
  struct flow flow = {sweep, trace, .reached = allocate(trace->count, sizeof *flow.reached)};
  for (size_t i = 0; i < trace->use_count; i++)
    if (trace->uses[i].flags & USE_INHERITS)
      note_inheritance(&flow, &trace->uses[i]);
  for (size_t i = 0; i < trace->use_count; i++)
    note_use(&flow, &trace->uses[i]);
  for (size_t i = 0; i < sweep->parts.count; i++)
    note_part(&flow, sweep->parts.items[i]);
  spread(&flow);
  bool has_lost_uses = false;
  for (size_t i = 0; i < trace->count; i++)
    has_lost_uses |= trace->processes[i]->flags & PROCESS_LOST_USES;
  for (size_t i = 0; i < sweep->parts.count; i++)
    judge_part(&flow, sweep->parts.items[i], has_lost_uses);
  free(flow.links);
  free(flow.reached);
  arena_free(&flow.arena);
}
