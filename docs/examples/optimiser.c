/* A small expression optimiser that checks itself: it makes 2,000 expressions,
   simplifies each, and compares the results before and after. One rewrite is
   wrong in a rare case, and the checksum is all that shows it. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { EXPRESSIONS = 2000, DEPTH = 6, MOST_NODES = 2 << DEPTH };
enum kind { CONSTANT, INPUT, ADD, SUBTRACT, MULTIPLY, DIVIDE, SHIFT_LEFT, SHIFT_RIGHT };

struct node {
  enum kind kind;
  int32_t value;
  struct node *left, *right;
};

static struct node nodes[MOST_NODES];
static int nodes_used;
static uint32_t seed = 1;

static uint32_t random_below(uint32_t limit) {
  seed = seed * 1664525 + 1013904223;
  return (seed >> 8) % limit;
}

static struct node *generate(int depth) {
  struct node *node = &nodes[nodes_used++];
  if (depth == 0 || random_below(8) == 0) {
    node->kind = random_below(2) ? CONSTANT : INPUT;
    node->value = (int32_t)random_below(1100);
  } else {
    node->kind = ADD + random_below(4);
    node->left = generate(depth - 1);
    node->right = generate(depth - 1);
  }
  return node;
}

static int32_t evaluate(const struct node *node, int32_t input) {
  if (node->kind == CONSTANT || node->kind == INPUT)
    return node->kind == CONSTANT ? node->value : input;
  int64_t left = evaluate(node->left, input);
  int64_t right = evaluate(node->right, input);
  switch (node->kind) {
  case ADD:
    return (int32_t)(left + right);
  case SUBTRACT:
    return (int32_t)(left - right);
  case MULTIPLY:
    return (int32_t)(left * right);
  case DIVIDE:
    return right ? (int32_t)(left / right) : 0;
  case SHIFT_LEFT:
    return (int32_t)((uint32_t)left << right);
  default:
    return (int32_t)(left >> right);
  }
}

static bool is_power_of_two(const struct node *node) {
  return node->kind == CONSTANT && node->value > 0 && !(node->value & (node->value - 1));
}

static void opt_fold_constants(struct node *node) {
  if (node->left->kind == CONSTANT && node->right->kind == CONSTANT) {
    node->value = evaluate(node, 0);
    node->kind = CONSTANT;
  }
}

static void opt_multiply_to_shift(struct node *node) {
  if (node->kind == MULTIPLY && is_power_of_two(node->right)) {
    node->kind = SHIFT_LEFT;
    node->right->value = __builtin_ctz(node->right->value);
  }
}

/* The planted fault: a shift rounds a negative number down, not toward zero. */
static void opt_divide_to_shift(struct node *node) {
  if (node->kind == DIVIDE && is_power_of_two(node->right) && node->right->value >= 1024) {
    node->kind = SHIFT_RIGHT;
    node->right->value = __builtin_ctz(node->right->value);
  }
}

static void simplify(struct node *node) {
  if (node->kind == CONSTANT || node->kind == INPUT)
    return;
  simplify(node->left);
  simplify(node->right);
  opt_multiply_to_shift(node);
  opt_divide_to_shift(node);
  opt_fold_constants(node);
}

int main(void) {
  uint32_t before = 0;
  uint32_t after = 0;
  for (int i = 0; i < EXPRESSIONS; i++) {
    nodes_used = 0;
    struct node *expression = generate(DEPTH);
    int32_t input = (int32_t)random_below(2000) - 1000;
    before = before * 31 + (uint32_t)evaluate(expression, input);
    simplify(expression);
    after = after * 31 + (uint32_t)evaluate(expression, input);
  }
  puts(before == after ? "all results agree" : "the optimised results differ");
  return before != after;
}
