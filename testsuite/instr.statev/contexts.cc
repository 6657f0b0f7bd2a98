// For context=, under recursion, exceptions and longjmp.
#include <csetjmp>
#include <instr/statev.h>

static std::jmp_buf landing;

namespace pass {
void thrower() { throw 1; }
void jumper() { std::longjmp(landing, 1); }
void begin_job() { stat_ev_ctx_push_str("job", "one"); }

void recurse(int depth) {
  if (depth)
    recurse(depth - 1);
  stat_ev_int("depth", depth);
}

void run() {
  try {
    thrower();
  } catch (int) {
    stat_ev("caught");
  }
  if (!setjmp(landing))
    jumper();
  stat_ev("landed");
  begin_job();
  recurse(1);
  stat_ev_ctx_pop("job");
}
} // namespace pass

int main() { pass::run(); } // NOLINT(bugprone-exception-escape)
