// Tells make and compiler caches that an object depends on the config files.
#ifndef INSTR_PLUGIN_DEPENDENCIES_H
#define INSTR_PLUGIN_DEPENDENCIES_H

#include "gcc.h"

// Call this from plugin_init, for each file that is read.
void depend_on_config_file(const std::string &path, const std::string &text);

#endif
