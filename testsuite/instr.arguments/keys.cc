// Each call makes one event, under the contexts that its parameters give.
#include <instr/statev.h>

enum colour { RED, GREEN };
struct base {
  unsigned flags : 3;
};
struct item : base {
  item *next;
  const char *label;
  char code[2];
  union {
    int size;
  };
  struct {
    colour shade;
  } inner;
  void touch() const { stat_ev("touch"); }
};

static void by_pointer(const item *it, long long number) {
  if (number < 0)
    throw number;
  stat_ev(it ? "pointer" : "none");
}
static void by_reference(const item &it) { it.touch(); }
static void by_value(item it) { stat_ev_int("value", it.size); }

int main() { // NOLINT(bugprone-exception-escape): only a negative number throws
  item last = {{5}, nullptr, "end", {'a', 'b'}, {-3}, {GREEN}};
  item first = last;
  first.next = &last;
  by_pointer(&first, 1);
  by_pointer(&last, 2);
  try {
    by_pointer(nullptr, -1);
  } catch (long long) {
    stat_ev("caught");
  }
  by_reference(last);
  by_value(last);
}
