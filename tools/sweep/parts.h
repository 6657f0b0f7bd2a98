/* A *part* is a program of the user's that the command starts, with all that this starts in turn.
   In a suite, it is one test. A trial runs only the part that has its call, if nothing else in the
   command could tell the difference. It takes four kinds of evidence:

   - parts.c: the part was started in a way that can be repeated.
   - feeds.c: no other part reads what it writes, and the command does not change what it reads.
   - alone.c: run alone, it does what it did in the command. Each trial is checked again.
   - endings.c: when it ends as it has in its trials, the rest of the command goes on as before. */
#ifndef INSTR_TOOLS_SWEEP_PARTS_H
#define INSTR_TOOLS_SWEEP_PARTS_H

#include "faults.h"

struct sweep;
struct clean_run;
struct attempt;

/* files.c */

/* A row of a *footprint*: a table of the files that some processes have used. */
struct used_file {
  uint64_t key;
  const char *path;
  uint32_t first_use, uses;
  int64_t size; /* before the first */
  bool is_read_by_others;
  int64_t size_left; /* after a part has run alone */
};

/* Beside the flags of the journal. */
enum { USE_RUNS = 1 << 16 };

static inline bool depends_on(const struct used_file *file) {
  return file->first_use & USE_READS || (file->first_use & USE_APPENDS && file->uses & USE_READS);
}

/* Without links, dots or doubled slashes. It lasts until exit. */
const char *plain_path(const struct file_use *use);
/* As a message should name it. */
const char *describe_file(const char *path);
/* Each returns NULL for a file that is of no consequence, or that is not there. */
struct used_file *footprint_add(struct table *files, const struct file_use *use,
                                struct arena *arena);
struct used_file *footprint_find(const struct table *files, const char *path);
struct table footprint_of(const struct trace *trace, struct arena *arena);
/* A file that `writer` writes and `user` uses, or NULL. Two that only append do not clash. */
const struct used_file *find_clash(const struct table *writer, const struct table *user);
/* Call it after every run. */
void note_written_files(struct sweep *sweep, const struct trial *trial);
void list_left_files(struct sweep *sweep);

/* A file that the command makes for a part, as it was when the part was first run alone. */
struct prepared_input {
  const char *path;
  uint64_t stamp; /* a hash of its times and its size */
  uint64_t contents;
};

/* A way in which a part has ended, in a trial alone. */
struct ending {
  int status;
  bool fails;      /* that is not its usual status */
  uint64_t output; /* a hash, or zero if there is none that a rehearsal would not give */
  enum { UNREHEARSED, PARTLY_REHEARSED, REHEARSED } rehearsal;
  size_t run; /* the position in the plan of the first such trial */
};

struct part {
  const struct traced_process *first;
  size_t process_count;
  int64_t hits;
  const char *why_not_alone; /* NULL while nothing stands against it */
  bool has_unknown_input;    /* on stdin, so it can run alone only if it never reads that */
  /* What the command may learn of its output. A shell can ask for a file's size unseen. */
  enum { OUTPUT_IS_IGNORED, OUTPUT_IS_KEPT, OUTPUT_IS_READ, OUTPUT_IS_READ_BY_MAKE } listening;
  bool follows_command; /* it uses a file or a folder that the command has made */
  bool has_extra_descriptors;
  struct words command;
  struct origin origin;
  struct table files; /* in the clean run */
  struct prepared_input *inputs;
  size_t input_count;
  struct listed_words *written_paths; /* in the clean run, as it spelt them */
  size_t written_count;
  /* From running it alone. */
  double seconds;
  struct outcome outcome;
  uint64_t output;              /* a hash, with that of its files */
  struct table files_alone;     /* that have the same names as in the clean run */
  struct table temporary_names; /* the shapes of those that do not */
  struct clean_faults faults;
  struct ending *endings;
  size_t ending_count;
  /* For find_effects: whether it is made to end in another way, and its process in that run. */
  bool is_upset;
  const struct traced_process *latest_start;
};

/* For each process of the clean run. */
struct part_member {
  struct part *part;      /* NULL for make, a shell and their like */
  const char *selector;   /* when its part runs alone */
  bool is_numbered_alike; /* its hits then have the same numbers */
  int64_t row;            /* among the results' processes */
};

struct parts {
  struct part **items;
  size_t count;
  struct part_member *members;
  size_t ending_count;           /* of them all */
  struct table tested_drivers;   /* the programs that look like test drivers, and have hits */
  struct comparison *comparison; /* effects.c has it */
  struct table files;            /* those that the whole command uses in every run */
  struct table changed_files;    /* those that any process of the clean run writes */
};

/* parts.c */

/* After the clean runs. */
void find_parts(struct sweep *sweep);
/* For a process of any run. */
bool starts_part(const struct sweep *sweep, const struct traced_process *process);
/* make, ctest and their like, which start a test the same way whatever another has printed. */
bool is_build_tool(const struct traced_process *process);
static inline void keep_in_command(struct part *part, const char *reason) {
  part->why_not_alone = part->why_not_alone ? part->why_not_alone : reason;
}

/* feeds.c */
void find_dependences(struct sweep *sweep);

/* alone.c */

void try_alone(struct sweep *sweep, struct part *part);
bool ends_alike(const struct traced_process *a, const struct traced_process *b);
void set_to_run_alone(struct trial_settings *settings, const struct part *part);
/* Before a trial: another may have spoilt them. */
bool has_its_inputs(struct part *part);
/* After a trial: it has used no file in a way that the rest of the command could notice. */
bool kept_to_itself(const struct sweep *sweep, const struct part *part, const struct trial *trial);
/* Of what the command may learn from the files that it has just written. */
uint64_t hash_of_results(const struct part *part);

/* effects.c */

/* The mask of the words that differ from one clean run to the next. */
uint64_t varying_words(struct sweep *sweep, const struct traced_process *process);
/* Keeps each upset part that had an effect in the command. */
void find_effects(struct sweep *sweep, const struct trace *trace, bool blames_all);

/* endings.c, in the order of their use. Rechecks are added to the end of the plan. */

uint64_t hash_of_output(const struct part *part, const struct trial *trial);
bool has_failed_alone(const struct part *part, const struct trial *trial);
void note_ending(struct sweep *sweep, const struct trial *trial, size_t run);
void rehearse_endings(struct sweep *sweep, double deadline);
void plan_rechecks_of_endings(struct sweep *sweep);
void take_recheck(struct sweep *sweep, const struct trial *trial, const struct attempt *attempt);
/* Of every unusual trial of the parts that have proved to need the whole command. */
void plan_rechecks_of_effects(struct sweep *sweep);

#endif
