/* The hooks behind key=. They are given pointers that the program may never follow itself. */
#include "events/events.h"
#include "os/system.h"

#include <instr/statev.h>
#include <string.h>

EXPORTED uint64_t ABI_KEYS_WANTED(void) { return stat_ev_enabled; }

/* Asks the kernel once for each page. */
static bool can_read_on(const char *start, size_t done) {
  return (done && (uintptr_t)(start + done) % SMALLEST_PAGE) || is_readable(start + done);
}

EXPORTED uint64_t ABI_KEY_READ(uint64_t address, uint64_t offset, uint64_t size) {
  const char *bytes = (const char *)(address + offset / 8);
  unsigned __int128 bits = 0;
  for (size_t i = 0; 8 * i < offset % 8 + size; i++) {
    if (!can_read_on(bytes, i))
      return ABI_NO_ADDRESS;
    bits |= (unsigned __int128)(unsigned char)bytes[i] << 8 * i;
  }
  return (uint64_t)(bits >> offset % 8) & UINT64_MAX >> (64 - size);
}

static uint64_t enter_text(const char *key, const char *text, size_t most) {
  size_t length = 0;
  while (length < most && can_read_on(text, length) && text[length])
    length++;
  if (most && !length && !is_readable(text))
    return enter_context(key, "null");
  char small[256];
  struct arena scratch = {0};
  char *copy = length < sizeof small ? small : arena_allocate(&scratch, length + 1);
  if (!copy)
    return 0;
  memcpy(copy, text, length);
  copy[length] = '\0';
  uint64_t serial = enter_context(key, copy);
  arena_free(&scratch);
  return serial;
}

EXPORTED uint64_t ABI_KEY_ENTER(const char *key, uint64_t kind, uint64_t bits, uint64_t size) {
  if (!stat_ev_enabled)
    return 0;
  if (kind == ABI_VALUE_STRING)
    return enter_text(key, (const char *)bits, size);
  char digits[sizeof "-18446744073709551615"];
  struct sink sink = sink_into(digits, sizeof digits);
  if (kind == ABI_VALUE_SIGNED)
    sink_signed(&sink, (int64_t)bits);
  else
    sink_unsigned(&sink, bits);
  return enter_context(key, sink_string(&sink));
}
