#include <stdio.h>

int main(int argc, char **argv) {
  FILE *out = argc == 2 ? fopen(argv[1], "w") : NULL;
  if (!out || fputs("precious\n", out) == EOF) {
    perror("save");
    return 1;
  }
  fclose(out);
  return 0;
}
