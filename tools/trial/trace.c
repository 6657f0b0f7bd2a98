#include "trace.h"

#include "base/cli.h"
#include "base/files.h"
#include "reader.h"
#include "reports.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A sanitizer can fill its log as fast as a program its output. */
enum { LARGEST_LOG = 64 << 20 };

/* Starts and files */

static void read_origin(struct reader *reader, const struct origin_record *record) {
  struct traced_process *process = object_at(reader, record->process, JOURNAL_PROCESS);
  struct arena *arena = &reader->trace->arena;
  if (!process || record->variables_size > record->head.size - sizeof *record)
    return;
  struct words variables =
      split_words((struct span){record->variables, record->variables + record->variables_size});
  process->origin = arena_allocate(arena, sizeof *process->origin);
  *process->origin = (struct traced_origin){words_copy(variables, arena), record->circumstances,
                                            record->ignored_signals, record->input_offset, NULL};
  free(variables.items);
}

static void read_file_use(struct reader *reader, const struct file_use_record *record,
                          struct span rest) {
  struct trace *trace = reader->trace;
  struct file_use use = {object_at(reader, record->process, JOURNAL_PROCESS),
                         take_string(reader, &rest),
                         record->use,
                         record->size,
                         trace->count,
                         record->modified};
  if (!use.process)
    return;
  if (use.flags & USE_AS_INPUT && use.process->origin)
    use.process->origin->input = use.path;
  trace->uses = make_room(trace->uses, trace->use_count, sizeof use);
  trace->uses[trace->use_count++] = use;
}

/* Outputs */

static void *read_output(struct reader *reader, const struct output_record *record,
                         struct span rest) {
  struct trace *trace = reader->trace;
  struct traced_process *process = object_at(reader, record->process, JOURNAL_PROCESS);
  int64_t kept = record->size < record->kept ? record->size : record->kept;
  if (!process || record->kind > TO_FILE || kept < 0 ||
      kept > (int64_t)span_length(reader->journal))
    return NULL;
  const char *bytes = arena_allocate(&trace->arena, (size_t)kept + 1);
  struct traced_output *output = arena_allocate(&trace->arena, sizeof *output);
  *output = (struct traced_output){
      process,         record->kind, record->flags, take_string(reader, &rest), record->inode,
      record->read_at, record->hash, record->size,  {bytes, bytes + kept}};
  if (record->kind == TO_STDOUT)
    process->inode_of_stdout = record->inode;
  trace->outputs = make_room(trace->outputs, trace->output_count, sizeof output);
  return trace->outputs[trace->output_count++] = output;
}

static void read_bytes(struct reader *reader, const struct bytes_record *record, struct span rest) {
  struct traced_output *output = object_at(reader, record->output, JOURNAL_OUTPUT);
  size_t kept = output ? span_length(output->start) : 0;
  if (record->offset < kept && record->size <= span_length(rest))
    memcpy((char *)output->start.begin + record->offset, record->bytes,
           record->size < kept - record->offset ? record->size : kept - record->offset);
}

/* Stacks and notes */

/* With --leaks, a trial records the stack of every block, and few of those are ever needed. */
static struct raw_stack unread_stack;

static struct raw_stack *stack_at(struct reader *reader, record_id id) {
  struct raw_stack *known = object_at(reader, id, JOURNAL_STACK);
  if (known != &unread_stack)
    return known;
  const struct stack_record *record = record_at(reader, id);
  if (record->depth > MOST_FRAMES ||
      sizeof *record + record->depth * sizeof *record->frames > record->keyed.head.size)
    return NULL;
  struct raw_stack *stack = raw_stack_new(&reader->trace->arena);
  stack->identity = record->identity;
  stack->variant = record->variant;
  for (size_t i = 0; i < record->depth; i++) {
    const char *module = object_at(reader, record->frames[i].module, JOURNAL_MODULE);
    if (module)
      raw_stack_add(stack, (struct file_place){module, record->frames[i].address,
                                               ((const struct module_record *)record_at(
                                                    reader, record->frames[i].module))
                                                   ->is_program});
  }
  return reader->objects[id] = stack;
}

void trace_add_note(struct trace *trace, struct note note) {
  const char **texts[] = {&note.text, &note.caller, &note.file, &note.value};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
    *texts[i] = *texts[i] ? arena_string(&trace->arena, *texts[i]) : "";
  trace->notes = make_room(trace->notes, trace->note_count, sizeof note);
  trace->notes[trace->note_count++] = note;
}

