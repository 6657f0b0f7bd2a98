/* The live data file of one process. docs/format.md is the full description.

   A header is followed by chunks, each at a multiple of PROFILE_ALIGNMENT.
   Threads add chunks without a lock and may be killed while they do, so a
   reader passes over whatever is not a valid chunk, then checks that it found
   as many as the header says were completed. */
#ifndef INSTR_ROWS_FORMAT_H
#define INSTR_ROWS_FORMAT_H

#include "shared/base/hash.h"
#include "shared/base/message_log.h"
#include "shared/base/real.h"
#include "shared/base/span.h"
#include "shared/rows/process_state.h"

#include <stdatomic.h>

#define PROFILE_MAGIC "instr\r\n\032"
#define PROFILE_SUFFIX ".instr"
/* A names file is one CHUNK_NAMES. Its name is the key, in decimal, and then this. */
#define NAMES_SUFFIX ".names" PROFILE_SUFFIX
#define PID_NAMESPACE_FILE "/proc/self/ns/pid"

enum {
  PROFILE_VERSION = 3,
  PROFILE_ALIGNMENT = 4096,
  PROFILE_NAME_SIZE = 256,
  PROFILE_TEST_SIZE = 384,
  PROFILE_CHILDREN = 256
};

enum profile_flag {
  PROFILE_FINISHED = 1,
  PROFILE_INCOMPLETE = 2, /* the process counted more than it could store here */
  PROFILE_GONE = 4,       /* `instr run` has seen that the process no longer runs */
  PROFILE_LENT = 8,       /* a child that could make no file adds its counts to this one */
  PROFILE_COPY = 16,      /* `instr run` made this copy before the process had recorded an end */
  PROFILE_ALL_FLAGS = 31
};

struct profile_header {
  char magic[8];
  uint32_t version;
  uint32_t pid;
  uint64_t started; /* microseconds since 1970 */
  char program[PROFILE_NAME_SIZE];
  char host[PROFILE_NAME_SIZE];
  uint64_t checksum; /* of all the above */
  _Atomic uint64_t flags;
  _Atomic uint64_t completed_chunks;
  _Atomic uint64_t reserved_size; /* where the next chunk will go */
  _Atomic uint64_t elapsed;       /* microseconds from the start or last reset to the last report */
  _Atomic uint64_t resets;        /* calls of instr_reset */
  struct message_log log;
  _Atomic uint64_t heap_peak; /* the most bytes live at once, if heap_followed */
  _Atomic uint32_t heap_followed;
  _Atomic uint32_t heap_gap;   /* an enum heap_gap */
  _Atomic uint64_t heap_total; /* bytes allocated, in or out of scopes */
  uint32_t origin;             /* an enum process_origin */
  _Atomic uint32_t ending;     /* an enum process_ending */
  uint64_t exit_status;        /* with ENDED_BY_EXIT_CALL */
  /* The writers' own; see store/endings.c. */
  _Atomic uint64_t children[PROFILE_CHILDREN];
  uint64_t pid_namespace; /* the inode of PID_NAMESPACE_FILE, or zero */
  char test[PROFILE_TEST_SIZE];
};

enum chunk_kind {
  CHUNK_OLD_NAMES = 1,        /* a module's names, as they are in memory */
  CHUNK_COUNTS = 2,           /* one thread's slots for a module */
  CHUNK_LEDGER = 3,           /* entries that all threads share */
  CHUNK_BASELINE = 4,         /* a module's slot totals at the last reset */
  CHUNK_OLD_TREE = 5,         /* a tree whose head and nodes end before their `overhead` */
  CHUNK_OLD_PACKED_NAMES = 6, /* see packing.h */
  CHUNK_TREE = 7,             /* nodes of one thread's call tree for one metric */
  CHUNK_NAMES = 8,            /* the functions of one executable or library */
  CHUNK_SPARSE_COUNTS = 9,    /* the slots of a CHUNK_COUNTS that are not zero */
  CHUNK_SPARSE_BASELINE = 10,
  CHUNK_BUNDLE = 11,       /* chunks that no longer change, each at a multiple of 8 bytes */
  CHUNK_PAGED_COUNTS = 12, /* counts, and then a map of their pages; see paged_counts.h */
  CHUNK_TARGETS = 13,      /* calls through pointers, as tables of targets */
  CHUNK_CONTEXTS = 14,     /* those that one thread has open */
  LAST_CHUNK_KIND = CHUNK_CONTEXTS
};

