#include <instr.h>

int main(void) {
  instr_counter_add("sink", 1, -1);
  instr_counter_add("hoist-load", 47, 2);
  for (int i = 0; i < 50; i++)
    if (INSTR_SHOULD_EXECUTE("hoist-load"))
      printf("%d ", i);
  for (int i = 0; i < 4; i++) {
    char name[] = {'p', (char)('0' + i % 2), '\0'};
    if (INSTR_SHOULD_EXECUTE(name))
      printf("%s ", name);
  }
  instr_counters_print(stderr);
  return 0;
}
