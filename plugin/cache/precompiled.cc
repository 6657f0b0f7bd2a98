// The plugin acts while a header is parsed: __has_attribute knows ours, loops get marks, and
// gated functions stop being built in. A precompiled header keeps that, so it suits only a
// file for which the same would be done. For any other, GCC reads the header itself.
#include "transforms.h"

#include "measures/gate.h"
#include "shared.h"

// GCC's own data starts with -fpic's level, so without the plugin it refuses this.
#define STAMP_START "instr "

static decltype(targetm.get_pch_validity) describe_options;
static decltype(targetm.pch_valid_p) why_options_differ;

static std::string stamp() {
  std::string changes = INSTR_VERSION;
  for (const measure *each : all_measures())
    changes += each->acts_while_parsing() ? each->with : "";
  for (int code = BUILT_IN_NONE + 1; code < END_BUILTINS; code++) {
    tree function = builtin_decl_explicit(built_in_function(code));
    const char *name = function ? name_of(function) : "";
    if (starts_with(name, "__builtin_") && may_gate_calls_to(name + strlen("__builtin_")))
      changes += name;
  }
  return STAMP_START + std::to_string(hash_string(0, changes.c_str())) + "\n";
}

static void *describe_with_stamp(size_t *size) {
  void *own = describe_options(size);
  std::string data = stamp().append(static_cast<char *>(own), *size);
  free(own);
  *size = data.size();
  return xmemdup(data.data(), *size, *size);
}

static const char *why_header_is_unfit(const void *description, size_t size) {
  std::string data(static_cast<const char *>(description), size);
  std::string found = starts_with(data, STAMP_START) ? data.substr(0, data.find('\n') + 1) : "";
  if (found != stamp())
    return found.empty() ? "created without instr"
                         : "created and used with different loops= or gates of instr";
  return why_options_differ(data.data() + found.size(), size - found.size());
}

void check_precompiled_headers() {
  describe_options = targetm.get_pch_validity;
  why_options_differ = targetm.pch_valid_p;
  targetm.get_pch_validity = describe_with_stamp;
  targetm.pch_valid_p = why_header_is_unfit;
}
