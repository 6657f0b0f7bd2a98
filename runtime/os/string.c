/* The runtime's private copies of the string functions that it uses. The
   program may define its own, which would count or skip the runtime's calls,
   and libc's change vector registers that the stubs do not save. The build
   renames these, so the program never sees them. */
#include <stddef.h>

typedef struct __attribute__((may_alias)) {
  char bytes[16];
} piece;

void *memcpy(void *restrict to, const void *restrict from, size_t size) {
  size_t done = 0;
  for (; size - done >= sizeof(piece); done += sizeof(piece))
    *(piece *)((char *)to + done) = *(const piece *)((const char *)from + done);
  for (; done < size; done++)
    ((char *)to)[done] = ((const char *)from)[done];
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

size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length])
    length++;
  return length;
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