static void read_note(struct reader *reader, const struct note_record *record, struct span rest) {
  struct traced_process *process = object_at(reader, record->process, JOURNAL_PROCESS);
  bool is_leak = record->kind == NOTE_LEAK || record->kind == NOTE_INDIRECT_LEAK;
  if (!process || record->count <= 0 || record->kind >= NOTE_THREAD ||
      (is_leak &&
       record->detail !=
           ((const struct process_record *)record_at(reader, record->process))->leak_checks))
    return;
  const char *strings[4] = {is_leak ? "leak" : NULL};
  rest.begin = record->strings;
  const char *next;
  for (size_t i = 0; !is_leak && i < 4 && span_take_strings(&rest, &next, 1); i++)
    strings[i] = next;
  process->has_noted_crash |= record->kind == NOTE_SIGNAL;
  trace_add_note(reader->trace,
                 (struct note){record->kind, process, record->number, record->count, strings[0],
                               strings[1], strings[2], strings[3], record->detail,
                               stack_at(reader, record->stack),
                               stack_at(reader, record->other_stack), record->extra});
}

static void read_tally(struct reader *reader, const struct tally_record *record) {
  struct trace *trace = reader->trace;
  struct stack_tally tally = {object_at(reader, record->process, JOURNAL_PROCESS),
                              stack_at(reader, record->stack),
                              record->count,
                              record->first_hit,
                              record->hit_limit - 1,
                              record->thread};
  if (!tally.process || !tally.stack || tally.count <= 0)
    return;
  trace->tallies = make_room(trace->tallies, trace->tally_count, sizeof tally);
  trace->tallies[trace->tally_count++] = tally;
}

static void read_call(struct reader *reader, const struct call_record *record) {
  struct trace *trace = reader->trace;
  struct listed_call call = {object_at(reader, record->process, JOURNAL_PROCESS),
                             stack_at(reader, record->stack),
                             record->hit,
                             record->turn,
                             record->thread,
                             record->turn_in_thread};
  if (!call.process || !call.stack)
    return;
  trace->calls = make_room(trace->calls, trace->call_count, sizeof call);
  trace->calls[trace->call_count++] = call;
}

/* The journal */

static const size_t least_sizes[] = {
    [JOURNAL_UNFINISHED] = sizeof(struct record_head),
    [JOURNAL_PROCESS] = offsetof(struct process_record, words),
    [JOURNAL_LAUNCH] = sizeof(struct launch_record),
    [JOURNAL_REAPED] = sizeof(struct reaped_record),
    [JOURNAL_MODULE] = offsetof(struct module_record, path),
    [JOURNAL_STACK] = sizeof(struct stack_record),
    [JOURNAL_TALLY] = sizeof(struct tally_record),
    [JOURNAL_CALL] = sizeof(struct call_record),
    [JOURNAL_NOTE] = sizeof(struct note_record),
    [JOURNAL_ORIGIN] = sizeof(struct origin_record),
    [JOURNAL_FILE_USE] = sizeof(struct file_use_record),
    [JOURNAL_OUTPUT] = sizeof(struct output_record),
    [JOURNAL_BYTES] = sizeof(struct bytes_record),
};

/* A note is written before its stack, so the first pass leaves the notes to the second. */
static void read_record(struct reader *reader, record_id id, bool reads_notes) {
  const struct record_head *head = record_at(reader, id);
  const void *record = head;
  struct span rest = {(const char *)head + least_sizes[head->kind],
                      (const char *)head + head->size};
  const struct reaped_record *reaped = record;
  if (reads_notes != (head->kind == JOURNAL_NOTE))
    return;
  if (head->kind == JOURNAL_PROCESS)
    reader->objects[id] = read_process(reader, record, rest);
  else if (head->kind == JOURNAL_LAUNCH)
    read_launch(reader, record, rest);
  else if (head->kind == JOURNAL_REAPED)
    end_pid(reader, (struct observed_end){reaped->pid, reaped->signal ? END_SIGNAL : END_EXIT,
                                          reaped->signal});
  else if (head->kind == JOURNAL_MODULE)
    reader->objects[id] = (char *)take_string(reader, &rest);
  else if (head->kind == JOURNAL_STACK)
    reader->objects[id] = &unread_stack;
  else if (head->kind == JOURNAL_TALLY)
    read_tally(reader, record);
  else if (head->kind == JOURNAL_CALL)
    read_call(reader, record);
  else if (head->kind == JOURNAL_NOTE)
    read_note(reader, record, rest);
  else if (head->kind == JOURNAL_ORIGIN)
    read_origin(reader, record);
  else if (head->kind == JOURNAL_FILE_USE)
    read_file_use(reader, record, rest);
  else if (head->kind == JOURNAL_OUTPUT)
    reader->objects[id] = read_output(reader, record, rest);
  else if (head->kind == JOURNAL_BYTES)
    read_bytes(reader, record, rest);
}

static bool read_records(struct reader *reader, bool reads_notes) {
  size_t size = span_length(reader->journal);
  for (size_t at = sizeof(struct journal); at + sizeof(struct record_head) <= size;) {
    const struct record_head *head = (const void *)(reader->journal.begin + at);
    if (!head->size) {
      at += RECORD_ALIGNMENT;
      continue;
    }
    if (head->kind >= JOURNAL_KIND_COUNT || head->size < least_sizes[head->kind] ||
        head->size % RECORD_ALIGNMENT || head->size > size - at)
      return false;
    read_record(reader, (record_id)(at / RECORD_ALIGNMENT), reads_notes);
    at += head->size;
  }
  return true;
}

