// The runtime's own work never shows in the program's counts, even when the
// program replaces parts of libc.
// options: -fno-builtin +counter='re:never.*:0:0' +gate=never_called
#include <stddef.h>

static _Alignas(16) char heap[1 << 22];
static size_t used;

static void *take(size_t size) { // calls: 3
  size_t *block = (size_t *)(heap + used);
  used += (size + 31) / 16 * 16;
  *block = size;
  return block + 2;
}

void *malloc(size_t size) { return take(size); }                       // calls: 3
void *calloc(size_t count, size_t size) { return take(count * size); } // calls: 0
void free(void *memory) { (void)memory; }                              // calls: 2

void *realloc(void *old, size_t size) { // calls: 0
  char *memory = take(size);
  for (size_t i = 0; old && i < size && i < ((size_t *)old)[-2]; i++)
    memory[i] = ((char *)old)[i];
  return memory;
}

size_t strlen(const char *text) { // calls: 1
  const volatile char *end = text;
  while (*end)
    end++;
  return (size_t)(end - text);
}

// ISO C leaves these names to the program.
int write(int x) { return x + 1; } // calls: 1
int open(int x) { return x + 2; }  // calls: 0
void never_called(void) {}         // calls: 0

int main(void) { // calls: 1
  free(malloc(1));
  free(malloc(2));
  return !malloc(3) || strlen("four") != 4 || write(1) != 2;
}
