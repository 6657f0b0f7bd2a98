// Makes the calls that each line of stdin asks for, then answers on stdout.
#include <instr.h>
#include <stdio.h>
#include <stdlib.h>

void apple(void) {}
void cherry(void) {}
void banana(void) {}

int main(void) {
  for (char line[64]; fgets(line, sizeof line, stdin); fflush(stdout)) {
    for (long left = strtol(line + 1, NULL, 10); left > 0; left--)
      (line[0] == 'a' ? apple : line[0] == 'b' ? banana : cherry)();
    if (line[0] == 'r')
      instr_reset();
    if (line[0] == 'x')
      abort();
    if (line[0] == 'q')
      break;
    puts("done");
  }
  return 0;
}
