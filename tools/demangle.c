#include "demangle.h"

#include <stdlib.h>
#include <string.h>

/* libstdc++'s demangler, whose header is for C++ only. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

const char *signature_of(const char *symbol, struct arena *arena) {
  int status;
  char *demangled = strncmp(symbol, "_Z", 2) ? NULL : __cxa_demangle(symbol, NULL, NULL, &status);
  const char *signature = demangled ? arena_string(arena, demangled) : NULL;
  free(demangled);
  return signature;
}
