// The key `passes`: measures GCC's own work on this file.
#ifndef INSTR_PLUGIN_PROFILE_PROFILE_H
#define INSTR_PLUGIN_PROFILE_PROFILE_H

void measure_passes(const char *plugin_name);

#endif
