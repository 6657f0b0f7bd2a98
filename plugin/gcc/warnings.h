// Keeps instrumenting from adding a warning to a build.
#ifndef INSTR_PLUGIN_GCC_WARNINGS_H
#define INSTR_PLUGIN_GCC_WARNINGS_H

#include "gcc/gcc.h"

// Notes that something was added to the current function.
void mark_as_instrumented(bool only_counted);
// Whether the current function has a measure, or a gate around one of its calls.
bool is_function_changed();

// Call this once every function has been instrumented.
void stop_analyzer_if_misled();

// Passes around the warnings that come before inlining.
void before_early_warnings();
void after_early_warnings();

// For lto1 too.
void follow_late_warnings(const char *plugin_name);

#endif
