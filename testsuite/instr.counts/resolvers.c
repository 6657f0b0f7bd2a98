// Code that runs before TLS exists, or has no frame, is left alone.
// only on: x86_64
// options: +gate='*'
// also: -O2 -static
// also: -O0 -static
#include <stdio.h>

static int fast(void) { return 1; } // calls: 2
static int slow(void) { return 2; } // calls: 0
static volatile int prefer_fast = 1;
static int is_fast(void) { return prefer_fast; }
__attribute__((used)) static int (*resolve(void))(void) { return is_fast() ? fast : slow; }
int chosen(void) __attribute__((ifunc("resolve")));

__attribute__((target_clones("avx2", "default"))) int twice(int x) { // calls: 3
  return 2 * x;
}

__attribute__((naked)) static int seven(void) { __asm__("mov $7, %eax\n\tret"); }

int main(void) { // calls: 1
  printf("%d\n", chosen() + chosen() + twice(twice(twice(1))) + seven());
  return 0;
}
