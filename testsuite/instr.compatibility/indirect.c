// Resolvers run before TLS exists, and a naked function has no frame.
#include <stdio.h>

static volatile int prefer_fast = 1;

static int fast(int x) { return x + 1; } // calls: 3
static int slow(int x) { return x + 2; } // calls: 0

static int count_features(void) {
  int found = 0;
  for (int i = 0; i < 3; i++)
    found += prefer_fast;
  return found;
}

__attribute__((used)) static int (*resolve(void))(int) { return count_features() ? fast : slow; }
int chosen(int x) __attribute__((ifunc("resolve")));
static int chosen_here(int x) __attribute__((ifunc("resolve")));

__attribute__((target_clones("avx2", "default"))) int sum_to(int limit) { // calls: 2
  int sum = 0;
  for (int i = 0; i < limit; i++) // trips: 2 30
    sum += i;
  return sum;
}

__attribute__((target_clones("avx2", "default"))) static int twice(int x) { // calls: 2
  return 2 * x;
}

__attribute__((naked)) static int seven(void) { __asm__("mov $7, %eax\n\tret"); }

int main(void) { // calls: 1
  int (*volatile pointer)(int) = chosen;
  printf("%d %d %d\n", chosen(chosen_here(pointer(1))), sum_to(10) + sum_to(20),
         twice(twice(seven())));
  return 0;
}
