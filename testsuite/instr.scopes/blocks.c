// The block macro, with no plugin, in C and C++.
#include <instr.h>
#include <setjmp.h>

static uint64_t now;
static struct instr_metric *work;
static jmp_buf landing;

static uint64_t read_now(void *data) { return data ? 0 : now; }

__attribute__((noinline)) static int leave_by(int way) {
  for (;;) {
    INSTR_SCOPE(work, "block");
    INSTR_SCOPE(instr_time_metric(), "block");
    now += 1;
    if (way == 0)
      break;
    if (way == 1)
      return 0;
    if (way == 2)
      goto out;
#ifdef __cplusplus
    if (way == 3)
      throw 1;
#endif
    longjmp(landing, 1);
  }
out:
  now += 10;
  return 0;
}

int main(void) { // NOLINT(bugprone-exception-escape)
  work = instr_metric_define("work", "units", read_now, NULL, NULL);
  INSTR_SCOPE(work, "all");
  for (volatile int way = 0; way < 5; way = way + 1)
    if (!setjmp(landing)) {
#ifdef __cplusplus
      try {
        leave_by(way);
      } catch (int) {
      }
#else
      leave_by(way);
#endif
    }
  INSTR_SCOPE(work, "last");
  now += 100;
  return 0;
}
