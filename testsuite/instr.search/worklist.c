// usage: worklist ITEM...
// A rewrite that fires makes a new node, which is visited too. So skipping one renumbers the later
// hits. It fails if the new nodes of all the listed items are rewritten.
#include <stdlib.h>

static int spoiled[200];

static int rewrite(int item, int fresh) {
  spoiled[item] |= fresh;
  return !fresh && item % 10 == 0;
}

// Its calls all look alike.
static int rewrite_at(const int *node) { return rewrite(node[0], node[1]); }

int main(int argc, char **argv) {
  for (int item = 0; item < 200; item++)
    for (int node[] = {item, 0}; rewrite_at(node);)
      node[1] = 1;
  int all = 1;
  for (int i = 1; i < argc; i++)
    all &= spoiled[strtol(argv[i], NULL, 10)];
  return all;
}
