/* All that passes between bisect or sweep ("the command") and the processes of one trial.

   The command tells the processes what to do through the variables below. It makes a folder for the
   trial, with these files:

   - `journal`: every process maps this, and appends records of what it did and saw. A forked child
     inherits the mapping, so it can still write after it has lost the right to open files.
   - `turn-HASH`: processes that are alike each append one byte, and so learn their order.
   - `list`: a struct listed_words for each program that a rehearsal ends, or each guarded path that
     may be written.
   - `report.PID`: a sanitizer's log, which the sanitizer writes.
   - `output`: the pipe that takes the trial's output. A process writes OUTPUT_MARK and its pid
     there, to show how far the output had come. No verdict depends on those marks.

   A replay has the same variables, and no journal. Users keep replays, so the variables keep their
   meanings. The files may change, with a new JOURNAL_VERSION, since a program may have been linked
   with an earlier runtime. */
#ifndef INSTR_TRIAL_PROTOCOL_H
#define INSTR_TRIAL_PROTOCOL_H

#include "shared/base/hash.h"
#include "shared/base/sink.h"

#include <signal.h>
#include <stdatomic.h>

/* Variables */

/* clang-format off */
#define TRIAL_VARIABLES(X)                                                                         \
  X(LEAKS)         /* any value: look for leaks as each program under test ends */                 \
  X(CALL_FAILURES) /* as INSTR_RETURN, for the gated calls that have no other value */             \
  X(TRACE)         /* the trial's folder */                                                        \
  X(PROCESS)       /* a selector (below): the process that obeys HEAP and IO */                    \
  X(TRACED)        /* the name of the counter whose hits are recorded */                           \
  X(CALL)          /* STACK[/FRAMES][+ENTRY]:N[:THREAD], in docs/sweep.md */                     \
  X(HEAP)          /* FIRST[-LAST], the allocations that fail, or `none` */                        \
  X(IO)            /* the same for I/O. With both, the two kinds of hit are numbered as one. */    \
  X(HEAP_BREAK)    /* any value: raise SIGTRAP at the first hit that fails */                      \
  X(DETAILS)       /* The rest are in docs/reports.md, since users set them too. */                \
  X(COUNTER) X(RETURN) X(PROGRAM) X(WATCH) X(BREAK)
/* clang-format on */

#define VARIABLE_NUMBER(name) VARIABLE_##name,
enum trial_variable { TRIAL_VARIABLES(VARIABLE_NUMBER) TRIAL_VARIABLE_COUNT };

static inline const char *variable_name(enum trial_variable variable) {
#define VARIABLE_NAME(name) "INSTR_" #name,
  static const char names[][sizeof "INSTR_CALL_FAILURES"] = {TRIAL_VARIABLES(VARIABLE_NAME)};
  return names[variable];
}

#define SELECTOR_HASHES UINT64_C(10000000000)

/* A selector is HASH[-MASK][+TRAIT...][.N][/LINEAGE], in INSTR_PROCESS or in a counter's
   {process:...}. HASH is of the words of a process that MASK leaves, and of its value for each
   TRAIT. N counts the earlier programs that had that hash too; without it, they are all meant.
   Without LINEAGE, all the program's forks are meant. */
static inline uint64_t word_bit(size_t position) {
  return UINT64_C(1) << (position < 62 ? position : 62);
}

static inline uint64_t hash_of_words(struct span words, uint64_t mask) {
  uint64_t hash = 0;
  const char *word;
  for (size_t i = 0; span_take_strings(&words, &word, 1); i++)
    hash = hash_string(hash + 1, mask & word_bit(i) ? "" : word);
  return hash % SELECTOR_HASHES;
}

struct listed_words {
  uint64_t mask, hash; /* as hash_of_words has them */
  int64_t status;      /* with which such a program exits */
};

/* What may tell apart two programs with the same words: a variable, the file on stdin, or the
 * parent's arguments, which for make's shell are the recipe. Both parts are hashes, so that no
 * secret gets into a journal or a replay. */
struct trait {
  uint32_t name, value;
};
enum { TRAIT_OF_STDIN = 0, TRAIT_OF_PARENT = 2, MOST_TRAITS = 1024 };

/* It is odd, unlike those two. */
static inline uint32_t trait_name(struct span variable) {
  return (uint32_t)hash_bytes(0, variable.begin, span_length(variable)) | 1;
}

