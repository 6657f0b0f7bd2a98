/* Decides what to add to the compiler's command line. */
#include "cc.h"

#include "ccache.h"
#include "base/cli.h"
#include "base/files.h"
#include "compiler.h"
#include "flags.h"
#include "heap.h"
#include "request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool uses_shared_runtime(const struct request *request) {
  struct words setting = words_of_setting("INSTR_RUNTIME", getenv("INSTR_RUNTIME"));
  bool chosen = setting.count && choose("INSTR_RUNTIME", setting.items[0], "static, shared");
  /* The static one needs libc and the start files. */
  bool has_libc = request->has_default_libraries || request->names_libc;
  return !request->is_static && (chosen || !request->has_start_files || !has_libc);
}

/* These are options, not file names, so that -x does not apply to them. */
static struct words runtime_options(const struct request *request) {
  struct words options = {0};
  if (!request->has_default_libraries && !request->names_libc && !request->is_shared)
    return options;
  words_add(&options, "-Wl,--push-state,--no-whole-archive,--as-needed");
  if (uses_shared_runtime(request)) {
    const char *folder = real_folder_of(own_file("libinstr.so"));
    words_add_all(&options, WORDS("-Wl,-Bdynamic", "-Xlinker", own_file("libinstr.so"), "-Xlinker",
                                  format_text("-rpath=%s", folder)));
  } else {
    /* A library exports what it did before. */
    words_add(&options, "-Wl,--exclude-libs=libinstr.a");
    words_add_all(&options, WORDS("-Xlinker", own_file("libinstr.a")));
    if (!request->has_default_libraries)
      words_add(&options, "-lc");
  }
  words_add(&options, "-Wl,--pop-state");
  return options;
}

/* libtool ends a C++ library's link with libc and the end files, which must stay last. */
static size_t place_of_runtime(const struct request *request, struct words arguments) {
  size_t place = arguments.count;
  for (size_t i = 0; i < arguments.count && !request->has_default_libraries; i++)
    if (has_prefix(basename(arguments.items[i]), "crtend"))
      place = i;
  return place;
}

static struct words without_plugin_arguments(struct words given) {
  struct words all = words_with_response_files(given);
  struct words rest = {0};
  for (size_t i = 0; i < all.count; i++)
    if (!has_prefix(all.items[i], PLUGIN_ARGUMENT))
      words_add(&rest, all.items[i]);
  return rest.count == all.count ? given : rest;
}

static void explain_if_asked(const struct request *request) {
  struct words asked = words_of_setting("INSTR_FLAGS", getenv("INSTR_FLAGS"));
  words_add_all(&asked, request->arguments);
  bool wants_reasons = false;
  for (size_t i = 0; i < asked.count; i++)
    wants_reasons |= is_among(asked.items[i], "explain " PLUGIN_ARGUMENT "explain ");
  if (wants_reasons && request->first_file)
    complain("%s is not instrumented: it is not built for a program with libc",
             request->first_file);
}

/* A feature check is left as it is, so that it has the same answer and leaves no run folder. */
static struct words with_instr(enum driver driver, const struct request *request,
                               struct words given) {
  bool instruments = !request->is_feature_check && !request->is_freestanding;
  if (request->is_freestanding && !request->is_feature_check)
    explain_if_asked(request);
  struct words flags = instruments ? plugin_flags(request->first_file) : (struct words){0};
  struct words line = {0};
  if (instruments && !request->loads_plugin)
    words_add(&line, format_text("-fplugin=%s", own_file("instr.so")));
  else if (!request->loads_plugin)
    given = without_plugin_arguments(given);

  size_t place = place_of_runtime(request, given);
  words_add_all(&line, (struct words){given.items, place});
  if (instruments && needs_heap_library(driver, request, flags))
    words_add_all(&line, WORDS("-Xlinker", own_file("libinstr-heap.o")));
  if (request->links)
    words_add_all(&line, runtime_options(request));
  words_add_all(&line, (struct words){given.items + place, given.count - place});

  words_add_all(&line, WORDS("-isystem", own_file("runtime/include")));
  words_add_all(&line, flags);
  if (instruments && !request->loads_plugin && request->makes_executable)
    words_add(&line, PLUGIN_ARGUMENT "executable");
  /* A device turns ccache's direct and depend modes off; see plugin/cache/dependencies.cc. */
  if (instruments && is_behind_blind_ccache())
    words_add(&line, PLUGIN_ARGUMENT "config=/dev/null");
  return line;
}

/* INSTR_GCC may end in options, such as -static. Earlier ones may be a launcher's. */
static struct words after_compiler_options(enum driver driver, struct words given) {
  struct words command = compiler_command(driver);
  size_t first = command.count;
  while (first > 1 && command.items[first - 1][0] == '-')
    first--;
  struct words all = {0};
  words_add_all(&all, (struct words){command.items + first, command.count - first});
  words_add_all(&all, given);
  return all;
}

void compile_with_instr(enum driver driver, char **arguments) {
  struct words given = {0};
  while (*arguments)
    words_add(&given, *arguments++);
  if (given.count == 1 && strcmp(given.items[0], IDENTITY_OPTION) == 0) {
    struct words parts = compiler_command(driver);
    words_add(&parts, own_file("instr.so"));
    words_add_all(&parts, plugin_flags(NULL));
    print_identity(parts);
    exit(STATUS_DONE);
  }
  struct request request = read_request(after_compiler_options(driver, given));
  bool as_given = is_called_by_wrapper() || !request.has_work;
  run_compiler(driver, as_given ? given : with_instr(driver, &request, given));
}
