#include "os/print.h"

#include "shared/base/stream.h"

#include <errno.h>

struct sink *printer_open(struct printer *printer, FILE *file) {
  printer->scratch = (struct arena){0};
  printer->saved_errno = errno;
  printer->sink = (struct sink){.buffer = printer->buffer,
                                .capacity = sizeof printer->buffer,
                                .drain = drain_to_stream,
                                .target = file};
  return &printer->sink;
}

void printer_close(struct printer *printer) {
  sink_flush(&printer->sink);
  arena_free(&printer->scratch);
  errno = printer->saved_errno;
}
