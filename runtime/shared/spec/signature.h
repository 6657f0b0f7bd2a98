/* Reads the parameters in a gate's signature (abi/abi.h). */
#ifndef INSTR_SPEC_SIGNATURE_H
#define INSTR_SPEC_SIGNATURE_H

#include "abi/abi.h"
#include "shared/base/span.h"

struct parameter {
  enum abi_value_kind kind;
  bool fits;
  struct span name;
};

/* `*rest` starts after the signature's first character. Returns false at the end. */
static inline bool signature_next(const char **rest, struct parameter *parameter) {
  const char *text = *rest;
  if (!*text)
    return false;
  const char *end = text + 2;
  while (*end != ',')
    end++;
  *parameter =
      (struct parameter){(enum abi_value_kind)text[0], text[1] == ABI_FITS, {text + 2, end}};
  *rest = end + 1;
  return true;
}

#endif
