// It makes 99 products, rewrites them, and checks their values. Skipping many of its functions
// makes it pass: the one that feeds it, the one that makes the input, the checks, and the rewrites.
// Its argument chooses the fault, or a harm that skipping does.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct node {
  int is_shift, operand;
};

static const char *mode = "";
static int failures;
char *volatile kept;

#define is(name) (strcmp(mode, name) == 0)

int has_next(int done) { return done < 99; }
int next_operand(int done) { return done + 1; }

struct node *make(int operand) {
  struct node *node = calloc(1, sizeof *node);
  node->operand = operand;
  return node;
}

void make_shift(struct node *node, int bits) { *node = (struct node){1, bits}; }

struct node *tidy(struct node *node) {
  if (node->operand == 1)
    make_shift(node, 0);
  return node;
}

struct node *reduce(struct node *node) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  int hides = is("vital") || (is("flaky") && now.tv_nsec / 1000 % 2);
  if (node->operand == 64)
    make_shift(node, hides ? 6 : 5);
  return node;
}

struct node *rewrite(struct node *node) {
  return reduce(tidy(node));
}

int value(const struct node *node) {
  return (node->is_shift ? 3 << node->operand : 3 * node->operand) +
         (is("vital") && node->operand == 50);
}

void report(void) { failures++; }

void expect_equal(int got, int wanted) {
  if (got != wanted)
    report();
}

void test_one(int operand) {
  struct node *node = rewrite(make(operand));
  expect_equal(value(node), 3 * operand);
  free(node);
}

void test_all(void) {
  for (int done = 0; has_next(done); done++)
    test_one(next_operand(done));
}

int is_ready(void) { return 1; }
int has_room(void) { return 1; }
int is_written(void) { return 1; }
int is_precious(void) { return 1; }

static void run_away(void) {
  static char block[1 << 16];
  while (!is_ready())
    continue;
  while (!has_room())
    kept = memset(malloc(1 << 20), 1, 1 << 20);
  for (FILE *file = fopen("flood", "a"); !is_written();)
    fwrite(block, sizeof block, 1, file);
}

int main(int count, char **words) {
  mode = count > 1 ? words[1] : "";
  if (is("runaway"))
    run_away();
  mode = count > 2 ? words[2] : mode;
  if (is("damage") && (access("input", F_OK) != 0 || (!is_precious() && remove("input") == 0)))
    return 1;
  test_all();
  printf("%d failed\n", failures);
  return failures != 0;
}
