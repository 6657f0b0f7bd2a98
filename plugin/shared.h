// The C code that the plugin shares with the runtime. Include it after gcc.h.
#ifndef INSTR_PLUGIN_SHARED_H
#define INSTR_PLUGIN_SHARED_H

extern "C" {
#include "abi/abi.h"
#include "abi/record.h"
#include "shared/spec/counter_spec.h"
#include "shared/spec/file_pattern.h"
#include "shared/base/file_names.h"
#include "shared/base/hash.h"
#include "shared/base/record.h"
#include "shared/spec/near_names.h"
#include "shared/spec/return_spec.h"
#include "shared/spec/source_names.h"
#include "shared/base/sink.h"
}

inline span span_of_string(const std::string &text) {
  return {text.data(), text.data() + text.size()};
}

inline bool starts_with(const std::string &text, const std::string &prefix) {
  return text.compare(0, prefix.size(), prefix) == 0;
}

#endif
