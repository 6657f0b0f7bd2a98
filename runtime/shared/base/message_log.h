/* The lines that a process could not print, kept in its live data file. */
#ifndef INSTR_BASE_MESSAGE_LOG_H
#define INSTR_BASE_MESSAGE_LOG_H

#include <stdatomic.h>
#include <stdint.h>

struct message_log {
  _Atomic uint64_t used; /* may pass the end, once the text is full */
  char text[1024];       /* padded with zeros */
};

#endif
