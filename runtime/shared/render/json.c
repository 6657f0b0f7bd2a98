#include "shared/render/json.h"

#include <string.h>

static void write_escape(struct sink *sink, const char *start, uint32_t number, int digits) {
  sink_text(sink, start);
  while (digits-- > 0)
    sink_bytes(sink, &"0123456789abcdef"[number >> 4 * digits & 15], 1);
}

static void write_code(struct sink *sink, uint32_t code) {
  if (code > 0xffff)
    write_escape(sink, "\\u", 0xd800 + ((code - 0x10000) >> 10), 4);
  write_escape(sink, "\\u", code > 0xffff ? 0xdc00 + (code & 0x3ff) : code, 4);
}

__attribute__((noinline)) static void write_with_escapes(struct sink *sink, struct span rest) {
  while (rest.begin < rest.end) {
    uint32_t code = ' ';
    size_t length = plain_length(rest);
    length = length ? length : utf8_decode(rest, &code);
    if (!length) {
      write_escape(sink, "\\\\x", (unsigned char)*rest.begin, 2);
    } else if (is_control(code)) {
      write_code(sink, code);
    } else {
      sink_repeat(sink, '\\', code == '"' || code == '\\');
      sink_bytes(sink, rest.begin, length);
    }
    rest.begin += length ? length : 1;
  }
}

void json_write_string(struct sink *sink, const char *text) {
  struct span whole = {text, text + strlen(text)};
  sink_char(sink, '"');
  if (plain_length(whole) == span_length(whole))
    sink_bytes(sink, text, span_length(whole));
  else
    write_with_escapes(sink, whole);
  sink_char(sink, '"');
}

struct sink *json_item(struct json *json, const char *key) {
  sink_text(json->sink, json->has_items ? json->between : json->first);
  json->has_items = true;
  if (key) {
    sink_char(json->sink, '"');
    sink_text(json->sink, key);
    sink_text(json->sink, "\": ");
  }
  return json->sink;
}

void json_end(struct json *json) {
  sink_repeat(json->sink, *json->first, !json->has_items);
  sink_text(json->sink, json->has_items ? json->last : json->last + strlen(json->last) - 1);
}

void json_text(struct json *json, const char *key, const char *text) {
  json_write_string(json_item(json, key), text);
}

void json_whole(struct json *json, const char *key, int64_t number) {
  sink_signed(json_item(json, key), number);
}

void json_flag(struct json *json, const char *key, bool value) {
  sink_text(json_item(json, key), value ? "true" : "false");
}
