// A cache knows an object by the preprocessor's output, by the files that its line
// markers name, or by the dependency file. So with -E the output starts like this:
//
//     # 0 "main.c"
//     # 1 "instr.conf"
//     # 1 "<instr 5830418437217390862>"
//
// The number covers the plugin, its arguments, the config files and the source's place.
#include "dependencies.h"

#include "names.h"
#include "shared.h"

#include "cpplib.h"

#include <dlfcn.h>

// Only the C and C++ compilers have these. Elsewhere they are null.
extern cpp_reader *parse_in __attribute__((weak));
extern char flag_no_line_commands __attribute__((weak));
// GCC does not install this one's header.
void deps_add_dep(mkdeps *, const char *);

static std::vector<std::string> config_files;
static uint64_t config_digest;

static uint64_t add_plugin_file(uint64_t digest) {
  Dl_info plugin;
  dladdr(&config_digest, &plugin);
  FILE *file = fopen(plugin.dli_fname, "rb");
  if (!file)
    fatal_error(UNKNOWN_LOCATION, "instr: cannot read %qs: %m", plugin.dli_fname);
  char block[1 << 16];
  for (size_t size; (size = fread(block, 1, sizeof block, file));)
    digest = hash_bytes(digest, block, size);
  fclose(file);
  return digest;
}

static uint64_t whole_digest() {
  uint64_t digest = add_plugin_file(config_digest);
  for (unsigned i = 0; i < save_decoded_options_count; i++)
    if (save_decoded_options[i].opt_index == OPT_fplugin_arg_)
      digest = hash_string(digest, save_decoded_options[i].arg);
  location_t start = linemap_line_start(line_table, 1, 0);
  return hash_string(digest, place_of(start).file->path.c_str());
}

// GCC gives the source its name back when it has read the command line's macros.
static void write_marker(const std::string &name) {
  cpp_change_file(parse_in, LC_RENAME, xstrdup(name.c_str()));
}

// A pipe or a device may say something else next time. ccache then has to run the preprocessor,
// which it does if a marker names a missing file or a dependency is a device.
static const char *listed_name(const std::string &path, const char *otherwise) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) ? path.c_str() : otherwise;
}

// With or without -E, this event comes once the source is open and before it is read.
static void announce(void *, void *) {
  if (cpp_get_options(parse_in)->preprocessed)
    return;
  if (mkdeps *dependencies = cpp_get_deps(parse_in))
    for (const std::string &path : config_files)
      deps_add_dep(dependencies, listed_name(path, "/dev/null"));
  if (!flag_preprocess_only || flag_no_line_commands)
    return;
  std::string digest = "<instr " + std::to_string(whole_digest()) + ">";
  for (const std::string &path : config_files)
    write_marker(listed_name(path, "/dev/null/instr"));
  write_marker(digest);
}

void depend_on_config_file(const std::string &path, const std::string &text) {
  if (config_files.empty() && &parse_in)
    register_callback("instr", PLUGIN_PRAGMAS, announce, nullptr);
  config_files.push_back(path);
  config_digest = hash_string(config_digest, text.c_str());
}
