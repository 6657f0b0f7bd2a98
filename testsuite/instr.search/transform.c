// usage: transform [FIRST LAST]
// transform returns its argument, and spoils node 123. Only the results for FIRST to LAST are used.
#include <instr/statev.h>
#include <stdio.h>
#include <stdlib.h>

struct node {
  int value;
};

static struct node *transform(struct node *node, const char *pass, double weight) {
  node->value = node->value == 123 && *pass && weight > 0 ? -1 : node->value;
  return node;
}

int main(int argc, char **argv) {
  long first = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
  long last = argc > 2 ? strtol(argv[2], NULL, 10) : 299;
  int wrong = 0;
  for (int i = 0; i < 300; i++) {
    struct node node = {i};
    stat_ev_ctx_push_fmt("input \"function\"", "f;%d..", i / 10);
    const volatile struct node *result = transform(&node, "fold", 0.5);
    wrong |= (first <= i && i <= last ? result->value : node.value) < 0;
    stat_ev_ctx_pop("input \"function\"");
  }
  if (wrong)
    puts("wrong");
  return wrong;
}