struct chunk {
  uint32_t kind;
  uint32_t module; /* the number of the module or tree within the process */
  uint64_t payload_size;
  uint64_t checksum; /* of the above, and of a payload that never changes */
  /* The writer's own bookkeeping, which readers ignore. */
  struct chunk *older;
  _Atomic int64_t owner;
  uint64_t batch_size; /* in the first of those that share a mapping */
  const void *user;    /* where `mark` stands while the chunk is in use; or NULL */
  uint64_t mark;
  _Atomic uint64_t payload[];
};

struct names_payload {
  uint64_t key;           /* the same for all modules with these names */
  unsigned char packed[]; /* see packing.h. If there is nothing here, it is in a names file. */
};

struct sparse_payload {
  uint64_t resets;         /* the chunk is stale unless this is the header's */
  unsigned char numbers[]; /* in pairs: how many slots to pass over, and the next one's value */
};

/* The calls that one function has made to one address, in one thread. */
struct target_cell {
  _Atomic uint64_t address; /* the writer's own */
  _Atomic uint64_t calls;
  _Atomic uint64_t key; /* the callee's, with the flags below; zero if the cell is not in use */
  _Atomic uint64_t baseline; /* `calls` at the last reset */
};

#define TARGET_IN_USE (UINT64_C(1) << 63)    /* all there is, if the callee is not known */
#define TARGET_BY_SYMBOL (UINT64_C(1) << 62) /* the key has no place */

/* Its head takes the room of one cell. Where a head is zero, the next may start one cell on. */
struct target_table {
  uint64_t mask; /* the writer's own */
  uint64_t caller;
  uint64_t used;               /* the writer's own */
  _Atomic uint64_t cell_count; /* stored last */
  struct target_cell cells[];
};

/* Takes the first table from what is left of a chunk's payload. Returns NULL if there is none. */
static inline struct target_table *take_target_table(struct span *rest) {
  for (; span_length(*rest) >= sizeof(struct target_table);
       rest->begin += sizeof(struct target_table)) {
    struct target_table *table = (struct target_table *)rest->begin;
    uint64_t count = table->cell_count;
    if (count && count < span_length(*rest) / sizeof *table->cells) {
      rest->begin = (const char *)(table->cells + count);
      return table;
    }
  }
  return NULL;
}

enum { CONTEXT_LIST_SIZE = 2000 };

/* A list has each context's key and its value, outermost first, each ended by a zero byte. Both
   have the escapes of an event file. The thread writes the list that is not current. */
struct contexts_payload {
  uint64_t thread;          /* its ID */
  _Atomic uint32_t current; /* one more than the index of that list; zero if none is open */
  uint16_t sizes[2];
  char lists[2][CONTEXT_LIST_SIZE];
};

/* Nodes are numbered from 1, and a parent comes before its children. A node whose
   parent is TREE_UNPLACED holds a scope's calls that found the tree full. */
enum { TREE_ROOT = 0, TREE_UNPLACED = INT32_MAX, TREE_LARGEST_NODE_NUMBER = 1 << 22 };

/* Overhead is what the measuring itself added to a figure, in these parts of the metric's unit. */
enum { OVERHEAD_PARTS = 32 };

enum tree_clock { TREE_NO_CLOCK, TREE_WALL_CLOCK, TREE_CPU_CLOCK };

