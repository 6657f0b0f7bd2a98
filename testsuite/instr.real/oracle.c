// The hook for -finstrument-functions. At exit it lists each address and its calls.
#include <stdint.h>
#include <stdio.h>

enum { SLOTS = 1 << 16 };

static struct {
  uintptr_t function;
  unsigned long calls;
} slots[SLOTS];

void __cyg_profile_func_enter(void *function, void *caller) {
  (void)caller;
  size_t i = (uintptr_t)function % SLOTS;
  while (slots[i].function && slots[i].function != (uintptr_t)function)
    i = (i + 1) % SLOTS;
  slots[i].function = (uintptr_t)function;
  slots[i].calls++;
}

void __cyg_profile_func_exit(void *function, void *caller) { (void)function, (void)caller; }

__attribute__((destructor)) static void list_calls(void) {
  FILE *list = fopen("oracle.calls", "w");
  for (size_t i = 0; list && i < SLOTS; i++)
    if (slots[i].calls)
      fprintf(list, "%016lx %lu\n", slots[i].function, slots[i].calls);
}
