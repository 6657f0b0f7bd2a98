#include "os/message.h"

#include "os/state.h"
#include "os/system.h"

#include <string.h>
#include <unistd.h>

static int drain_to_log(void *unused, const char *bytes, size_t size) {
  (void)unused;
  struct message_log *log = os->log;
  uint64_t start = log ? atomic_fetch_add(&log->used, size) : UINT32_MAX;
  for (size_t i = 0; i < size && start + i < sizeof log->text - 1; i++)
    log->text[start + i] = bytes[i];
  return 0;
}

struct sink *message_begin(struct message *message, const char *const *parts) {
  message->file = STDERR_FILENO;
  message->signals = signals_block();
  message->sink = (struct sink){.buffer = message->buffer,
                                .capacity = sizeof message->buffer,
                                .drain = stderr_is_safe() ? drain_to_file : drain_to_log,
                                .target = &message->file};
  sink_text(&message->sink, "instr: ");
  for (; *parts; parts++)
    sink_printable(&message->sink, *parts);
  sink_text(&message->sink, "\n");
  return &message->sink;
}

void note_in_report(const char *text) {
  char buffer[256];
  struct sink line = {.buffer = buffer, .capacity = sizeof buffer, .drain = drain_to_log};
  sink_text(&line, "instr: ");
  sink_text(&line, text);
  sink_text(&line, "\n");
  sink_flush(&line);
}

void warn(const char *const *parts) {
  struct message message;
  sink_flush(message_begin(&message, parts));
  signals_restore(message.signals);
}

void warn_of_loss(const char *const *parts) {
  struct message message;
  struct sink *sink = message_begin(&message, parts);
  if (sink->drain != drain_to_log)
    drain_to_log(NULL, sink->buffer, sink->used);
  sink_flush(sink);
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
    stderr_insist();
    WARN("out of memory");
    stop_program();
  }
  return memory;
}