static inline uint64_t hash_with_trait(uint64_t hash, const struct trait *traits, size_t count,
                                       uint32_t name) {
  while (count && traits[count - 1].name != name)
    count--;
  uint32_t value = count ? traits[count - 1].value : 0;
  return hash_bytes(hash, &value, sizeof value) % SELECTOR_HASHES;
}

/* The preloaded library defines this, and the runtime uses it too. It gives the THREAD of
   INSTR_CALL: a name that is the same in every run, or zero before the program has started a
   thread. */
__attribute__((weak, visibility("default"))) uint64_t __instr_thread_name(void);
/* Likewise. A gate calls it before it fails a call on this descriptor. `job` is an enum call_job,
   and `size` is how many bytes are known to be lost. */
__attribute__((weak, visibility("default"))) void __instr_call_fails(int job, int descriptor,
                                                                     size_t size);

/* Files */

#define JOURNAL_FILE "journal"
#define TURN_FILE "turn-"
#define LIST_FILE "list"
#define REPORT_FILE "report"
#define OUTPUT_FILE "output"
#define OUTPUT_MARK "\377\0instr mark"

/* The sanitizers' options */

enum sanitizer { ASAN, LSAN, TSAN, UBSAN, SANITIZER_COUNT };

static inline const char *sanitizer_variable(enum sanitizer sanitizer) {
  static const char names[][sizeof "UBSAN_OPTIONS"] = {"ASAN_OPTIONS", "LSAN_OPTIONS",
                                                       "TSAN_OPTIONS", "UBSAN_OPTIONS"};
  return names[sanitizer];
}

/* With this in LSAN_OPTIONS, a leak leaves the exit status alone, whichever checker finds it. */
#define LEAKS_KEEP_STATUS "exitcode=0"

struct sanitizer_needs {
  const char *log_folder; /* or NULL, for reports where the user wants them */
  bool leaks;
  bool has_suppressions; /* which match only if the sanitizer names the frames itself */
};

static inline bool variables_name_suppressions(const char *(*value_of)(const char *variable)) {
  for (enum sanitizer each = 0; each < SANITIZER_COUNT; each++)
    if (find_text(value_of(sanitizer_variable(each)), "suppressions"))
      return true;
  return false;
}

/* Writes what the variable must end with, since the last value of an option wins. The command sets
   that. If a script has changed it, the preloaded library puts it back. */
static inline void write_sanitizer_options(struct sink *sink, enum sanitizer sanitizer,
                                           struct sanitizer_needs needs) {
  /* AddressSanitizer would turn a crash into an orderly exit. */
  sink_text(sink, sanitizer == ASAN ? ":verify_asan_link_order=0:abort_on_error=1" : "");
  if (needs.leaks && sanitizer <= LSAN)
    sink_text(sink, ":detect_leaks=1:leak_check_at_exit=1");
  if (!needs.log_folder)
    return;
  const char *quote = "'";
  for (const char *at = needs.log_folder; *at; at++)
    quote = *at == '\'' ? "\"" : quote;
  const char *parts[] = {
      ":log_path=",
      quote,
      needs.log_folder,
      "/" REPORT_FILE,
      quote,
      needs.has_suppressions ? ":symbolize=1" : ":symbolize=0",
      ":log_exe_name=0:print_summary=1:color=never:fast_unwind_on_malloc=0:malloc_context_size=30"
      ":stack_trace_format='#%n (%m+%o)':strip_path_prefix=''",
      sanitizer == LSAN    ? ":max_leaks=0:" LEAKS_KEEP_STATUS
      : sanitizer == TSAN  ? ":report_bugs=1"
      : sanitizer == UBSAN ? ":print_stacktrace=1:report_error_type=1"
                           : ""};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    sink_text(sink, parts[i]);
}

/* The journal */

#define JOURNAL_VERSION UINT64_C(0x336c616e72756f6a) /* the bytes of "journal3" */

/* A record's offset in the journal, in units of RECORD_ALIGNMENT. Zero is none. */
typedef uint32_t record_id;
enum { RECORD_ALIGNMENT = 8, RECORD_ID_BITS = 26 };
#define LARGEST_JOURNAL ((uint64_t)RECORD_ALIGNMENT << RECORD_ID_BITS)

enum journal_loss {
  LOST_TO_SIZE = 1,     /* the journal is full, so the command tries again with a larger one */
  LOST_TO_NO_SPACE = 2, /* the file system is full */
};

