/* Works at -O0 and fails at -O2: memcpy promises that `name` is not null, even for no bytes. */
#include <string.h>

static char stored[64];

__attribute__((noinline)) int set_name(const char *name, size_t length) {
  memcpy(stored, name, length); /* NOLINT: the fault that this example is about */
  if (name == NULL)
    return -1;
  return name[0] + stored[0];
}

int main(int argc, char **argv) { return set_name(argv[argc], (size_t)argc - 1) != -1; }
