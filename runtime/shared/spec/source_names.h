/* Which files are source code, by their names. */
#ifndef INSTR_SPEC_SOURCE_NAMES_H
#define INSTR_SPEC_SOURCE_NAMES_H

#include "shared/base/span.h"

#include <string.h>

/* The largest that a page shows. Its messages and docs/html.md state this. */
enum { LARGEST_SOURCE_FILE = 10 << 20 };

/* `suffixes` are in lower case, and each ends in a zero byte. An empty one ends the list. */
static inline bool has_suffix_among(const char *path, const char *suffixes) {
  const char *dot = strrchr(path, '.');
  for (; dot && *suffixes; suffixes += strlen(suffixes) + 1)
    if (span_is_word(span_of(dot + 1), suffixes))
      return true;
  return false;
}

/* Code that another program turns into C or C++, which then names it with #line. */
static inline bool is_generator_input(const char *path) {
  return has_suffix_among(path, "y\0yy\0ypp\0yxx\0y++\0l\0ll\0lpp\0lxx\0l++\0lex\0re\0rl\0gperf\0"
                                "lemon\0peg\0leg\0pgc\0xs\0pyx\0vala\0ispc\0fypp\0");
}

static inline bool has_source_suffix(const char *path) {
  return is_generator_input(path) ||
         has_suffix_among(path, "c\0h\0cc\0hh\0cp\0hp\0cpp\0hpp\0cxx\0hxx\0c++\0h++\0i\0ii\0cppm\0"
                                "ixx\0tcc\0tpp\0txx\0ipp\0inl\0inc\0def\0cu\0cuh\0m\0mm\0f\0for\0"
                                "ftn\0fpp\0f77\0f90\0f95\0f03\0f08\0");
}

#endif