struct tree_node {
  uint32_t parent;
  _Atomic uint32_t scope; /* stored last; zero if the node is not in use */
  _Atomic uint64_t calls;
  _Atomic uint64_t accumulated; /* see accumulated_so_far */
  _Atomic uint64_t flat;
  _Atomic uint64_t folded_flat; /* of the unplaced calls below it */
  uint64_t number;
  _Atomic uint64_t overhead;             /* in `flat` */
  _Atomic uint64_t accumulated_overhead; /* see overhead_so_far */
  _Atomic uint64_t self_calls;           /* those of `calls` that the scope made itself */
  _Atomic uint64_t indirect_calls;       /* and those that it made through other scopes */
};

/* Only the chunk with node 1 has more than `first_node` and the nodes. */
struct tree_payload {
  uint32_t first_node;
  uint32_t metric;
  _Atomic uint64_t resets; /* the tree is stale unless this is the header's */
  _Atomic uint64_t last_reading;
  _Atomic uint64_t overhead; /* one more than that of all readings so far */
  uint64_t clock;            /* an enum tree_clock */
  uint64_t scale; /* if the figures are in cycles, nanoseconds a cycle times 2^32; or else 0 */
  struct tree_node nodes[];
};

/* The word is twice the total. While the scope is open, it is one more than twice
   (the total less the reading at the opening). So one store opens or closes it,
   and a scope that a crash left open counts up to the thread's last reading. */
static inline uint64_t accumulated_so_far(uint64_t word, uint64_t last_reading) {
  return (word & 1 ? word + 2 * last_reading : word) / 2;
}

/* Likewise, since the overhead of a reading is even, and the head's total odd. */
static inline uint64_t overhead_so_far(uint64_t word, uint64_t total) {
  return word & 1 ? word + total : word;
}

enum entry_kind {
  ENTRY_COUNTER = 1,
  ENTRY_WATCHED_HIT = 2,
  ENTRY_STATISTIC = 3,
  ENTRY_EVENT = 4,
  ENTRY_EVENT_FILE = 5,
  ENTRY_SCOPE = 6,
  ENTRY_METRIC = 7,
  ENTRY_SEQUENCE = 8,
  ENTRY_DETAIL = 9,
  ENTRY_SLEEPER = 10
};

/* One entry of a ledger. Its strings follow its values, each ended by a zero
   byte, and zeros pad it to a multiple of 8 bytes. */
struct entry {
  _Atomic uint32_t size; /* stored last; zero ends the ledger */
  uint16_t kind;
  uint16_t value_count;
  uint64_t checksum; /* of the strings and their padding */
  _Atomic uint64_t values[];
};

enum { COUNTER_EXECUTED, COUNTER_SKIPPED, COUNTER_FIRST_HIT, COUNTER_VALUE_COUNT };
enum { COUNTER_NAME, COUNTER_SPEC, COUNTER_STRING_COUNT };

/* WATCHED_HIT_PLUS_ONE is zero in the copy that a forked child inherits. */
enum { WATCHED_HIT_PLUS_ONE, WATCHED_LINE, WATCHED_VALUE_COUNT };
enum { WATCHED_FUNCTION, WATCHED_CALLER, WATCHED_FILE, WATCHED_STRING_COUNT };

/* A counter's hits within one value of its key. SEQUENCE_SHARED: several threads had some. */
enum { SEQUENCE_FIRST_HIT, SEQUENCE_HITS, SEQUENCE_SHARED, SEQUENCE_VALUE_COUNT };
enum { SEQUENCE_COUNTER, SEQUENCE_VALUE, SEQUENCE_STRING_COUNT };

enum detail_part { PART_SITE, PART_GATE, PART_ARGUMENT, PART_CONTEXT };

/* One fact about a watched hit. DETAIL_PART is an enum detail_part. */
enum { DETAIL_HIT_PLUS_ONE, DETAIL_PART, DETAIL_NUMBER, DETAIL_VALUE_COUNT };
enum { DETAIL_VALUE, DETAIL_NAME, DETAIL_TEXT, DETAIL_STRING_COUNT };

/* A statistic is listed if it has STATISTIC_UPDATED, or is not what it inherited
   at a fork. So an increment need not write the flags. */
