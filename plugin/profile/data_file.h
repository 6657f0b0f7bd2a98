/* Writes one finished live data file. This is C, as the format's header is. */
#ifndef INSTR_PLUGIN_PROFILE_DATA_FILE_H
#define INSTR_PLUGIN_PROFILE_DATA_FILE_H

#include <stdint.h>
#include <stdio.h>

struct event_summary {
  int64_t count, sum, least, most;
};

/* Returns 0 or an errno value. */
int data_file_begin(void);
/* These return its number, from 1. A root's parent is 0. */
uint32_t data_file_add_scope(const char *name, const char *symbol, const char *file, int line);
uint32_t data_file_add_node(uint32_t parent, uint32_t scope, uint64_t calls, uint64_t accumulated,
                            uint64_t flat);
void data_file_add_event(const char *name, struct event_summary summary);
void data_file_add_event_file(const char *path, uint64_t inode);
/* Times are in microseconds. A fault is left in the stream. */
void data_file_write(FILE *file, const char *program, const char *host, uint64_t started,
                     uint64_t elapsed);

#endif
