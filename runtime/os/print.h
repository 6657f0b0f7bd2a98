/* Output to the program's own FILE, for the API's print calls. Write to it
   without the runtime's lock, since stdio takes locks of its own. */
#ifndef INSTR_OS_PRINT_H
#define INSTR_OS_PRINT_H

#include "shared/base/arena.h"
#include "shared/base/sink.h"

#include <stdio.h>

struct printer {
  struct sink sink;
  struct arena scratch; /* freed on closing */
  int saved_errno;
  char buffer[1024];
};

struct sink *printer_open(struct printer *printer, FILE *file);
void printer_close(struct printer *printer);

#endif
