// Opens and closes scopes of an injected metric, and prints what a simple model expects.
// usage: model SCRIPT, where a letter opens that scope, ")" closes one and "." is 10 units
// of work; or model SEED, for a random nesting.
#include <assert.h>
#include <instr.h>
#include <stdlib.h>

enum { NAMES = 6, STEPS = 3000, DEEPEST = 64 };

static uint64_t now = 1000;
static struct {
  uint64_t calls, accumulated, flat;
  int open;
} totals[NAMES];
static struct {
  struct instr_scope scope;
  int name;
  uint64_t start, own;
} stack[DEEPEST];
static int depth;
static uint64_t hooks_run;

static uint64_t read_now(void *data) { return *(uint64_t *)data; }

static void on_close(const char *scope, uint64_t accumulated, uint64_t flat, void *data) {
  assert(data == &now && scope[0] == 'A' + stack[depth].name);
  assert(accumulated == now - stack[depth].start && flat == stack[depth].own);
  hooks_run++;
}

static void work(uint64_t units) {
  now += units;
  for (int name = 0; name < NAMES; name++)
    totals[name].accumulated += totals[name].open ? units : 0;
  if (depth) {
    totals[stack[depth - 1].name].flat += units;
    stack[depth - 1].own += units;
  }
}

static void step(struct instr_metric *metric, int action) {
  if (action == '.') {
    work(10);
  } else if (action == ')' && depth) {
    totals[stack[--depth].name].open--;
    instr_scope_close(&stack[depth].scope);
    instr_scope_close(&stack[depth].scope);
  } else if (action != ')' && depth < DEEPEST) {
    stack[depth].scope = instr_scope_open(metric, (char[]){(char)action, '\0'});
    stack[depth].start = now;
    stack[depth].own = 0;
    stack[depth++].name = action - 'A';
    totals[action - 'A'].open++;
    totals[action - 'A'].calls++;
  }
}

int main(int argc, char **argv) {
  struct instr_metric *metric = instr_metric_define("work", "units", read_now, on_close, &now);
  long seed = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  srand48(seed);
  for (int i = 0; seed && i < STEPS; i++) {
    work((uint64_t)(lrand48() % 100));
    step(metric, lrand48() % 2 ? ')' : 'A' + (int)(lrand48() % NAMES));
  }
  for (const char *action = seed ? "" : argv[1]; *action; action++)
    step(metric, *action);
  while (depth)
    step(metric, ')');
  for (int name = 0; name < NAMES; name++) {
    hooks_run -= totals[name].calls;
    if (totals[name].calls)
      printf("%c:%lu:%lu:%lu\n", 'A' + name, totals[name].calls, totals[name].accumulated,
             totals[name].flat);
  }
  return hooks_run != 0;
}
