// Tells make and compiler caches what an object depends on besides its source.
#ifndef INSTR_PLUGIN_CACHE_DEPENDENCIES_H
#define INSTR_PLUGIN_CACHE_DEPENDENCIES_H

#include "gcc/gcc.h"

// Call these from plugin_init, the second for each file that is read.
void register_dependencies(const char *plugin_name);
void depend_on_config_file(const std::string &path, const std::string &text);

#endif
