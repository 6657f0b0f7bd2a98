/* Notes where a fatal signal came, and then does what the program asked for. A test framework's
   own handler would otherwise turn a crash into an exit status. */
#include "probe/probe.h"

#include "os/system.h"

#include <signal.h>
#include <sys/mman.h>

enum { HANDLER_STACK_SIZE = 256 << 10 };

/* libc's own, which no sanitizer replaces. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

static struct sigaction programs_actions[NSIG];
static bool watching;

static bool is_watched(int number) {
  return watching &&
         (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
          number == SIGABRT || number == SIGTRAP || number == SIGSYS);
}

static void on_signal(int number, siginfo_t *info, void *context) {
  /* A collector or a JIT may take any number of them. */
  static atomic_int handled;
  struct sigaction action = programs_actions[number];
  if (action.sa_handler == SIG_DFL || handled++ < 16) {
    tracer_mark_output(&tracer);
    tracer_note(&tracer, NOTE_SIGNAL, number, "",
                (struct first_frame){__builtin_return_address(0), 1});
  }
  if (action.sa_handler == SIG_DFL) {
    __sigaction(number, &action, NULL);
    SYSTEM(tgkill, SYSTEM(getpid), SYSTEM(gettid), number);
  } else if (action.sa_flags & SA_SIGINFO) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
}

static int install(__typeof__(sigaction) *set, int number, const struct sigaction *action,
                   struct sigaction *old) {
  struct sigaction before = programs_actions[number];
  struct sigaction ours;
  if (action && action->sa_handler != SIG_IGN && action->sa_sigaction != on_signal) {
    programs_actions[number] = ours = *action;
    ours.sa_flags |= SA_SIGINFO | (action->sa_handler == SIG_DFL ? SA_ONSTACK : 0);
    ours.sa_sigaction = on_signal;
    action = &ours;
  }
  int result = set(number, action, old);
  if (result == 0 && old && old->sa_sigaction == on_signal)
    *old = before;
  return result;
}

void watch_fatal_signals(void) {
  watching = true;
  /* To see an overflow of the main thread's stack. */
  long stack =
      SYSTEM(mmap, 0, HANDLER_STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  if (stack > 0)
    SYSTEM(sigaltstack, (&(stack_t){.ss_sp = (void *)stack, .ss_size = HANDLER_STACK_SIZE}));
  struct sigaction action;
  for (int number = 1; number < NSIG; number++)
    if (is_watched(number) && __sigaction(number, NULL, &action) == 0)
      install(__sigaction, number, &action, NULL);
}

INTERPOSED int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  return is_watched(number) ? install(NEXT(sigaction), number, action, old)
                            : NEXT(sigaction)(number, action, old);
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
  struct sigaction old;
  return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

INTERPOSED sighandler_t signal(int number, sighandler_t handler) {
  return is_watched(number) ? set_handler(number, handler, SA_RESTART)
                            : NEXT(signal)(number, handler);
}

/* What `signal` is under -std=c11. */
INTERPOSED sighandler_t __sysv_signal(int number, sighandler_t handler) {
  return is_watched(number) ? set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER))
                            : NEXT(__sysv_signal)(number, handler);
}
