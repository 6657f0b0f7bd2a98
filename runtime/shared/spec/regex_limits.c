/* glibc copies what a repeat applies to, so nested repeats multiply. It then finds all that each
   node reaches without reading a character. That is quadratic in the operators, and around anchors
   and empty loops it tries every route, which is exponential. This measures those three. */
#include "shared/spec/regex_limits.h"

#include "shared/base/span.h"

#include <string.h>

enum { MOST_NODES = 100000, MOST_OPERATORS = 2000, MOST_ROUTES = 4096, DEEPEST = 32 };

/* Of a piece of an expression, with its repeats written out. The routes are the ways
   through it that read nothing, weighted by the anchors, loops and length of each. */
struct cost {
  uint64_t nodes;
  uint64_t operators;
  double through; /* routes from its start to its end */
  double head;    /* the most from its start to any one place in it */
  double tail;    /* the most from any one place in it to its end */
};

struct scan {
  const char *at;
  const char *excess;
};

static const struct cost nothing = {0, 0, 1, 1, 1};
static const struct cost character = {1, 0, 0, 1, 1};
static const struct cost anchor = {1, 1, 4, 4, 4};

/* Each choice and group makes a route this much heavier, so that a long one counts as many. */
static const double step = 1.1;

static double larger(double a, double b) { return a > b ? a : b; }

/* Returns nothing once a limit is passed, so that no number overflows. */
static struct cost checked(struct scan *scan, struct cost cost, double routes) {
  if (scan->excess)
    return nothing;
  if (cost.nodes > MOST_NODES || cost.operators > MOST_OPERATORS)
    scan->excess = "the regular expression is too large: with its repeats written out, the limit "
                   "is 100000 characters and 2000 operators";
  else if (larger(routes, cost.through) > MOST_ROUTES)
    scan->excess = "the regular expression is too slow to compile: the limit is 4096 ways to match "
                   "nothing in a row; remove nested repeats";
  return scan->excess ? nothing : cost;
}

static struct cost sequence(struct scan *scan, struct cost a, struct cost b) {
  struct cost both = {a.nodes + b.nodes, a.operators + b.operators, a.through * b.through,
                      larger(a.head, a.through * b.head), larger(b.tail, a.tail * b.through)};
  return checked(scan, both, a.tail * b.head);
}

static struct cost choice(struct scan *scan, struct cost a, struct cost b) {
  double through = step * (a.through + b.through);
  struct cost either = {a.nodes + b.nodes, a.operators + b.operators + 1, through,
                        larger(through, larger(a.head, b.head)),
                        larger(through, larger(a.tail, b.tail))};
  return checked(scan, either, 0);
}

static struct cost loop(struct scan *scan, struct cost body) {
  struct cost again = body.through > 0 ? sequence(scan, sequence(scan, body, anchor), body) : body;
  again.nodes = body.nodes;
  again.operators = body.operators;
  return choice(scan, checked(scan, again, body.tail * body.head), nothing);
}

static size_t read_count(struct scan *scan) {
  size_t count = 0;
  for (; is_digit(*scan->at); scan->at++)
    count = count > MOST_NODES ? count : 10 * count + (size_t)(*scan->at - '0');
  return count;
}

static struct cost read_repeat(struct scan *scan, struct cost body) {
  char sign = *scan->at++;
  size_t least = sign == '+';
  size_t most = 1;
  bool endless = sign != '?';
  if (sign == '{') {
    least = most = read_count(scan);
    endless = false;
    /* glibc takes `\,` for a comma here. */
    scan->at += scan->at[0] == '\\' && scan->at[1] == ',';
    if (*scan->at == ',') {
      endless = !is_digit(*++scan->at);
      most = read_count(scan);
    }
    scan->at += *scan->at == '}';
  }
  struct cost rest = endless ? loop(scan, body) : nothing;
  for (size_t i = least; !endless && i < most && !scan->excess; i++)
    rest = choice(scan, sequence(scan, rest, body), nothing);
  for (size_t i = 0; i < least && !scan->excess; i++)
    rest = sequence(scan, body, rest);
  /* What {0} throws away has been built all the same. */
  rest.nodes = rest.nodes ? rest.nodes : body.nodes;
  return rest;
}

const char *end_of_brackets(const char *open, const char *negators) {
  const char *at = open + 1 + (open[1] && strchr(negators, open[1]));
  for (at += *at == ']'; *at && *at != ']'; at++) {
    const char *close = at[0] == '[' && at[1] && strchr(":.=", at[1]) ? strchr(at, ']') : NULL;
    at = close && close[-1] == at[1] ? close : at;
  }
  return *at ? at + 1 : NULL;
}

static struct cost read_simple_atom(struct scan *scan) {
  const char *atom = scan->at++;
  const char *end = *atom == '[' ? end_of_brackets(atom, "^") : NULL;
  if (end) {
    scan->at = end;
  } else if (*atom == '\\' && atom[1]) {
    char escaped = *scan->at++;
    if (escaped == 'b' || escaped == 'B')
      return choice(scan, anchor, anchor);
    return strchr("<>`'123456789", escaped) ? anchor : character;
  }
  return *atom == '^' || *atom == '$' ? anchor : character;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST deep at most */
static struct cost read_branches(struct scan *scan, int depth) {
  if (depth > DEEPEST)
    scan->excess = "the regular expression is too deep: the limit is 32 levels of parentheses";
  struct cost earlier = {0};
  struct cost branch = nothing;
  while (!scan->excess && *scan->at && !(depth && *scan->at == ')')) {
    if (*scan->at == '|') {
      scan->at++;
      earlier = choice(scan, earlier, branch);
      branch = nothing;
      continue;
    }
    struct cost piece;
    if (*scan->at == '(') {
      scan->at++;
      piece = read_branches(scan, depth + 1);
      piece.nodes += 2;
      piece.operators += 2;
      piece.through *= step;
      scan->at += *scan->at == ')';
    } else {
      piece = read_simple_atom(scan);
    }
    while (!scan->excess && *scan->at && strchr("*+?{", *scan->at))
      piece = read_repeat(scan, piece);
    branch = sequence(scan, branch, piece);
  }
  return earlier.operators ? choice(scan, earlier, branch) : branch;
}

const char *regex_excess(const char *expression) {
  struct scan scan = {expression, NULL};
  read_branches(&scan, 0);
  return scan.excess;
}
