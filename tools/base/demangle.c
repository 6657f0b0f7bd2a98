#include "demangle.h"

#include <stdlib.h>
#include <string.h>

/* libstdc++'s demangler, whose header is for C++ only. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

const char *signature_of(const char *symbol, struct arena *arena) {
  if (strncmp(symbol, "_Z", 2) != 0)
    return NULL;
  const char *others = strchr(symbol, '+');
  int status;
  char *demangled = __cxa_demangle(
      others ? arena_copy(arena, symbol, (size_t)(others - symbol)) : symbol, NULL, NULL, &status);
  const char *signature = !demangled ? NULL
                          : others   ? ARENA_JOIN(arena, demangled, " and ", others + 1, " more")
                                     : arena_string(arena, demangled);
  free(demangled);
  return signature;
}
