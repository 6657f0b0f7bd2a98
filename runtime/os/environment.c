#include "os/environment.h"

#include "shared/base/span.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

extern void *__libc_stack_end;

static const char *last_part(const char *path) {
  for (const char *slash; path && (slash = strchr(path, '/'));)
    path = slash + 1;
  return path && *path ? path : "program";
}

/* argv is not yet known to libc in a .preinit_array function. */
const char *program_name(void) { return last_part((const char *)getauxval(AT_EXECFN)); }

const char *interpreter_name(void) {
  const long *start_of_stack = __libc_stack_end;
  return last_part(*program_invocation_name ? program_invocation_name
                                            : (const char *)start_of_stack[1]);
}

char **environment_entries(void) {
  /* A .preinit_array function runs before libc has set `environ`. The kernel's
     copy follows argc, argv and a null. */
  long *start_of_stack = __libc_stack_end;
  return environ ? environ : (char **)(start_of_stack + start_of_stack[0] + 2);
}

const char *value_of_entry(const char *entry, const char *variable) {
  size_t length = strlen(variable);
  return strncmp(entry, variable, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

const char *setting(const char *variable) {
  /* A set-uid program must not be steered by its caller. */
  if (getauxval(AT_SECURE))
    return NULL;
  const char *value = NULL;
  for (char **entry = environment_entries(); *entry && !value; entry++)
    value = **entry == *variable ? value_of_entry(*entry, variable) : NULL;
  return is_blank_text(value) ? NULL : value;
}
