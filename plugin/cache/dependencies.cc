// A cache knows an object by the preprocessor's output, by the files that its line
// markers name, or by the dependency file. So with -E the output starts like this:
//
//     # 0 "main.c"
//     # 1 "instr.conf"
//     # 1 "/usr/lib/instr/instr.so"
//     # 1 "<instr 5830418437217390862>"
//
// The number covers the plugin, its arguments, the config files and the source's place.
// Without ccache, the output and the dependencies change only if there is a config file.
#include "cache/dependencies.h"

#include "shared/base/ccache.h"
#include "gcc/names.h"
#include "options.h"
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

static const char *plugin_file() {
  Dl_info plugin;
  dladdr(&config_digest, &plugin);
  return plugin.dli_fname;
}

static uint64_t add_plugin_file(uint64_t digest) {
  FILE *file = fopen(plugin_file(), "rb");
  if (!file)
    fatal_error(UNKNOWN_LOCATION, "instr: cannot read %qs: %m", plugin_file());
  char block[1 << 16];
  for (size_t size; (size = fread(block, 1, sizeof block, file));)
    digest = hash_bytes(digest, block, size);
  fclose(file);
  return digest;
}

template <class Test> static bool any_option(const std::set<size_t> &kinds, Test test) {
  return std::any_of(save_decoded_options, save_decoded_options + save_decoded_options_count,
                     [&](const cl_decoded_option &option) {
                       return kinds.count(option.opt_index) && test(option.arg);
                     });
}

static bool is_relative(const char *path) { return !IS_ABSOLUTE_PATH(path); }

static bool has_file_patterns() {
  return !options.include_file.empty() || !options.exclude_file.empty();
}

static bool has_relative_paths() {
  return is_relative(main_input_filename) ||
         any_option({OPT_I, OPT_iquote, OPT_isystem, OPT_idirafter, OPT_include}, is_relative);
}

// An object holds absolute paths. ccache looks at the current folder and the prefix maps only
// under -g, and then not at the folder's real name, by which file patterns go.
static bool ccache_misses_a_path() {
  bool mapped = any_option({OPT_ffile_prefix_map_, OPT_fdebug_prefix_map_},
                           [](const char *) { return true; });
  if (debug_info_level > DINFO_LEVEL_NONE)
    return mapped && has_file_patterns();
  return mapped || has_relative_paths() || has_file_patterns();
}

static uint64_t whole_digest() {
  uint64_t digest = add_plugin_file(config_digest);
  for (unsigned i = 0; i < save_decoded_options_count; i++) {
    const cl_decoded_option &option = save_decoded_options[i];
    bool is_map =
        option.opt_index == OPT_ffile_prefix_map_ || option.opt_index == OPT_fdebug_prefix_map_;
    if (option.opt_index == OPT_fplugin_arg_)
      digest = hash_string(digest, option.arg);
    else if (const char *new_prefix = is_map ? strrchr(option.arg, '=') : nullptr)
      digest = hash_string(digest, new_prefix);
  }
  if (has_file_patterns())
    digest = hash_string(digest, getpwd());
  else if (has_relative_paths())
    digest = hash_string(digest, remap_debug_filename(getpwd()));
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

static std::vector<std::string> input_files() {
  std::vector<std::string> files = config_files;
  if (!is_behind_ccache())
    return files;
  // ccache finds a plugin only by its path, and knows it only by its size and date.
  files.emplace_back(plugin_file());
  if (ccache_misses_a_path())
    files.emplace_back("/dev/null");
  return files;
}

// With or without -E, this event comes once the source is open and before it is read.
static void announce(void *, void *) {
  mkdeps *dependencies = cpp_get_deps(parse_in);
  bool writes_markers = flag_preprocess_only && !flag_no_line_commands;
  if (cpp_get_options(parse_in)->preprocessed || (!dependencies && !writes_markers))
    return;
  std::vector<std::string> files = input_files();
  if (dependencies)
    for (const std::string &path : files)
      deps_add_dep(dependencies, listed_name(path, "/dev/null"));
  if (!writes_markers || files.empty())
    return;
  std::string digest = "<instr " + std::to_string(whole_digest()) + ">";
  for (const std::string &path : files)
    write_marker(listed_name(path, "/dev/null/instr"));
  write_marker(digest);
}

void register_dependencies(const char *plugin_name) {
  if (&parse_in)
    register_callback(plugin_name, PLUGIN_PRAGMAS, announce, nullptr);
}

void depend_on_config_file(const std::string &path, const std::string &text) {
  config_files.push_back(path);
  config_digest = hash_string(config_digest, text.c_str());
}
