/* The runtime's private copies of the string functions that it uses. The
   program may define its own, which would count or skip the runtime's calls,
   and libc's change vector registers that the stubs do not save. The build
   renames these, so the program never sees them. */
#include "shared/base/word.h"

typedef struct __attribute__((may_alias)) {
  char bytes[16];
} piece;

#define COPY(size, offset)                                                                         \
  __builtin_memcpy((char *)to + (offset), (const char *)from + (offset), size)

/* The last step overlaps the one before, which is quicker than a loop over what is left. */
void *memcpy(void *restrict to, const void *restrict from, size_t size) {
  if (size >= 16) {
    for (size_t done = 0; done < size - 16; done += 16)
      COPY(16, done);
    COPY(16, size - 16);
  } else if (size >= 8) {
    COPY(8, 0);
    COPY(8, size - 8);
  } else if (size >= 4) {
    COPY(4, 0);
    COPY(4, size - 4);
  } else if (size) {
    COPY(1, 0);
    COPY(1, size / 2);
    COPY(1, size - 1);
  }
  return to;
}

void *memset(void *to, int byte, size_t size) {
  size_t done = 0;
  for (; byte == 0 && size - done >= sizeof(piece); done += sizeof(piece))
    *(piece *)((char *)to + done) = (piece){{0}};
  for (; done < size; done++)
    ((char *)to)[done] = (char)byte;
  return to;
}

int memcmp(const void *left, const void *right, size_t size) {
  const unsigned char *a = left;
  const unsigned char *b = right;
  for (size_t i = 0; i < size; i++)
    if (a[i] != b[i])
      return a[i] - b[i];
  return 0;
}

/* It reads aligned words, which never reach into another page. */
size_t strlen(const char *text) {
  size_t before = (uintptr_t)text % sizeof(uint64_t);
  const char *word = text - before;
  uint64_t ends = mark_below(word_at(word) | ((UINT64_C(1) << 8 * before) - 1), 1);
  while (!ends)
    ends = mark_below(word_at(word += sizeof(uint64_t)), 1);
  return (size_t)(word + first_marked(ends) - text);
}

int strncmp(const char *left, const char *right, size_t limit) {
  size_t i = 0;
  while (i < limit && left[i] && left[i] == right[i])
    i++;
  return i == limit ? 0 : (unsigned char)left[i] - (unsigned char)right[i];
}

int strcmp(const char *left, const char *right) {
  size_t i = 0;
  while (left[i] == right[i] && left[i])
    i++;
  return (unsigned char)left[i] - (unsigned char)right[i];
}

char *strchr(const char *text, int c) {
  for (; *text != (char)c; text++)
    if (!*text)
      return NULL;
  return (char *)text;
}