enum {
  STATISTIC_VALUE,
  STATISTIC_FLAGS,
  STATISTIC_INHERITED,
  STATISTIC_SET_AT,
  STATISTIC_VALUE_COUNT
};
enum { STATISTIC_GROUP, STATISTIC_NAME, STATISTIC_DESCRIPTION, STATISTIC_STRING_COUNT };
enum {
  STATISTIC_UPDATED = 1,
  STATISTIC_USED_SET = 2,
  STATISTIC_USED_MAX = 4,
  STATISTIC_LISTED_IN_PARENT = 8
};

/* An event has two summaries: of int64_t values, and of doubles as their bits. The
   second also takes an integer sum that has overflowed. Its string is its name. */
enum { EVENT_COUNT, EVENT_SUM, EVENT_MIN, EVENT_MAX, EVENT_SUMMARY_SIZE };
enum {
  EVENT_INTEGERS = 0,
  EVENT_REALS = EVENT_SUMMARY_SIZE,
  EVENT_VALUE_COUNT = 2 * EVENT_SUMMARY_SIZE
};

/* Its string is its path. EVENT_FILE_BORN is zero in a forked child's copy. */
enum { EVENT_FILE_BORN, EVENT_FILE_INODE, EVENT_FILE_VALUE_COUNT };
enum { BIRTH_UNKNOWN = 1 };

/* Scopes, metrics and scopes that have slept. The detail is a scope's line, for an old tree the
   cost of one call, or a sleeper's enum tree_clock. A sleeper has no strings. */
enum { NAMED_NUMBER, NAMED_DETAIL, NAMED_VALUE_COUNT };
enum { SCOPE_NAME, SCOPE_SYMBOL, SCOPE_FILE, SCOPE_STRING_COUNT };
enum { METRIC_NAME, METRIC_UNIT, METRIC_STRING_COUNT };

static inline uint64_t header_checksum(const struct profile_header *header) {
  return hash_bytes(0, header, offsetof(struct profile_header, checksum));
}

/* Whether it is whole and of this version, so that its flags may be changed. */
static inline bool is_current_header(const struct profile_header *header) {
  return header->version == PROFILE_VERSION && header->checksum == header_checksum(header);
}

static inline bool has_recorded_end(const struct profile_header *header) {
  return header->flags & PROFILE_FINISHED || header->ending != END_UNSEEN;
}

static inline bool is_names(const struct chunk *chunk) {
  return chunk->kind == CHUNK_NAMES || chunk->kind == CHUNK_OLD_NAMES ||
         chunk->kind == CHUNK_OLD_PACKED_NAMES;
}

static inline bool is_tree(const struct chunk *chunk) {
  return chunk->kind == CHUNK_TREE || chunk->kind == CHUNK_OLD_TREE;
}

static inline uint64_t chunk_checksum(const struct chunk *chunk) {
  uint64_t sum = hash_bytes(0, chunk, offsetof(struct chunk, checksum));
  bool is_fixed = is_names(chunk) || chunk->kind == CHUNK_BUNDLE;
  return is_fixed ? hash_bytes(sum, chunk + 1, chunk->payload_size) : sum;
}

static inline struct span payload_bytes(const struct chunk *chunk) {
  return (struct span){(const char *)(chunk + 1), (const char *)(chunk + 1) + chunk->payload_size};
}

/* What a chunk takes where each starts at a multiple of `alignment`, a power of two. */
static inline size_t chunk_span(const struct chunk *chunk, size_t alignment) {
  return (sizeof *chunk + chunk->payload_size + alignment - 1) & -alignment;
}

static inline size_t entry_strings_offset(const struct entry *entry) {
  return sizeof *entry + entry->value_count * sizeof(uint64_t);
}

static inline uint64_t entry_checksum(const struct entry *entry, size_t size) {
  size_t offset = entry_strings_offset(entry);
  return hash_bytes(entry->kind, (const char *)entry + offset, size - offset);
}

#endif
