/* A process's side of protocol.h. The runtime and the preloaded library each have one tracer.

   After tracer_start, any thread or signal handler may call anything here. Nothing takes a lock,
   calls libc's allocator or opens a file, except where it says so, and nothing needs more than a
   few hundred bytes of the caller's stack. */
#ifndef INSTR_TRIAL_TRACER_H
#define INSTR_TRIAL_TRACER_H

#include "trial/protocol.h"

#include <limits.h>

enum { SPARE_STACKS = 8, SPARE_STACK_SIZE = 128 << 10, MOST_TURNS = 4 };

struct traits {
  size_t count; /* zero until they have been read */
  struct trait items[MOST_TRAITS];
  char scratch[PATH_MAX];
};

/* The registers of a function that is making a call. */
struct frame_start {
  uintptr_t resumes_at, stack_pointer, frame_pointer;
};

/* A zeroed one records nothing. */
struct tracer {
  struct journal *journal; /* NULL if there is none, or it cannot be opened */
  bool is_replay;          /* there is none, except one that the process has made for itself */
  _Atomic record_id *buckets;
  size_t bucket_mask;
  struct process_record *process; /* in the journal, or else `unrecorded` */
  struct span words;
  struct traits *traits; /* NULL if there was no memory */
  const char *main_thread;
  const char *folder; /* NULL for none */
  const char *output_path;
  _Atomic uint64_t forks;
  _Atomic(char *) first_thread; /* that had a hit */
  _Atomic(char *) spare_stacks[SPARE_STACKS];
  atomic_int unwinding;           /* how many threads are */
  _Atomic(char *) forking_thread; /* for which the others wait; or NULL */

  /* How many programs with this hash came earlier. Asking again would count anew. */
  struct turn {
    int64_t hash;
    long number;
  } turns[MOST_TURNS];
  size_t turn_count;

  size_t frames; /* that tell stacks apart */
  /* May be NULL. It lists where each frame resumes, and returns how many, or zero if it cannot. */
  size_t (*unwind_quickly)(struct frame_start frame, uintptr_t *addresses, size_t room);

  /* INSTR_CALL */
  struct {
    bool is_set;
    uint64_t stack;
    int64_t turn;
    int64_t thread; /* negative for any */
    int64_t entry;  /* which of its frames the later hits must have too; negative for none */
    _Atomic uintptr_t entry_address;
    _Atomic int64_t turns_seen;
    _Atomic int64_t next_number; /* zero until that call has come */
  } first_call;

  uint64_t unrecorded[sizeof(struct process_record) / sizeof(uint64_t) + 1];
};

/* tracer.c: the process, and the journal */

/* The value of one of the trial's variables, or NULL. */
const char *trial_setting(enum trial_variable variable);

/* Writes the path of the executable into a buffer of zeros. */
void read_program_path(char *path, size_t size);

/* Opens the journal, and records the process with these flags. In a replay, a tracer that
   `keeps_own_journal` makes one in memory. */
void tracer_start(struct tracer *tracer, uint32_t flags, bool keeps_own_journal);
static inline void tracer_before_fork(struct tracer *tracer) { tracer->forks++; }
void tracer_start_child(struct tracer *tracer);
/* Reads them the first time, which opens a file and is not for threads. Returns how many there are.
 */
size_t tracer_read_traits(struct tracer *tracer);
/* False in a child of vfork, which shares its parent's tracer. */
bool tracer_is_own(const struct tracer *tracer);
/* Does nothing in a child of vfork. */
void tracer_set_flags(struct tracer *tracer, uint32_t flags);
/* Marks how far the trial's output has come. It opens the pipe, if it can. */
void tracer_mark_output(const struct tracer *tracer);

/* Returns a zeroed record, or NULL if there is no journal or no room. */
void *journal_reserve(const struct tracer *tracer, size_t size);
/* Makes a reserved record visible to the command. */
void journal_commit(void *record, enum journal_kind kind);
/* The same for one that journal_find is to return. If another thread has committed one with this
   key meanwhile, it returns that one instead. */