/* What a run records of its hits and its programs, so that bisect and sweep can plan. */
struct survey {
  bool tries_allocators; /* find out whether the program's own ones can be failed */
  bool records_files;    /* that each process uses, and the outputs of the programs under test */
  bool records_origins;  /* of each program, with the files that it inherits */
  bool is_rehearsal;     /* each program that is listed exits at once */
  bool guards_files;    /* a process ends, rather than write an unlisted file from before the run */
  uint8_t frames;       /* that tell stacks apart; zero for FRAMES_THAT_TELL_APART */
  int64_t limit;        /* a tally for each stack of the hits below this */
  int64_t first_listed; /* and from this one on, a call record for each of those hits */
  bool records_traits;  /* of each program that may have hits */
  bool fails_nothing;   /* the preloaded library notes the chosen hit, and lets it succeed */
  bool takes_census;    /* a NOTE_GATE for each gate that is reached */
};

struct journal {
  /* The command sets these. */
  uint64_t version;
  uint64_t size;
  struct survey survey;
  uint64_t variables[TRIAL_VARIABLE_COUNT]; /* a hash of each value that it gave, or else zero */
  /* The processes change these. The records follow, in order of time. */
  _Atomic uint64_t used;   /* bytes, with this header; it passes `size` when the journal is full */
  _Atomic uint64_t backed; /* bytes that are known to have disk space */
  _Atomic uint64_t losses;
  atomic_bool has_cut_outputs; /* for lack of room, which is no loss */
  /* A bit for each pid, modulo their number, that records its outputs. */
  _Atomic uint64_t recording_pids[32];
};

static inline uint64_t hash_of_value(const char *value) {
  return hash_string(0, value ? value : "") | 1;
}

enum journal_kind {
  JOURNAL_UNFINISHED, /* its writer was killed, or had no need of it after all */
  JOURNAL_PROCESS,
  JOURNAL_LAUNCH,
  JOURNAL_REAPED,
  JOURNAL_MODULE,
  JOURNAL_STACK,
  JOURNAL_TALLY,
  JOURNAL_CALL,
  JOURNAL_NOTE,
  JOURNAL_ORIGIN,
  JOURNAL_FILE_USE,
  JOURNAL_OUTPUT,
  JOURNAL_BYTES,
  JOURNAL_KIND_COUNT
};

/* Every record starts with this. Its writer reserves the room, sets the size, fills the record, and
   sets the kind last. A writer that is killed at once leaves zeros, which a reader steps over. */
struct record_head {
  uint32_t size; /* with padding */
  _Atomic uint32_t kind;
};

/* One that its writer finds again, in a hash table of its own. */
struct keyed_head {
  struct record_head head;
  uint64_t key;
  record_id next;
};

enum process_flag {
  PROCESS_PROBED = 1 << 0, /* the preloaded library wrote this record, not the runtime */
  PROCESS_UNDER_TEST = 1 << 1,
  PROCESS_NUMBERS_HITS = 1 << 2,
  PROCESS_THREADS_SHARE_HITS = 1 << 3,
  PROCESS_EXITED = 1 << 4,
  PROCESS_SANITIZED = 1 << 5, /* it was built with a sanitizer */
  PROCESS_LEAKS_CHECKED = 1 << 6,
  PROCESS_SANITIZER_SAW_LEAKS = 1 << 7, /* so its log must list some */
  PROCESS_ASKS_FOR_TERMINAL = 1 << 8,   /* on stdout or stderr, which a replay may have */
  /* Each of the rest is something that the trial could not see. */
  PROCESS_LEAK_CHECK_FAILED = 1 << 9,
  PROCESS_CHANGED_VARIABLES = 1 << 10, /* its own are not those that the command gave */
  PROCESS_OWN_MALLOC = 1 << 11,
  PROCESS_OWN_NEW = 1 << 12,
  PROCESS_LOADED_APART = 1 << 13,      /* some library finds libc's malloc before ours */
  PROCESS_LOST_BLOCKS = 1 << 14,       /* there was no memory in which to follow them */
  PROCESS_BYPASSES_MALLOC = 1 << 15,   /* it has blocks from jemalloc's mallocx */
  PROCESS_SIGNALS_OTHERS = 1 << 16,    /* than itself and its children */
  PROCESS_LOST_USES = 1 << 17,         /* some files that it used have no record */
  PROCESS_HIDES_STREAMS = 1 << 18,     /* its libc's streams could not be reached */
  PROCESS_CALL_HAD_NO_VALUE = 1 << 19, /* the watched call was skipped, and returned mere zero */
};
/* With PROCESS_EXITED, the highest byte of the flags is the exit status. */
enum { EXIT_STATUS_SHIFT = 24 };

