// A skipped call returns at once, with zero or its return= value.
// options: +counter='zero_*:0:0' +counter='given_*:0:0' +counter=window:47:2
// options: +return=given_int:-1:EINTR,given_real:2.5,given_bool:256,given_wide:0xffffffffffffffff
// options: +return=given_pointer:-1,given_void:0:5,given_long_real:-3
// also: -O2 -masm=intel
// also: -O1 -fsanitize=thread
// also: -O2 -g -fcompare-debug
#include <assert.h>
#include <complex.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

struct small {
  int a, b;
};
struct large {
  long values[9];
};
typedef int vector __attribute__((vector_size(16)));

static int bodies_run;

static void zero_void(void) { bodies_run++; }                              // calls: 1
static char zero_char(void) { return 'x'; }                                // calls: 1
static double zero_real(double x) { return x; }                            // calls: 1
static const char *zero_pointer(void) { return "text"; }                   // calls: 1
static struct small zero_small(void) { return (struct small){1, 2}; }      // calls: 1
static struct large zero_large(void) { return (struct large){{[8] = 1}}; } // calls: 1
static double complex zero_complex(void) { return I; }                     // calls: 1
static vector zero_vector(void) { return (vector){1, 2, 3, 4}; }           // calls: 1
static int zero_varargs(int count, ...) { return count; }                  // calls: 1

static int given_int(void) { return 7; }                 // calls: 1
static float given_real(void) { return 7; }              // calls: 1
static long double given_long_real(void) { return 7; }   // calls: 1
static bool given_bool(void) { return false; }           // calls: 1
static uint64_t given_wide(void) { return 7; }           // calls: 1
static void *given_pointer(void) { return &bodies_run; } // calls: 1
static void given_void(void) { bodies_run++; }           // calls: 1

static double window(double a, double b, long c) { return a * b + (double)c; } // calls: 100

static void unset_when_skipped(int *out) { *out = 1; }                              // calls: 1
__attribute__((instr_gate)) static void fill(int *out) { unset_when_skipped(out); } // calls: 1

int main(void) { // calls: 1
  zero_void();
  assert(zero_char() == 0 && zero_real(1) == 0 && !zero_pointer() && zero_varargs(1, 2) == 0);
  assert(zero_small().b == 0 && zero_large().values[8] == 0);
  assert(zero_complex() == 0 && zero_vector()[3] == 0);

  errno = 0;
  assert(given_real() == 2.5F && given_long_real() == -3 && given_bool() && errno == 0);
  assert(given_wide() == UINT64_MAX && (intptr_t)given_pointer() == -1);
  assert(given_int() == -1 && errno == EINTR);
  given_void();
  assert(errno == 5 && bodies_run == 0);

  for (int hit = 0; hit < 100; hit++)
    assert(window(hit, 2, 1) == (hit == 47 || hit == 48 ? hit * 2 + 1 : 0));
  int filled;
  fill(&filled);
  return filled - 1;
}