void *journal_commit_keyed(const struct tracer *tracer, void *record, enum journal_kind kind,
                           uint64_t key);
void *journal_find(const struct tracer *tracer, uint64_t key);

static inline record_id id_of(const struct tracer *tracer, const void *record) {
  return record ? (record_id)(((const char *)record - (char *)tracer->journal) / RECORD_ALIGNMENT)
                : 0;
}

static inline void *record_with(const struct tracer *tracer, record_id id) {
  return (char *)tracer->journal + (size_t)id * RECORD_ALIGNMENT;
}

/* Zeroed pages that no allocator of the program's knows of, or NULL. */
void *map_private(size_t size);

/* select.c: which process and which call the trial means */

/* What a selector says of this program and its forks. */
struct selection {
  bool has_family;
  int64_t lineage; /* negative for all */
};
#define EVERY_PROCESS ((struct selection){true, -1})

/* Returns false if the selector is malformed. It may open a file, and is not for threads. */
bool tracer_select(struct tracer *tracer, const char *selector, struct selection *selection);

static inline bool is_selected(const struct tracer *tracer, struct selection selection) {
  return selection.has_family &&
         (selection.lineage < 0 || (uint64_t)selection.lineage == tracer->process->lineage);
}

/* Reads INSTR_CALL. Returns false if it is malformed. */
bool tracer_choose_first_call(struct tracer *tracer);

/* Where the program's frames begin: `extra` frames beyond the one that resumes at `address`. */
struct call_site {
  const void *address;
  unsigned extra;
  uint64_t gate;    /* a hash that tells gates apart where there is no unwinder, or zero */
  unsigned variant; /* tells apart the ways in which one call is made to fail */
};

/* Whether tracer_count_hit will unwind the stack, which uses all of the processor's registers. */
bool tracer_unwinds_hit(const struct tracer *tracer, int64_t hit);
/* Records a hit. Returns the number by which the trial's settings know it, or -1 if they leave it
   alone. */
int64_t tracer_count_hit(struct tracer *tracer, int64_t hit, struct call_site site);

/* stacks.c */

/* Runs the function with signals blocked, on a stack that is not the program's. That one may be
   small, and old pointers that were left on it would hide leaks. */
void tracer_run_apart(struct tracer *tracer, void (*function)(void *), void *argument);

struct recorded_stack {
  record_id record; /* zero without a journal */
  uint64_t identity;
  uintptr_t entry_address; /* of the frame that INSTR_CALL names, or zero */
};

/* Unwinds the calling thread's stack, as far as `depth` frames. */
struct recorded_stack tracer_record_stack(struct tracer *tracer, struct call_site site,
                                          size_t depth);
/* A stack of the one frame that resumes at this address. */
record_id tracer_record_caller(struct tracer *tracer, const void *address);
/* libgcc takes a lock of the loader's as it unwinds, unless it was built for glibc 2.35 or later.
   If a thread held that at a fork, the child would wait for it for ever. Between these two calls,
   no other thread unwinds. */
void tracer_pause_unwinding(struct tracer *tracer);
static inline void tracer_resume_unwinding(struct tracer *tracer) { tracer->forking_thread = NULL; }
/* A value that is equal for the addresses of one executable or library, or NULL. */
const void *loaded_file_of(const void *address);

/* notes.c */

struct note_request {
  enum note_kind kind;
  int64_t number;
  uint32_t detail;
  record_id other_stack;
  const char *strings[4]; /* up to a NULL */
  int64_t extra;
};

/* NULL if there is no room. */
struct note_record *tracer_note_without_stack(struct tracer *tracer,
                                              const struct note_request *request);
/* Returns the stack that it recorded. */
record_id tracer_note(struct tracer *tracer, const struct note_request *note,
                      struct call_site site);
/* The process's one note of this kind, stack and detail. A new one has a count of zero. Returns
   NULL if there is no room. */
struct note_record *tracer_shared_note(struct tracer *tracer, enum note_kind kind, record_id stack,
                                       uint32_t detail);

#endif
