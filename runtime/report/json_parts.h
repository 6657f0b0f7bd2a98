/* What every list of the JSON report is made of. */
#ifndef INSTR_REPORT_JSON_PARTS_H
#define INSTR_REPORT_JSON_PARTS_H

#include "report/report.h"

/* A row that is being written. */
struct json_row {
  struct sink *sink;
  bool has_members;
};

/* Writes the key, and returns where its value goes. */
struct sink *json_key(struct json_row *object, const char *key);
void string_member(struct json_row *object, const char *key, const char *value);
void count_member(struct json_row *object, const char *key, uint64_t value);

void json_write_list(struct sink *sink, const char *key, const struct table *table,
                     void (*write_row)(struct json_row *, const void *));

#endif
