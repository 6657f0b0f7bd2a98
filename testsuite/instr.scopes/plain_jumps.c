// Stands for an interpreter that was not compiled with the plugin.
#include <setjmp.h>

static jmp_buf landing;

void plain_protect(void (*function)(void)) {
  if (!setjmp(landing))
    function();
}

void plain_raise(void) { longjmp(landing, 1); }