enum { LONGEST_WORDS = 16 << 10 };

/* The preloaded library writes one as a program starts and in each forked child. So does the
   runtime, if it has the traced counter. */
struct process_record {
  struct record_head head;
  int32_t pid;
  record_id family; /* in a forked child, the record of the program's start, which has the words */
  uint32_t words_size;
  uint32_t trait_count;  /* they follow the words, unaligned */
  uint64_t program_size; /* of the executable, whose name may be a temporary one */
  uint64_t lineage;      /* which forks lead from that start to here; zero for none */
  int64_t first_hit;
  _Atomic int64_t hit_limit;
  _Atomic int64_t bytes_written; /* to anything but stderr, if it records its outputs */
  _Atomic uint32_t flags;
  _Atomic uint32_t signal;      /* that ends it, if the preloaded library saw that come */
  _Atomic uint32_t leak_checks; /* how many have started: one comes before each try at exec */
  /* The working folder, the executable and the arguments, each ended by a zero byte. */
  char words[];
};

/* The preloaded library writes one before it runs a program. Unless that fails, a process record
   must follow, or else the program ran unseen. */
struct launch_record {
  struct record_head head;
  _Atomic int32_t pid; /* the one that will run it. Zero if libc hides that, as `system` does. */
  record_id launcher;
  _Atomic uint32_t has_failed;
  bool keeps_variables;
  bool is_from_thread; /* other than the one that started the launcher's program */
  char path[];
};

/* The preloaded library writes one when a process learns how a child of its own ended. */
struct reaped_record {
  struct record_head head;
  int32_t pid;
  int32_t signal; /* or zero for an exit */
};

/* What a program was given at its start, besides its words. With that, it can be run again alone.
 */
struct origin_record {
  struct record_head head;
  record_id process;
  uint32_t variables_size;
  uint32_t ignored_signals; /* a bit for each that matters */
  uint64_t circumstances;   /* a hash of its user, its limits, its namespaces and the like */
  int64_t input_offset;     /* if its stdin is a file */
  char variables[];         /* each is ended by a zero byte; none for the system's programs */
};

enum file_use_flag {
  USE_READS =
      1 << 0, /* what the process does may depend on what was there, or on whether any was */
  USE_WRITES = 1 << 1,
  USE_APPENDS = 1 << 2,
  USE_INHERITS = 1 << 3,
  USE_AS_INPUT = 1 << 4, /* it is the program's stdin */
  USE_AS_EXTRA = 1 << 5, /* it is inherited, and is none of the three standard streams */
};

