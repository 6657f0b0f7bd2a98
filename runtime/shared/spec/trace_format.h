/* What the processes of a bisect's or a sweep's trial leave in the folder INSTR_TRACE. Only the
   command of the same release reads it. */
#ifndef INSTR_SPEC_TRACE_FORMAT_H
#define INSTR_SPEC_TRACE_FORMAT_H

#include "shared/base/hash.h"
#include "shared/base/span.h"

#include <stdatomic.h>

#define TRACE_PROCESS_FILE "process-"
#define TRACE_NOTE_FILE "note-"
#define TRACE_CLAIM_FILE "claim-"
/* The pipe that takes the trial's output. A process writes this and its pid to say "I am here". */
#define TRACE_OUTPUT_FILE "output"
#define TRACE_OUTPUT_MARK "\377\0instr mark"

enum { TRACE_WORDS_SIZE = 16 << 10, TRACE_MOST_FRAMES = 64, TRACE_STACK_SLOTS = 1 << 16 };

enum trace_flag {
  TRACE_NUMBERS_HITS = 1,
  TRACE_PROBED = 2,         /* the preloaded library wrote this, not the runtime */
  TRACE_ENDED = 4,          /* by exit or _exit */
  TRACE_LEAKS_CHECKED = 8,  /* it reached exit with LeakSanitizer loaded */
  TRACE_SANITIZED = 16,     /* it was built with a sanitizer */
  TRACE_OWN_ALLOCATOR = 32, /* which the preloaded one cannot replace */
  TRACE_STACKS_LOST = 64,   /* `stacks` lacks some */
};

/* The first and the last hit that had one call stack. */
struct trace_stack {
  _Atomic uint64_t hash;
  _Atomic int64_t first;
  _Atomic int64_t limit;
};

struct trace_process {
  int64_t pid;
  uint64_t started; /* in nanoseconds, by the monotonic clock */
  uint64_t family;  /* when the program started, which a fork keeps */
  uint64_t lineage; /* which forks lead from there to here; zero for none */
  int64_t first_hit;
  _Atomic int64_t hit_limit;
  _Atomic uint64_t flags;
  uint64_t words_size;
  /* The working folder, the executable and the arguments, each ended by a zero byte. */
  char words[TRACE_WORDS_SIZE];
  struct trace_stack stacks[]; /* with INSTR_TRACE_STACKS */
};

enum note_kind {
  NOTE_HIT,    /* `number` is the hit, and `text` the function */
  NOTE_SIGNAL, /* `number` is the signal */
  NOTE_REPORT, /* `text` is the sanitizer's name for it */
  NOTE_LAUNCH, /* `text` is a program to be run; `number` is 1 if it loses our variables */
  /* The command makes the rest. */
  NOTE_THREAD,        /* of a trial that hung; `number` is its id, and `text` R if it was running */
  NOTE_LEAK,          /* of `number` bytes */
  NOTE_INDIRECT_LEAK, /* which only leaked blocks point to */
  NOTE_NO_LEAK_CHECK, /* LeakSanitizer could not work */
};

/* A copy of /proc/self/maps follows, which makes the addresses relative to their modules. */
struct trace_note {
  int64_t pid;
  uint64_t time;
  uint64_t kind;
  int64_t number;
  uint64_t depth;
  uint64_t frames[TRACE_MOST_FRAMES]; /* each within the instruction that was running */
  char text[512];
};

/* INSTR_PROCESS is HASH[-MASK][.N][/LINEAGE]. HASH is of the words that MASK leaves, N counts the
   earlier programs that had it too, and without LINEAGE all the program's forks are meant. */
static inline uint64_t trace_word_bit(size_t position) {
  return UINT64_C(1) << (position < 62 ? position : 62);
}

static inline uint64_t trace_words_hash(struct span words, uint64_t mask) {
  uint64_t hash = 0;
  const char *word;
  for (size_t i = 0; span_take_strings(&words, &word, 1); i++)
    hash = hash_string(hash + 1, mask & trace_word_bit(i) ? "" : word);
  return hash % 10000000000;
}

#endif
