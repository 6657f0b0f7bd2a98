#include "shared/base/file_names.h"

#include <string.h>

enum { LONGEST_NAME_PART = 64 };

void write_name_part(struct sink *name, const char *text) {
  for (size_t i = 0; text[i] && i < LONGEST_NAME_PART; i++) {
    char c = text[i];
    bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    bool plain = letter || is_digit(c) || (i > 0 && strchr(".+-", c));
    sink_bytes(name, plain ? &c : "_", 1);
  }
}

void write_run_name(struct sink *name, const char *program, long pid, uint64_t started) {
  sink_date(name, started, "YMD-hms.");
  sink_padded(name, started % 1000000, 6);
  sink_text(name, "-");
  write_name_part(name, program);
  sink_text(name, "-");
  sink_signed(name, pid);
}

void write_stem(struct sink *name, const char *program, const char *host, long pid,
                uint64_t started) {
  write_name_part(name, program);
  sink_text(name, "-");
  write_name_part(name, host);
  sink_text(name, "-");
  sink_signed(name, pid);
  sink_text(name, "-");
  sink_unsigned(name, started);
}
