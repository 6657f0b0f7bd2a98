/* Call stacks, as places in files. Those are the same in every run, and addresses are not. */
#include "trial/tracer.h"

#include "os/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

/* The preloaded library brings libgcc_s, so no program need link it for this. A static program may
   have none of these, and so no stacks. */
#pragma weak _Unwind_Backtrace
#pragma weak _Unwind_GetIPInfo
#pragma weak dladdr1

/* libgcc exports this, but no header declares it. It fills in three addresses. */
__attribute__((weak, visibility("default"))) const void *
find_unwind_entry(const void *address, void *bases[3]) __asm__("_Unwind_Find_FDE");

/* glibc 2.35 added this. Unlike dladdr1, it takes no lock. */
struct found_object {
  uint64_t flags;
  void *start, *end;
  struct link_map *module;
  uint64_t rest[16];
};
__attribute__((weak, visibility("default"))) int
find_object(const void *address, struct found_object *found) __asm__("_dl_find_object");

enum { MOST_NAPS = 2000, MOST_OWN_FRAMES = 8 };

/* Identities are typed in replays, so they are kept short. */
static const uint64_t identities = 100000000000000;

void tracer_run_apart(struct tracer *tracer, void (*function)(void *), void *argument) {
  uint64_t signals = signals_block();
  char *stack = NULL;
  for (size_t i = 0; !stack && i < SPARE_STACKS; i++)
    stack = atomic_exchange(&tracer->spare_stacks[i], NULL);
  if (stack || (stack = map_private(SPARE_STACK_SIZE)))
    call_on_stack(function, argument, stack + SPARE_STACK_SIZE);
  else
    function(argument);
  for (size_t i = 0; stack && i < SPARE_STACKS; i++)
    stack = atomic_exchange(&tracer->spare_stacks[i], stack);
  if (stack)
    SYSTEM(munmap, stack, SPARE_STACK_SIZE);
  signals_restore(signals);
}

/* It leaves `start` and `end` alone if libc cannot tell them. */
static const struct link_map *find_file(const void *address, struct found_object *found) {
  if (find_object)
    return find_object(address, found) == 0 ? found->module : NULL;
  void *module;
  return dladdr1 && dladdr1(address, &(Dl_info){0}, &module, RTLD_DL_LINKMAP) ? module : NULL;
}

const void *loaded_file_of(const void *address) {
  struct found_object found;
  return find_file(address, &found);
}

/* The loader keeps a relative path as it was given. The folder that it was relative to is the
   present one, or else the one that the program started in. */
static size_t write_path(const struct tracer *tracer, const char *name, char *path) {
  const char *first_folder = tracer->words.begin;
  struct sink sink = sink_into(path, PATH_MAX);
  if (!*name) {
    name = first_folder + strlen(first_folder) + 1;
  } else if (*name != '/') {
    bool is_here =
        SYSTEM(faccessat, AT_FDCWD, name, F_OK) == 0 && SYSTEM(getcwd, path, PATH_MAX) > 0;
    sink.used = is_here ? strlen(path) : 0;
    sink_text(&sink, is_here ? "" : first_folder);
    sink_text(&sink, "/");
  }
  sink_text(&sink, name);
  return strlen(sink_string(&sink));
}

/* The module of the frame before, which the next frame usually has too. */
struct known_module {
  const struct link_map *map;
  record_id record;
  uint64_t name_hash; /* without the folder, which may be a temporary one */
};

static struct known_module learn_module(const struct tracer *tracer, const struct link_map *map) {
  const char *name = map->l_name + strlen(map->l_name);
  while (name > map->l_name && name[-1] != '/')
    name--;
  uint64_t key = hash_string(map->l_addr + JOURNAL_MODULE, map->l_name);
  struct module_record *record = journal_find(tracer, key);
  if (!record && tracer->journal) {
    char path[PATH_MAX];
    size_t size = write_path(tracer, map->l_name, path) + 1;
    if ((record = journal_reserve(tracer, sizeof *record + size))) {
      record->is_program = !*map->l_name;
      memcpy(record->path, path, size);
      record = journal_commit_keyed(tracer, record, JOURNAL_MODULE, key);
    }
  }
  return (struct known_module){map, id_of(tracer, record), hash_string(0, name)};
}

struct walk {
  struct tracer *tracer;
  struct call_site site;
  struct frame_start start;
  size_t room;
  size_t depth;
  uintptr_t *addresses;
  struct recorded_stack result;
};

