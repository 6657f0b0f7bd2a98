/* The start and the end of libinstr-heap.so. */
#include "heap/preloaded.h"

#include "io/io.h"
#include "os/environment.h"
#include "os/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/single_threaded.h>

/* The status that LeakSanitizer gives, so that a replay ends alike with either checker. */
enum { LEAK_STATUS = 23 };

static struct {
  bool checks_leaks;
  bool leaks_keep_status;
} settings;

static const char *first_thread;
static bool has_lost_threads; /* in a fork, and with them what they alone pointed to */
static int (*hidden_getattr)(pthread_t, pthread_attr_t *);

const char *first_thread_pointer(void) { return first_thread; }

bool allocation_fails(const char *function, const void *caller) {
  return fails_allocations() &&
         hit_fails(function, JOB_ALLOCATE, (struct call_site){.address = caller});
}

static void at_failure(void) {
  if (blocks_allow_leak_check())
    remember_stack();
}

/* A sanitizer calls this for each new thread, and cannot go on if it fails. */
INTERPOSED int pthread_getattr_np(pthread_t which, pthread_attr_t *attributes) {
  if (!has_sanitizer())
    return hidden_getattr(which, attributes);
  ENTER_ALLOCATOR();
  return hidden_getattr(which, attributes);
}

/* The command can name the frames, and this library cannot. */
void show_notes(void) {
  const struct tracer *tracer = probe_tracer();
  long file = tracer->is_replay && tracer->journal ? SYSTEM(memfd_create, "journal") : -1;
  if (file < 0)
    return;
  char path[PATH_MAX];
  const char *arguments[] = {path_beside_library(path, sizeof path, "instr"), "sweep",
                             SHOW_JOURNAL_OPTION, NULL};
  uint64_t signals = signals_block();
  write_all(file, tracer->journal, tracer->journal->used, 0);
  /* It is a child of which the program gets no signal and no status. */
  long child = SYSTEM(clone, 0);
  if (child == 0) {
    SYSTEM(dup3, file, STDIN_FILENO);
    SYSTEM(execve, path, arguments, &(char *){NULL});
    SYSTEM(exit_group, 1);
  }
  if (child > 0)
    SYSTEM(wait4, child, NULL, __WALL);
  signals_restore(signals);
  SYSTEM(close, file);
}

static void before_main(void) {
  struct tracer *tracer = probe_tracer();
  if (tracer->journal && tracer->journal->survey.tries_allocators)
    tracer_set_flags(tracer, try_own_allocators());
}

static void start_child(void) {
  has_lost_threads |= !__libc_single_threaded;
  block_checks_start_child();
  mappings_start_child();
}

/* A child that only runs another program, or leaves at once, has no need to keep its parent's
   pointers, and the compiler knows that. */
static long check_own_blocks(const struct ending *ending) {
  return blocks_allow_leak_check()
             ? check_for_leaks(ending, ending->is_by_exit && !has_lost_threads)
             : -1;
}

static void at_end(const struct ending *ending) {
  if (!settings.checks_leaks)
    return;
  ENTER_ALLOCATOR();
  if (ending->is_final)
    record_open_descriptors();
  struct tracer *tracer = probe_tracer();
  long leaks = !has_leak_sanitizer() ? check_own_blocks(ending) : run_leak_sanitizer() ? 0 : -1;
  tracer_set_flags(tracer, leaks < 0 ? PROCESS_LEAK_CHECK_FAILED : PROCESS_LEAKS_CHECKED);
  if (leaks <= 0 || !tracer->is_replay)
    return;
  if (ending->is_by_exit)
    fflush(NULL);
  show_notes();
  if (!settings.leaks_keep_status)
    SYSTEM(exit_group, LEAK_STATUS);
}

/* A sanitizer has its own checks, and allocates without calling malloc. So does a program that
   calls jemalloc's mallocx. With any allocator but libc's, a pointer that we have not seen proves
   nothing. */
static unsigned choose_checks(void) {
  const void *allocator = loaded_file_of(next_allocator()->malloc);
  bool is_libcs = allocator == loaded_file_of(gnu_get_libc_version());
  bool is_sanitizers = has_sanitizer() && !is_libcs;
  if (!is_libcs && !is_sanitizers && is_named_by_others("allocx", allocator)) {
    tracer_set_flags(probe_tracer(), PROCESS_BYPASSES_MALLOC);
    return 0;
  }
  return (is_sanitizers ? 0 : CHECKS_BAD_FREES) |
         (is_libcs && is_first_allocator() ? CHECKS_UNKNOWN_POINTERS : 0) |
         (settings.checks_leaks && !has_leak_sanitizer() ? CHECKS_LEAKS : 0);
}

__attribute__((constructor)) static void start(int count, char **arguments, char **environment) {
  (void)count;
  static struct checker checker = {
      0, before_main, start_child, at_end, flush_streams, record_results, pipe_opened};
  checker.flags =
      trial_setting(VARIABLE_HEAP) || trial_setting(VARIABLE_IO) ? PROCESS_NUMBERS_HITS : 0;
  first_thread = thread_pointer();
  next_allocator();
  find_operators();
  find_first_allocators();
  find_mapping_functions();
  measure_static_tls();
  hidden_getattr = dlsym(RTLD_NEXT, "pthread_getattr_np");
  probe_start(arguments, environment, &checker);
  watch_files();
  record_origin();
  settings.checks_leaks = trial_setting(VARIABLE_LEAKS);
  settings.leaks_keep_status = find_text(setting(sanitizer_variable(LSAN)), LEAKS_KEEP_STATUS);
  if (is_under_test())
    start_unwinder();
  block_checks_start(is_under_test() ? choose_checks() : 0, loaded_file_of((void *)_r_debug.r_brk));
  if (is_under_test())
    start_hits(at_failure);
  start_io();
}
