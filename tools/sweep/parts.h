/* A *part* is a program of the user's that the command starts, with all that this starts in turn.
   In a suite, it is one test. A trial runs only the part that has its call, if nothing else in the
   command could tell the difference. It takes four kinds of evidence:

   - parts.c: the part was started in a way that can be repeated.
   - feeds.c: no other part reads what it writes, and the command does not change what it reads.
   - alone.c: run alone, it does what it did in the command. Each trial is checked again.
   - rehearsal.c: when it fails, the command starts nothing new, and nothing in another way. */
#ifndef INSTR_TOOLS_SWEEP_PARTS_H
#define INSTR_TOOLS_SWEEP_PARTS_H

#include "faults.h"

struct sweep;
struct clean_run;

/* files.c */

/* A row of a *footprint*: a table of the files that some processes have used. */
struct used_file {
  uint64_t key;
  const char *path;
  uint32_t first_use, uses;
  int64_t size; /* before the first */
  bool remains; /* after a part has run alone */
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

struct part {
  const struct traced_process *first;
  size_t process_count;
  int64_t hits;
  const char *why_not_alone; /* NULL while nothing stands against it */
  bool has_unknown_input;    /* on stdin, so it can run alone only if it never reads that */
  bool is_rehearsed;
  enum role { FAILS, IS_SILENT, RUNS_AS_USUAL } role; /* in the next rehearsal */
  struct words command;
  struct origin origin;
  struct table files; /* in the clean run */
  struct prepared_input *inputs;
  size_t input_count;
  /* From running it alone. */
  double seconds;
  struct table files_alone;     /* that have the same names as in the clean run */
  struct table temporary_names; /* the shapes of those that do not */
  struct clean_faults faults;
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
  bool has_rehearsed;
  struct table files;         /* those that the whole command uses in every run */
  struct table changed_files; /* those that any process of the clean run writes */
};

/* parts.c */

/* After the clean runs. */
void find_parts(struct sweep *sweep);
bool starts_part(const struct traced_process *process);
/* make, ctest and their like, which start a test the same way whatever another has printed. */
bool is_build_tool(const struct traced_process *process);
static inline void keep_in_command(struct part *part, const char *reason) {
  part->why_not_alone = part->why_not_alone ? part->why_not_alone : reason;
}

/* feeds.c. A rehearsal gives it more to go by, so it is called again after that. */
void find_dependences(struct sweep *sweep);

/* alone.c */

void try_alone(struct sweep *sweep, struct part *part);
/* Before a trial: another may have spoilt them. */
bool has_its_inputs(struct part *part);
/* After a trial: it has used no file in a way that the rest of the command could notice. */
bool kept_to_itself(const struct sweep *sweep, const struct part *part, const struct trial *trial);

/* rehearsal.c */
void rehearse_failures(struct sweep *sweep);

#endif
