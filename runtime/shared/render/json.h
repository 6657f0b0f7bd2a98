/* The one JSON writer. */
#ifndef INSTR_RENDER_JSON_H
#define INSTR_RENDER_JSON_H

#include "shared/base/sink.h"

/* An object or a list that is being written, with the text around its items. */
struct json {
  struct sink *sink;
  const char *first; /* starts with the opening bracket */
  const char *between;
  const char *last; /* ends with the closing bracket */
  bool has_items;
};

#define JSON_OBJECT(sink) ((struct json){sink, "{", ", ", "}", false})
#define JSON_LIST(sink) ((struct json){sink, "[", ", ", "]", false})
/* The outermost object, and a list in it, with a line for each item. */
#define JSON_DOCUMENT(sink) ((struct json){sink, "{\n  ", ",\n  ", "\n}", false})
#define JSON_LINES(sink) ((struct json){sink, "[\n    ", ",\n    ", "\n  ]", false})

/* Starts an item, and returns where its value goes. In a list, `key` is NULL. A key
   must need no escapes. */
struct sink *json_item(struct json *json, const char *key);
void json_end(struct json *json);

void json_text(struct json *json, const char *key, const char *text);
void json_whole(struct json *json, const char *key, int64_t number);
void json_flag(struct json *json, const char *key, bool value);

/* A quoted string. Bytes that are not UTF-8 become the text \xNN. */
void json_write_string(struct sink *sink, const char *text);

#endif
