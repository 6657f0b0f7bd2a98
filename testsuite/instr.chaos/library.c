// A library for chaos.c, which names its one function.
#ifndef ENTRY
#define ENTRY entry
#endif

static _Thread_local char scratch[4096];

static int in_library(int trips) {
  int sum = 0;
  for (int i = 0; i < trips; i++)
    sum += scratch[i];
  return sum;
}

int ENTRY(int trips) { return in_library(trips); }
