/* The compiler is known by its path, not looked up, since `gcc` on the PATH may be another
   version or this very program. */
#include "compiler.h"

#include "ccache.h"
#include "base/cli.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Has a character for each wrapper that the command has passed through. */
#define DEPTH_VARIABLE "INSTR_WRAPPED"

static const struct {
  const char *path; /* as the build found it */
  const char *file; /* what that was a link to */
  const char *variable;
} compilers[] = {[DRIVER_C] = {GCC_PATH, GCC_FILE, "INSTR_GCC"},
                 [DRIVER_CXX] = {GXX_PATH, GXX_FILE, "INSTR_GXX"}};

static size_t depth(void) {
  const char *marks = getenv(DEPTH_VARIABLE);
  return marks ? strlen(marks) : 0;
}

bool is_called_by_wrapper(void) { return depth() > 0; }

/* A system's link to its default compiler may since have moved on. */
static const char *built_for(enum driver driver) {
  const char *file = realpath(compilers[driver].path, NULL);
  bool has_moved = !file || strcmp(file, compilers[driver].file) != 0;
  return has_moved && access(compilers[driver].file, X_OK) == 0 ? compilers[driver].file
                                                                : compilers[driver].path;
}

struct words compiler_command(enum driver driver) {
  const char *variable = compilers[driver].variable;
  const char *chosen = is_called_by_wrapper() ? NULL : getenv(variable);
  struct words command = {0};
  if (chosen && strchr(chosen, '/') && access(chosen, X_OK) == 0)
    words_add(&command, chosen);
  else
    command = words_of_setting(variable, chosen);
  if (command.count)
    return command;
  const char *ccache = ccache_posing_as(basename(compilers[driver].path));
  ccache = ccache ? ccache : ccache_posing_as(driver == DRIVER_C ? "gcc" : "g++");
  if (ccache && !is_called_by_wrapper())
    words_add(&command, ccache);
  words_add(&command, built_for(driver));
  return command;
}

char *ask_compiler(enum driver driver, struct words arguments) {
  struct words command = {0};
  words_add_all(&command, WORDS("env", "LC_ALL=C", DEPTH_VARIABLE "=+"));
  words_add_all(&command, compiler_command(driver));
  words_add_all(&command, arguments);
  struct pex_obj *child = pex_init(PEX_USE_PIPES, "instr", NULL);
  int error;
  bool started =
      !pex_run(child, PEX_SEARCH, "env", (char **)command.items, NULL, "/dev/null", &error);
  FILE *output = started ? pex_read_output(child, false) : NULL;
  char *answer = NULL;
  if (!output || getdelim(&answer, &(size_t){0}, '\0', output) < 0)
    answer = format_text("%s", "");
  pex_free(child);
  return answer;
}

void run_compiler(enum driver driver, struct words arguments) {
  enum { DEEPEST = 8 }; /* a link with -flto calls the compiler again */
  struct words command = compiler_command(driver);
  if (depth() >= DEEPEST)
    die("%s leads back to this program; build instr with 'make GCC=COMPILER'", command.items[0]);
  setenv(DEPTH_VARIABLE, format_text("%.*s", (int)depth() + 1, "++++++++"), true);
  words_add_all(&command, arguments);
  execvp(command.items[0], (char **)command.items);
  die("cannot run %s: %s; %s chooses the compiler", command.items[0], strerror(errno),
      compilers[driver].variable);
}
