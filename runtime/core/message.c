#include "core/message.h"

#include "core/system.h"

#include <string.h>
#include <unistd.h>

enum { EXIT_BAD_SETTING = 2 };

struct message {
  long file;
  uint64_t signals;
  struct sink sink;
  char buffer[512];
};

static struct sink *message_begin(struct message *message, const char *const *parts) {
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

static _Noreturn void stop(void) {
  for (;;)
    SYSTEM(exit_group, EXIT_BAD_SETTING);
}

void refuse_setting(const char *variable, const char *value, const struct parse_error *error,
                    const char *form) {
  struct message message;
  struct sink *sink =
      message_begin(&message, (const char *const[]){"bad ", variable, ": ", error->message, NULL});
  sink_caret(sink, span_of(value), error->at);
  sink_text(sink, "  write ");
  sink_text(sink, form);
  sink_text(sink, "\n");
  sink_flush(sink);
  stop();
}

void *required(void *memory) {
  if (!memory) {
    WARN("out of memory");
    stop();
  }
  return memory;
}