static void read_journal(struct reader *reader) {
  const struct journal *journal = (const void *)reader->journal.begin;
  reader->objects = allocate(span_length(reader->journal) / RECORD_ALIGNMENT, sizeof(void *));
  bool has_header =
      span_length(reader->journal) >= sizeof *journal && journal->version == JOURNAL_VERSION;
  reader->trace->losses = has_header ? journal->losses : 0;
  reader->trace->has_cut_outputs = has_header && journal->has_cut_outputs;
  if (!has_header || !read_records(reader, false) || !read_records(reader, true))
    reader->trace->losses |= LOST_TO_DAMAGE;
}

static void close_reader(struct reader *reader) {
  free(reader->objects);
  free(reader->launches);
  arena_free(&reader->scratch);
}

void trace_read(struct trace *trace, struct span journal) {
  struct reader reader = {trace, .journal = journal};
  read_journal(&reader);
  close_reader(&reader);
}

/* The folder */

static struct span read_used_part(const char *folder) {
  char *path = format_text("%s/" JOURNAL_FILE, folder);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  free(path);
  struct journal header = {0};
  if (file < 0)
    return (struct span){0};
  size_t size = pread(file, &header, sizeof header, 0) == sizeof header ? header.used : 0;
  size = size < header.size ? size : header.size;
  size = size < LARGEST_JOURNAL ? size : LARGEST_JOURNAL;
  char *bytes = allocate(size, 1);
  ssize_t got = pread(file, bytes, size, 0);
  close(file);
  return (struct span){bytes, bytes + (got > 0 ? got : 0)};
}

static void read_logs(struct reader *reader, const char *folder) {
  DIR *listing = opendir(folder);
  for (const struct dirent *entry; listing && (entry = readdir(listing));) {
    if (!has_prefix(entry->d_name, REPORT_FILE "."))
      continue;
    char *path = format_text("%s/%s", folder, entry->d_name);
    char *log = (char *)read_file_start(path, LARGEST_LOG).begin;
    pid_t pid = (pid_t)strtol(strrchr(entry->d_name, '.') + 1, NULL, 10);
    if (log)
      read_reports(reader->trace, log, process_with_pid(reader, pid));
    free(log);
    free(path);
  }
  if (listing)
    closedir(listing);
}

/* Only a parent sees the crash of a static program, or of a thread that has no stack left. */
static void note_silent_crashes(struct trace *trace) {
  for (size_t i = 0; i < trace->count; i++) {
    const struct traced_process *process = trace->processes[i];
    if (died_of_crash(process) && !process->has_noted_crash)
      trace_add_note(trace, (struct note){NOTE_SIGNAL, process, process->signal, .count = 1});
  }
}

void trace_load(struct trace *trace, const char *folder, const struct observations *seen) {
  struct reader reader = {trace, .journal = read_used_part(folder)};
  expect_leader(&reader, seen);
  read_journal(&reader);
  for (size_t i = 0; i < seen->end_count; i++)
    end_pid(&reader, seen->ends[i]);
  note_silent_crashes(trace);
  read_logs(&reader, folder);
  for (const struct observed_thread *each = seen->threads;
       each < seen->threads + seen->thread_count; each++)
    trace_add_note(trace, (struct note){NOTE_THREAD, process_with_pid(&reader, each->pid),
                                        each->is_running, 1, .stack = each->stack});
  for (size_t i = 0; i < reader.launch_count; i++)
    if (!reader.launches[i]->has_arrived) {
      trace->unseen = make_room(trace->unseen, trace->unseen_count, sizeof *trace->unseen);
      trace->unseen[trace->unseen_count++] = reader.launches[i]->shown;
    }
  free((char *)reader.journal.begin);
  close_reader(&reader);
}

void trace_free(struct trace *trace) {
  free(trace->processes);
  free(trace->notes);
  free(trace->tallies);
  free(trace->calls);
  free(trace->unseen);
  free(trace->uses);
  free(trace->outputs);
  arena_free(&trace->arena);
  *trace = (struct trace){0};
}

const char *explain_losses(uint64_t losses) {
  static char *no_space;
  if (!no_space)
    no_space = format_text("there is no space left in %s for a run's records; make room there, or "
                           "set TMPDIR to another folder",
                           folder_for_temporaries());
  if (losses & LOST_TO_NO_SPACE)
    return no_space;
  if (losses & LOST_TO_SIZE)
    return "a run's records passed 512 MiB, or the limit on a file's size; raise `ulimit -f`, or "
           "try fewer hits with --by-stack, --range or --program";
  return "the command overwrote or deleted a run's records, which are in a folder in TMPDIR";
}