static void record_addresses(struct walk *walk) {
  struct frame_record frames[MOST_FRAMES];
  struct known_module module = {0};
  struct found_object found = {0};
  uint64_t identity = walk->site.gate + walk->site.variant;
  size_t depth = 0;
  for (size_t i = 0; i < walk->depth; i++) {
    /* Code that was made at run time is in no file. */
    const void *place = (void *)walk->addresses[i];
    const struct link_map *map =
        place >= found.start && place < found.end ? module.map : find_file(place, &found);
    if (!map)
      continue;
    module = map == module.map ? module : learn_module(walk->tracer, map);
    uint32_t address = (uint32_t)(walk->addresses[i] - map->l_addr);
    uintptr_t entry = walk->tracer->first_call.entry_address;
    if (entry ? entry == walk->addresses[i] : (int64_t)depth == walk->tracer->first_call.entry)
      walk->result.entry_address = walk->addresses[i];
    frames[depth++] = (struct frame_record){module.record, address};
    if (i < walk->tracer->frames)
      identity = hash_bytes(identity + module.name_hash, &address, sizeof address);
  }
  walk->result.identity = identity % identities;
  uint64_t key = hash_bytes(identity + JOURNAL_STACK, frames, depth * sizeof *frames);
  struct stack_record *record = journal_find(walk->tracer, key);
  if (!record &&
      (record = journal_reserve(walk->tracer, sizeof *record + depth * sizeof *frames))) {
    record->identity = walk->result.identity;
    record->variant = walk->site.variant;
    record->depth = depth;
    memcpy(record->frames, frames, depth * sizeof *frames);
    record = journal_commit_keyed(walk->tracer, record, JOURNAL_STACK, key);
  }
  walk->result.record = id_of(walk->tracer, record);
}

/* Returns whether there is room for more. */
static bool take_address(struct walk *walk, uintptr_t address, bool is_interrupted) {
  if (walk->site.address && address != (uintptr_t)walk->site.address)
    return true;
  walk->site.address = NULL;
  if (walk->site.extra)
    walk->site.extra--;
  else if (address)
    walk->addresses[walk->depth++] = address - !is_interrupted;
  return walk->depth < walk->room;
}

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *walk) {
  int is_interrupted = 0;
  uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
  return take_address(walk, address, is_interrupted) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static bool unwind_quickly(struct walk *walk) {
  if (!walk->tracer->unwind_quickly || !walk->site.address || walk->site.extra)
    return false;
  uintptr_t found[MOST_OWN_FRAMES + MOST_FRAMES];
  size_t count = walk->tracer->unwind_quickly(walk->start, found, MOST_OWN_FRAMES + walk->room);
  size_t next = 0;
  while (next < count && found[next] != (uintptr_t)walk->site.address)
    next++;
  if (next == count || next > MOST_OWN_FRAMES)
    return false;
  while (next < count && take_address(walk, found[next], false))
    next++;
  return true;
}

/* Each waits only for a while, since the other thread may need a lock that this one has. */
void tracer_pause_unwinding(struct tracer *tracer) {
  tracer->forking_thread = thread_pointer();
  for (int naps = 0; tracer->unwinding && naps < MOST_NAPS; naps++)
    sleep_briefly();
}

static void unwind(struct walk *walk) {
  struct tracer *tracer = walk->tracer;
  /* A thread that is about to fork sets its word and then reads ours. We do the opposite, so at
     least one of the two sees the other. */
  for (int naps = 0;; naps++) {
    tracer->unwinding++;
    const char *forking = tracer->forking_thread;
    if (!forking || forking == thread_pointer() || naps == MOST_NAPS)
      break;
    tracer->unwinding--;
    sleep_briefly();
  }
  /* A static program's tables are known only from its constructors to its destructors, and the
     unwinder aborts without them. */
  if (!unwind_quickly(walk) && find_unwind_entry(__builtin_return_address(0), (void *[3]){0}))
    _Unwind_Backtrace(take_frame, walk);
  tracer->unwinding--;
}

static void unwind_and_record(void *argument) {
  struct walk *walk = argument;
  uintptr_t addresses[MOST_FRAMES];
  walk->addresses = addresses;
  walk->depth = 0;
  /* The unwinder allocates while it holds its own lock, and would wait for that for ever. */
  if (_Unwind_Backtrace && _Unwind_GetIPInfo &&
      (walk->site.extra || loaded_file_of(walk->site.address) != loaded_file_of(_Unwind_Backtrace)))
    unwind(walk);
  record_addresses(walk);
  walk->addresses = NULL;
}

struct recorded_stack tracer_record_stack(struct tracer *tracer, struct call_site site,
                                          size_t depth) {
  struct frame_start caller = {(uintptr_t)__builtin_return_address(0),
                               (uintptr_t)__builtin_dwarf_cfa(),
                               *(uintptr_t *)__builtin_frame_address(0)};
  struct walk walk = {tracer, site, caller, .room = depth < MOST_FRAMES ? depth : MOST_FRAMES};
  tracer_run_apart(tracer, unwind_and_record, &walk);
  return walk.result;
}

static void record_caller(void *argument) { record_addresses(argument); }

record_id tracer_record_caller(struct tracer *tracer, const void *address) {
  struct walk walk = {tracer, .depth = 1, .addresses = &(uintptr_t){(uintptr_t)address - 1}};
  tracer_run_apart(tracer, record_caller, &walk);
  return walk.result.record;
}
