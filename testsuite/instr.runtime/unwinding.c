// Steps through every instruction of some calls, those of the runtime included, and takes a
// backtrace at each. Prints how many it took, and how many did not reach main's caller.
#include <execinfo.h>
#include <instr.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define LEFT_ALONE __attribute__((no_instrument_function, noinline))

enum { TRAP_FLAG = 0x100, MOST_FRAMES = 64 };

int library_leaf(int);

static const long all_but_trap = ~(1L << (SIGTRAP - 1));
static void *outermost;
static volatile long steps, lost, is_stepping;

// The runtime blocks SIGTRAP too, which would be fatal here, so it is left out of the mask.
LEFT_ALONE static void on_step(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  void *frames[MOST_FRAMES];
  int count = backtrace(frames, MOST_FRAMES);
  int i = 0;
  while (i < count && frames[i] != outermost)
    i++;
  steps++;
  if (i == count && !lost++)
    backtrace_symbols_fd(frames, count, 2);
  if (memcmp((void *)registers[REG_RIP], "\x0f\x05", 2) == 0 &&
      registers[REG_RAX] == SYS_rt_sigprocmask && registers[REG_RSI] &&
      *(long *)registers[REG_RSI] == -1)
    registers[REG_RSI] = (greg_t)&all_but_trap;
  registers[REG_EFL] =
      is_stepping ? registers[REG_EFL] | TRAP_FLAG : registers[REG_EFL] & ~TRAP_FLAG;
}

__attribute__((noinline)) int leaf(int number) {
  volatile int kept[4] = {number};
  return kept[0];
}

__attribute__((noinline)) int measured(int number) {
  stat_ev_int("number", number);
  return leaf(number) + library_leaf(number);
}

LEFT_ALONE int main(void) {
  outermost = __builtin_return_address(0);
  backtrace((void *[1]){0}, 1);
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
  is_stepping = 1;
  raise(SIGTRAP);
  measured(1);
  measured(2);
  is_stepping = 0;
  printf("%ld %ld\n", steps, lost);
}
