/* Counts the primes below 1,000, the slow way. */
#include <stdbool.h>
#include <stdio.h>

static bool divides(int divisor, int number) { return number % divisor == 0; }

static bool is_prime(int number) {
  for (int divisor = 2; divisor * divisor <= number; divisor++)
    if (divides(divisor, number))
      return false;
  return true;
}

static void show(int prime) { printf("%d ", prime); }

int main(void) {
  int found = 0;
  for (int number = 2; number < 1000; number++)
    if (is_prime(number)) {
      show(number);
      found++;
    }
  printf("(%d primes)\n", found);
  return 0;
}