static inline int64_t nanoseconds_of(struct timespec time) {
  return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

enum { NO_FILE = -1 };
/* These stand in for a path. Each means all of its kind. */
#define ANY_SOCKET "sockets:"
#define ANY_SYSTEM_V_OBJECT "System V objects:"

/* The preloaded library writes one just before a process first uses a path in this way. A listing
   of a folder has a slash at its end. An inherited pipe or socket has the kernel's name for it. */
struct file_use_record {
  struct keyed_head keyed;
  record_id process;
  uint32_t use;
  int64_t size;     /* before that use; NO_FILE, or zero for all but a regular file */
  int64_t modified; /* likewise, as nanoseconds_of gives its time */
  char path[];
};

enum output_kind { TO_STDOUT, TO_STDERR, TO_FILE };

enum output_flag {
  OUTPUT_IS_OPAQUE =
      1 << 0, /* some of its bytes went by in the kernel, so only its size is known */
  /* The rest are for a file. */
  OUTPUT_IS_REMADE = 1 << 1, /* all its bytes from `start` on are this run's */
  OUTPUT_IS_WRITE_ONLY = 1 << 2,
  /* As the process ends. With neither of these two, it could not be read. */
  OUTPUT_IS_THERE = 1 << 3,
  OUTPUT_IS_GONE = 1 << 4,
  /* A run that does not open such a file for writing has left something out. */
  OUTPUT_IS_MEANT = OUTPUT_IS_REMADE | OUTPUT_IS_WRITE_ONLY,
};

enum { LONGEST_KEPT_OUTPUT = 16 << 20 };

/* What one process wrote to its stdout or its stderr, or what it left in a file that it wrote. */
struct output_record {
  struct keyed_head keyed;
  record_id process;
  record_id earlier_file; /* of the same process */
  uint32_t kind;
  _Atomic uint32_t flags;
  uint64_t inode;
  uint64_t read_at; /* for a file, how much of the journal was used by then */
  int64_t start;    /* of a file that is appended to, its size before; those bytes do not count */
  _Atomic int64_t size;
  _Atomic int64_t kept;  /* how many of the first bytes have records, unless it has fewer */
  _Atomic uint64_t hash; /* of all its bytes */
  char path[];
};

struct bytes_record {
  struct record_head head;
  record_id output;
  uint32_t offset, size;
  char bytes[];
};

struct module_record {
  struct keyed_head keyed;
  bool is_program;
  char path[];
};

struct frame_record {
  record_id module;
  uint32_t address; /* as the module's file numbers it, within the instruction that was running */
};

enum { FRAMES_THAT_TELL_APART = 16, MOST_FRAMES = 64 };

struct stack_record {
  struct keyed_head keyed;
  uint64_t identity; /* the same in every run of the same files; the STACK of INSTR_CALL */
  uint64_t variant;  /* of struct call_site */
  uint64_t depth;
  struct frame_record frames[]; /* innermost first */
};

/* The hits that had one stack, in a process or in one named thread of it. */
struct tally_record {
  struct keyed_head keyed;
  record_id process, stack;
  uint64_t thread; /* zero for the whole process */
  _Atomic int64_t count;
  _Atomic int64_t first_hit;
  _Atomic int64_t hit_limit;
};

struct call_record {
  struct record_head head;
  record_id process, stack;
  int64_t hit;
  int64_t turn; /* how many earlier hits had that stack; the N of INSTR_CALL */
  uint64_t thread;
  int64_t turn_in_thread;
};

enum note_kind {
  /* A failed or watched call. `number` is its hit. The strings are the function, and for a gate its
     caller, its file and the value of the counter's key; `detail` is then its line, and
     `extra` tells its thread from the others. */
  NOTE_HIT,
  /* `number` is the signal. `count` falls again when a handler mends the fault and returns. The
     string may be STACK_OVERFLOW. */
  NOTE_SIGNAL,
  /* The string names what a checker saw. For a double free, `other_stack` is the first free. */
  NOTE_REPORT,
  /* `number` bytes in `count` blocks that one stack allocated. `detail` says which check saw it. */
  NOTE_LEAK,
  NOTE_INDIRECT_LEAK, /* the same, for blocks that only leaked blocks point to */
  /* The failed call wrote, flushed, synced or closed an output, and `detail` is its enum call_job.
     `number` is an inode or an enum failed_output, and `extra` how many bytes were refused,
     if that is known. The string names the output, and `other_stack` opened it. `count` falls again
     if a file that could not be synced or closed is synced or written anew. */
  NOTE_OUTPUT_FAILED,
  /* The next three come with INSTR_LEAKS. `stack` has opened `count` descriptors in one thread. */
  NOTE_OPENED,
  /* In a survey, `other_stack` has closed some of them. `number` is 1 if that thread had opened
     another with that stack in the meantime, and `extra` is the most that it had opened in
     all. */
  NOTE_CLOSED,
  /* Likewise, but `count` of them were still open when `other_stack` exited. */
  NOTE_LEFT_OPEN,
  /* A gate that was reached `count` times, first by `stack`. The strings are its function's name,
     its symbol, its signature and its record's tag. */
  NOTE_GATE,
  /* The command makes the rest. */
  NOTE_THREAD,        /* of a trial that hung. `number` is 1 if the thread was running. */
  NOTE_NO_LEAK_CHECK, /* LeakSanitizer could not work, or listed only some of the leaks */
};

/* An output with an inode matters only if it is still there at the end. */
enum failed_output { FAILED_SCRATCH = -1, FAILED_FOR_GOOD = 0 };

static inline bool is_crash_signal(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
         number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}

#define STACK_OVERFLOW "stack-overflow"
#define DOUBLE_FREE "double-free"
#define INVALID_FREE "invalid-free"

struct note_record {
  struct keyed_head keyed;
  uint32_t kind;
  record_id process;
  _Atomic record_id stack; /* set later, since a damaged stack may stop the unwinder for good */
  record_id other_stack;
  uint32_t detail;
  int64_t number;
  int64_t extra; /* as its kind says. For a leak, one more than its earliest block's hit; or 0. */
  _Atomic int64_t count; /* a note is void while this is zero */
  char strings[];        /* each ended by a zero byte */
};

/* To show what it found in a replay, the heap library runs `instr sweep` with this option, and
   gives it a journal of its own on stdin. */
#define SHOW_JOURNAL_OPTION "--show-journal"

#endif
