/* The sanitizers that a program was built with. */
#include "probe/probe.h"

#define FROM_SANITIZER __attribute__((weak, visibility("default")))
FROM_SANITIZER int __lsan_do_recoverable_leak_check(void);
FROM_SANITIZER void __asan_init(void);
FROM_SANITIZER void __tsan_init(void);
FROM_SANITIZER void __sanitizer_set_report_path(const char *path);
FROM_SANITIZER void __ubsan_get_current_report_data(const char **kind, const char **message,
                                                    const char **file, unsigned *line,
                                                    unsigned *column, char **address);

/* A program may define these, and the sanitizers define some for a program that does not. */
FROM_SANITIZER int __lsan_is_turned_off(void);
FROM_SANITIZER const char *__asan_default_options(void), *__asan_default_suppressions(void),
    *__lsan_default_options(void), *__lsan_default_suppressions(void),
    *__tsan_default_options(void), *__tsan_default_suppressions(void),
    *__ubsan_default_options(void);

bool has_leak_sanitizer(void) { return __lsan_do_recoverable_leak_check; }

bool has_sanitizer(void) {
  return __asan_init || __tsan_init || __ubsan_get_current_report_data || has_leak_sanitizer();
}

bool may_have_suppressions(void) {
  const void *hooks[] = {__asan_default_options, __asan_default_suppressions,
                         __lsan_default_options, __lsan_default_suppressions,
                         __tsan_default_options, __tsan_default_suppressions,
                         __ubsan_default_options};
  for (size_t i = 0; i < sizeof hooks / sizeof *hooks; i++)
    if (hooks[i] && loaded_file_of(hooks[i]) != loaded_file_of(__sanitizer_set_report_path) &&
        loaded_file_of(hooks[i]) != loaded_file_of(__ubsan_get_current_report_data))
      return true;
  return false;
}

/* Its own check at exit does not run if the program has asked for one before. */
bool run_leak_sanitizer(void) {
  if (__lsan_do_recoverable_leak_check())
    tracer_set_flags(probe_tracer(), PROCESS_SANITIZER_SAW_LEAKS);
  return !__lsan_is_turned_off || !__lsan_is_turned_off();
}

static __attribute__((noinline)) void wipe(void) {
  volatile uint64_t words[1024];
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    words[i] = 0;
}

void wipe_dead_frames(void) {
  if (has_leak_sanitizer())
    wipe();
}

/* Beside AddressSanitizer, UndefinedBehaviorSanitizer does not write to its log file. */
INTERPOSED void __ubsan_on_report(void) {
  const char *kind;
  const char *unused_text;
  unsigned unused_number;
  if (!__ubsan_get_current_report_data)
    return;
  __ubsan_get_current_report_data(&kind, &unused_text, &unused_text, &unused_number, &unused_number,
                                  &(char *){0});
  tracer_note(probe_tracer(), &(struct note_request){NOTE_REPORT, .strings = {kind}},
              (struct call_site){.address = __builtin_return_address(0)});
}
