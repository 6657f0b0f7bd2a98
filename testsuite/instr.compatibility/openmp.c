// GCC moves each construct into a function of its own, and clones a SIMD function.
#include <stdio.h>

static int square(int x) { return x * x; }   // calls: 100
static int cube(int x) { return x * x * x; } // calls: 64

#pragma omp declare simd notinbranch
__attribute__((noinline)) int lane(int x) { return x + 1; } // calls: 64

static int fibonacci(int n) { // calls: 177
  int a = 0;
  int b = 0;
  if (n < 2)
    return n;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

static int in_parallel(void) { // calls: 1
  int sum = 0;
#pragma omp parallel for num_threads(4) reduction(+ : sum)
  for (int i = 0; i < 20; i++)
    for (int j = 0; j < 5; j++) // trips: 20 100
      sum += square(i + j);
  return sum;
}

static int in_lanes(void) { // calls: 1
  int sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < 64; i++)
    sum += lane(i);
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < 64; i++) {
    sum += cube(i);
    for (int j = 0; j < i % 4; j++) // trips: 64 96
      sum += j;
  }
  return sum;
}

int main(void) { // calls: 1
  int number = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
  number = fibonacci(10);
  printf("%d %d %d\n", number, in_parallel(), in_lanes());
  return 0;
}
