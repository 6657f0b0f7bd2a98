// Where the plugin's work sits among GCC's.
#ifndef INSTR_PLUGIN_PASSES_H
#define INSTR_PLUGIN_PASSES_H

// For a compiler that reads source.
void register_source_passes(const char *plugin_name);
// For that, and for lto1 too.
void register_late_passes(const char *plugin_name);

#endif
