// The plugin's entry point.
#include "blame/decisions.h"
#include "cache/dependencies.h"
#include "options.h"
#include "passes.h"
#include "profile/profile.h"

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int plugin_is_GPL_compatible;

static std::string target_of(const plugin_gcc_version &version) {
  const char *option = strstr(version.configuration_arguments, "--target=");
  if (!option)
    return "this machine";
  option += strlen("--target=");
  return {option, strcspn(option, " ")};
}

static bool differs(const char *what, const std::string &built_for, const std::string &running) {
  if (built_for != running)
    fprintf(stderr, "instr: this plugin was built for GCC %s %s, but this GCC's %s is %s\n", what,
            built_for.c_str(), what, running.c_str());
  return built_for != running;
}

// GCC's own check compares the whole configure line, which some installers
// rewrite. This calls nothing of GCC's, since that may not be what we expect.
static bool suits(const plugin_gcc_version &running, const char *plugin_path) {
  int differences = differs("version", gcc_version.basever, running.basever);
  differences += differs("date", gcc_version.datestamp, running.datestamp);
  differences += differs("target", target_of(gcc_version), target_of(running));
  if (differences)
    fprintf(stderr,
            "instr: rebuild %s for this compiler: install its plugin headers "
            "(Debian: gcc-%ld-plugin-dev), then run 'make GCC=COMPILER' in instr's source\n",
            plugin_path, strtol(running.basever, nullptr, 10));
  return !differences;
}

EXPORTED int plugin_init(plugin_name_args *plugin, plugin_gcc_version *running) {
  if (!suits(*running, plugin->full_name))
    return 1;
  static plugin_info about = {INSTR_VERSION,
                              "Trip counts and debug counters; see -fplugin-arg-instr-help"};
  register_callback(plugin->base_name, PLUGIN_INFO, nullptr, &about);
  if (!is_lto_link()) {
    read_options(plugin->base_name);
    if (!options.plan.empty())
      follow_plan(plugin->base_name, options.plan);
    if (options.passes)
      measure_passes(plugin->base_name);
    // Those two are about the code that GCC makes by itself.
    if (options.passes || !options.plan.empty())
      return 0;
    register_dependencies(plugin->base_name);
    register_source_passes(plugin->base_name);
  } else {
    // These are the only arguments that matter to an LTO link.
    for (int i = 0; i < plugin->argc; i++) {
      const plugin_argument &argument = plugin->argv[i];
      options.executable |= strcmp(argument.key, "executable") == 0;
      if (strcmp(argument.key, "plan") == 0 && argument.value) {
        follow_plan(plugin->base_name, argument.value);
        return 0;
      }
    }
  }
  register_late_passes(plugin->base_name);
  return 0;
}
