/* The text views of `instr report`, beyond the sections that the runtime shares. */
#ifndef INSTR_TOOLS_REPORT_VIEWS_H
#define INSTR_TOOLS_REPORT_VIEWS_H

#include "page.h"
#include "selection.h"

struct view {
  const struct snapshot *snapshot;
  const struct selection *selection;
  enum sort_key sort_key;
  bool has_objects; /* --objects has added the rest of the build */
};

/* Each is a page_writer that takes a struct view. */
page_writer write_overview, write_never_called, write_call_tree;

/* processes.c: one line for each process, or for each JSON report of several. */
struct process_list {
  struct arena arena;
  struct process_line *lines;
  size_t count;
  size_t process_count;
  uint64_t calls;
  struct snapshot partial; /* the processes with partial memory figures, and all open contexts */
};

void process_list_add(struct process_list *list, const struct snapshot *part);
void process_list_sort(struct process_list *list, enum sort_key key);
void process_list_free(struct process_list *list);
/* Takes a struct process_list. */
page_writer write_process_list;

/* report.c: what `instr report PATH` writes on stdout. Sets *has_times if a function was timed. */
enum status write_default_report(const char *path, bool *has_times);

#endif
