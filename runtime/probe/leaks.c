/* The sanitizers: which of them a process has, and LeakSanitizer for one that has none. */
#include "probe/probe.h"

#include "os/environment.h"
#include "os/system.h"
#include "shared/base/sink.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define FROM_SANITIZER __attribute__((weak, visibility("default")))
FROM_SANITIZER void __lsan_init(void);
FROM_SANITIZER void __lsan_do_leak_check(void);
FROM_SANITIZER void __asan_init(void);
FROM_SANITIZER void __tsan_init(void);
FROM_SANITIZER void __ubsan_get_current_report_data(const char **kind, const char **message,
                                                    const char **file, unsigned *line,
                                                    unsigned *column, char **address);

static const char preload[] = "LD_PRELOAD=";
static bool checker_was_added;

bool has_leak_checker(void) { return __lsan_do_leak_check; }

bool has_sanitizer(void) {
  return !checker_was_added &&
         (__asan_init || __tsan_init || __ubsan_get_current_report_data || __lsan_do_leak_check);
}

/* By the name that it was started under, unless that was a script's. */
static void run_again(char **arguments, char **environment) {
  const char *name = (const char *)getauxval(AT_EXECFN);
  struct stat named = {0};
  struct stat running = {0};
  SYSTEM(newfstatat, AT_FDCWD, name, &named);
  SYSTEM(newfstatat, AT_FDCWD, "/proc/self/exe", &running);
  char path[4096] = "";
  SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
  bool same = named.st_dev == running.st_dev && named.st_ino == running.st_ino;
  SYSTEM(execve, same ? name : path, arguments, environment);
}

/* The checker goes right after this library, ahead of any other allocator. */
void start_leak_checker(bool wanted, char **arguments, char **environment) {
  const char *checker = setting("INSTR_LEAKS");
  char **variable = environment;
  while (*variable && strncmp(*variable, preload, strlen(preload)) != 0)
    variable++;
  if (!checker || !*variable)
    return;
  char *original = *variable;
  char *rest = strchr(original, ':') ? strchr(original, ':') : original + strlen(original);
  checker_was_added = *rest && strncmp(rest + 1, checker, strlen(checker)) == 0;
  if (checker_was_added) {
    for (const char *after = rest + 1 + strlen(checker); (*rest++ = *after++);)
      continue;
    if (__lsan_init)
      __lsan_init();
  } else if (wanted && !has_leak_checker() && !__tsan_init) {
    char longer[strlen(original) + strlen(checker) + 3];
    struct sink sink = sink_into(longer, sizeof longer);
    sink_bytes(&sink, original, (size_t)(rest - original));
    sink_text(&sink, ":");
    sink_text(&sink, checker);
    sink_text(&sink, rest);
    *variable = (char *)sink_string(&sink);
    run_again(arguments, environment);
    *variable = original;
  }
}

static __attribute__((noinline)) void wipe(void) {
  volatile uint64_t words[1024];
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    words[i] = 0;
}

void wipe_dead_frames(void) {
  if (has_leak_checker())
    wipe();
}

/* For a script that replaces ASAN_OPTIONS. */
INTERPOSED const char *__asan_default_options(void) {
  return "verify_asan_link_order=0:abort_on_error=1";
}

/* A crash must stay the signal that it is without --leaks. */
INTERPOSED const char *__lsan_default_options(void) {
  return checker_was_added ? "handle_segv=0:handle_sigbus=0:handle_sigfpe=0" : "";
}

/* Beside AddressSanitizer, this one does not write to its log file. */
INTERPOSED void __ubsan_on_report(void) {
  const char *kind;
  const char *unused_text;
  unsigned unused_number;
  if (!__ubsan_get_current_report_data)
    return;
  __ubsan_get_current_report_data(&kind, &unused_text, &unused_text, &unused_number, &unused_number,
                                  &(char *){0});
  tracer_note(&tracer, NOTE_REPORT, 0, kind, (struct first_frame){__builtin_return_address(0), 0});
}
