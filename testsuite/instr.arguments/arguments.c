// Prints what calls return. Each function changes its argument, so a skipped call shows.
#include <stdio.h>
#include <string.h>

struct big {
  long numbers[9];
};

static char *after(int skip, const char *text) { return (char *)text + skip; }
static long widen(signed char number) { return number + 1; }
static double halve(long unused, float number) { return number / 2 + (double)unused; }
static struct big bump(struct big value) {
  value.numbers[8]++;
  return value;
}
static int narrow(long number) { return (int)number + 1; }

int main(int argc, char **argv) {
  printf("%s %ld %g %ld %d %s\n", after(1, "abc"), widen(-5), halve(0, 3),
         bump((struct big){{[8] = 7}}).numbers[8], narrow(argc), strchr(argv[0], 'p'));
  return 0;
}
