// Stands for a bug in GCC: it crashes in `combine` on the function `fragile`.
#include "gcc-plugin.h"

#include "tree.h"
#include "tree-pass.h"

int plugin_is_GPL_compatible;

static void on_pass(void *pass, void *) {
  if (strcmp(static_cast<opt_pass *>(pass)->name, "combine") == 0 &&
      id_equal(DECL_NAME(current_function_decl), "fragile"))
    raise(SIGSEGV);
}

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *) {
  register_callback(plugin->base_name, PLUGIN_PASS_EXECUTION, on_pass, nullptr);
  return 0;
}
