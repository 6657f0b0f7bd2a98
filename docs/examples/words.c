/* Sorts made-up words, and prints the first. Most of its calls are too short to time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 200000, LENGTH = 12 };

static char words[COUNT][LENGTH + 1];

static char next_letter(void) {
  static unsigned state = 1;
  state = state * 1103515245 + 12345;
  return (char)('a' + (state >> 16) % 26);
}

static void make_words(void) {
  for (int i = 0; i < COUNT; i++)
    for (int j = 0; j < LENGTH; j++)
      words[i][j] = next_letter();
}

static int compare(const void *left, const void *right) { return strcmp(left, right); }

static void sort_words(void) { qsort(words, COUNT, sizeof *words, compare); }

int main(void) {
  make_words();
  sort_words();
  puts(words[0]);
  return 0;
}
