#include "core/message.h"

#include "core/system.h"

#include <string.h>
#include <unistd.h>

struct sink *message_begin(struct message *message, const char *const *parts) {
  message->file = STDERR_FILENO;
  message->signals = signals_block();
  message->sink = (struct sink){.buffer = message->buffer,
                                .capacity = sizeof message->buffer,
                                .drain = drain_to_file,
                                .target = &message->file};
  sink_text(&message->sink, "instr: ");
  for (; *parts; parts++)
    sink_printable(&message->sink, *parts);
  sink_text(&message->sink, "\n");
  return &message->sink;
}

void warn(const char *const *parts) {
  struct message message;
  sink_flush(message_begin(&message, parts));
  signals_restore(message.signals);
}

const char *error_text(int error_number) {
  const char *text = strerrordesc_np(error_number);
  return text ? text : "unknown error";
}

_Noreturn void stop_program(void) {
  for (;;)
    SYSTEM(exit_group, 2);
}

void *required(void *memory) {
  if (!memory) {
    WARN("out of memory");
    stop_program();
  }
  return memory;
}
