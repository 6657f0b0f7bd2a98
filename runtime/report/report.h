/* Writes a finished snapshot. The runtime and the command share this code, so
   it uses no stdio, malloc or locale. Failures are left in sink->error. */
#ifndef INSTR_REPORT_REPORT_H
#define INSTR_REPORT_REPORT_H

#include "common/sink.h"
#include "profile/snapshot.h"

#define REPORT_FORMAT "instr-report"
enum { REPORT_VERSION = 1 };

struct text_options {
  /* Files below this folder are shown relative to it. May be NULL. */
  const char *base_folder;
  /* Gives a symbol's signature, or NULL, for rows that would look alike.
     Without it, such rows show their symbols. */
  const char *(*signature)(const char *symbol, struct arena *arena);
};

void report_text(struct sink *sink, const struct snapshot *snapshot,
                 const struct text_options *options);
void report_json(struct sink *sink, const struct snapshot *snapshot);

/* A quoted JSON string. Bytes that are not UTF-8 become the text \xNN. */
void json_write_string(struct sink *sink, const char *text);

/* The part of `path` below `folder`, or all of it. */
const char *path_below(const char *path, const char *folder);

#endif
