/* Notes where a fatal signal came, and then does what the program asked for. A test framework's
   own handler would otherwise turn a crash into an exit status. */
#include "probe/probe.h"

#include "os/system.h"
#include "shared/base/assertion.h"

#include <ucontext.h>

enum { HANDLER_STACK_SIZE = 256 << 10, NULL_PAGES = 64 << 10, NEAR_STACK = 64 << 10 };

/* libc's own, which no sanitizer replaces. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

static struct sigaction programs_actions[NSIG];
static bool watches_crashes, watches_requests;

/* Pipelines and scripts end programs with these, and a checker must still have its turn. */
static bool is_request_to_end(int number) {
  return number == SIGPIPE || number == SIGTERM || number == SIGINT || number == SIGHUP;
}

static bool is_watched(int number) {
  return (watches_crashes && is_crash_signal(number)) ||
         (watches_requests && is_request_to_end(number));
}

static const void *stack_of_context(const ucontext_t *context) {
#ifdef __x86_64__
  return (const char *)context->uc_mcontext.gregs[REG_RSP] - RED_ZONE;
#else
  return (const char *)context->uc_mcontext.sp - RED_ZONE;
#endif
}

static void die_of(int number) {
  ASSERT(is_watched(number));
  struct tracer *tracer = probe_tracer();
  if (tracer_is_own(tracer))
    tracer->process->signal = (uint32_t)number;
  __sigaction(number, &programs_actions[number], NULL);
  SYSTEM(tgkill, SYSTEM(getpid), SYSTEM(gettid), number);
}

static void end_on_request(int number, const ucontext_t *context) {
  const char *registers = (const char *)&context->uc_mcontext;
  tracer_mark_output(probe_tracer());
  check_at_end(&(struct ending){stack_of_context(context),
                                {registers, registers + sizeof context->uc_mcontext},
                                false,
                                false});
  die_of(number);
}

/* With SA_RESETHAND, a fault that comes again ends the process without our seeing it. */
static bool is_reset(int number) { return programs_actions[number].sa_flags & SA_RESETHAND; }

/* A collector or a JIT may take any number of faults, and mend each. So the faults at one place
   share a note, which counts those from which the handler has not returned. */
static void run_handler(int number, siginfo_t *info, void *context, struct call_site site) {
  struct tracer *tracer = probe_tracer();
  record_id stack = tracer_record_stack(tracer, site, MOST_FRAMES).record;
  struct note_record *note = tracer_shared_note(tracer, NOTE_SIGNAL, stack, (uint32_t)number);
  bool is_through_null =
      number == SIGSEGV && info->si_code == SEGV_MAPERR && (uintptr_t)info->si_addr < NULL_PAGES;
  if (note) {
    note->number = number;
    note->count++;
  }
  if (is_through_null || number == SIGABRT)
    tracer_mark_output(tracer);
  const struct sigaction *action = &programs_actions[number];
  if (action->sa_flags & SA_SIGINFO)
    action->sa_sigaction(number, info, context);
  else
    action->sa_handler(number);
  if (note && !is_through_null && !is_reset(number))
    note->count--;
}

static void on_signal(int number, siginfo_t *info, void *context) {
  struct call_site site = {.address = __builtin_return_address(0), .extra = 1};
  if (!is_crash_signal(number)) {
    end_on_request(number, context);
  } else if (programs_actions[number].sa_handler != SIG_DFL) {
    run_handler(number, info, context, site);
  } else {
    tracer_mark_output(probe_tracer());
    uintptr_t from_stack = (uintptr_t)info->si_addr - (uintptr_t)stack_of_context(context);
    bool overflows = number == SIGSEGV && info->si_code > 0 &&
                     from_stack + NEAR_STACK < 2 * (uintptr_t)NEAR_STACK;
    tracer_note(
        probe_tracer(),
        &(struct note_request){NOTE_SIGNAL, number, .strings = {overflows ? STACK_OVERFLOW : ""}},
        site);
    die_of(number);
  }
}

static int install(__typeof__(sigaction) *set, int number, const struct sigaction *action,
                   struct sigaction *old) {
  struct sigaction before = programs_actions[number];
  struct sigaction ours;
  bool is_default = action && action->sa_handler == SIG_DFL;
  bool is_handler = action && action->sa_handler != SIG_IGN && action->sa_sigaction != on_signal;
  /* A child of vfork has its own actions, and its parent's memory. */
  if ((is_default || (is_handler && is_crash_signal(number))) && tracer_is_own(probe_tracer())) {
    programs_actions[number] = ours = *action;
    ours.sa_flags |= SA_SIGINFO | (is_default ? SA_ONSTACK | SA_RESTART : 0);
    ours.sa_sigaction = on_signal;
    action = &ours;
  }
  int result = set(number, action, old);
  if (result == 0 && old && old->sa_sigaction == on_signal)
    *old = before;
  return result;
}

void watch_signals(bool crashes_too) {
  watches_crashes = crashes_too;
  watches_requests = has_checker();
  /* To see an overflow of the main thread's stack. */
  void *stack = map_private(HANDLER_STACK_SIZE);
  if (stack)
    SYSTEM(sigaltstack, (&(stack_t){.ss_sp = stack, .ss_size = HANDLER_STACK_SIZE}));
  struct sigaction action;
  for (int number = 1; number < NSIG; number++)
    if (is_watched(number) && __sigaction(number, NULL, &action) == 0)
      install(__sigaction, number, &action, NULL);
}

INTERPOSED int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  return is_watched(number) ? install(hidden()->sigaction, number, action, old)
                            : hidden()->sigaction(number, action, old);
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
  struct sigaction old;
  return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

INTERPOSED sighandler_t signal(int number, sighandler_t handler) {
  return is_watched(number) ? set_handler(number, handler, SA_RESTART)
                            : hidden()->signal(number, handler);
}

/* What `signal` is under -std=c11. */
INTERPOSED sighandler_t __sysv_signal(int number, sighandler_t handler) {
  return is_watched(number) ? set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER))
                            : hidden()->__sysv_signal(number, handler);
}
