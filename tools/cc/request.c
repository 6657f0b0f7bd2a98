#include "request.h"

#include "cli.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

static const char options_with_value[] =
    "-o -x -l -D -U -I -L -A -B -F -J -T -e -u -z -MF -MT -MQ -Tbss -Tdata -Ttext "
    "-include -imacros -isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore "
    "-isysroot -imultilib -imultiarch -Xlinker -Xassembler -Xpreprocessor -aux-info -dumpbase "
    "-dumpbase-ext -dumpdir -specs -wrapper --param --specs --sysroot --output --language "
    "--include --imacros --include-directory --include-directory-after --include-prefix "
    "--include-with-prefix --library-directory --define-macro --undefine-macro --assert --entry "
    "--force-link --for-linker --for-assembler --prefix --dumpbase --dumpdir --std ";
static const char options_that_stop_early[] =
    "-c -S -E -M -MM -r -fsyntax-only --compile --assemble --preprocess --dependencies "
    "--user-dependencies ";
static const char header_suffixes[] = ".h .hh .H .hp .hxx .hpp .HPP .h++ .tcc ";

/* How the build systems name their test programs. */
static const char *const check_files[] = {"*/conftest.*",
                                          "*/conftest[0-9].*",
                                          "*/conftest_[a-z0-9].*",
                                          "*/meson-private/*",
                                          "*/CMakeFiles/*/CompilerIdC*/*",
                                          "*/CMakeFiles/CMakeScratch/*",
                                          "*/CMakeFiles/CMakeTmp/*"};

struct reader {
  struct request request;
  const char *language; /* from -x */
  char *folder;
  bool stops_early;
  bool has_linker_input;
  bool omits_start_files;
  bool names_start_file;
};

/* CMake runs a check in a folder of its own, wherever the source is. */
static bool is_check_file(const struct reader *reader, const char *file) {
  const char *path = format_text("%s/%s", reader->folder ? reader->folder : "", file);
  for (size_t i = 0; i < sizeof check_files / sizeof *check_files; i++)
    if (fnmatch(check_files[i], path, 0) == 0)
      return !strstr(path, "/conftest.") || has_prefix(basename(path), "conftest");
  return false;
}

static bool is_header(const struct reader *reader, const char *file) {
  if (strcmp(reader->language, "none") != 0)
    return strstr(reader->language, "-header");
  const char *suffix = strrchr(file, '.');
  return suffix && is_among(suffix, header_suffixes);
}

static void read_file_name(struct reader *reader, const char *file) {
  struct request *request = &reader->request;
  request->first_file = request->first_file ? request->first_file : file;
  request->is_feature_check |= is_check_file(reader, file);
  request->names_libc |= is_among(basename(file), "libc.a libc.so ");
  reader->names_start_file |= has_prefix(basename(file), "crtbegin");
  reader->has_linker_input |= !is_header(reader, file);
}

static void read_option(struct reader *reader, const char *option, const char *value) {
  struct request *request = &reader->request;
  if (has_prefix(option, "-x") || has_prefix(option, "--language"))
    reader->language = value ? value : option + (option[1] == 'x' ? 2 : strcspn(option, "=") + 1);
  if (has_prefix(option, "-l") || has_prefix(option, "-Wl,") ||
      is_among(option, "-Xlinker --for-linker "))
    reader->has_linker_input = true;
  if (has_prefix(option, "-l"))
    request->names_libc |= strcmp(value ? value : option + 2, "c") == 0;
  if (has_prefix(option, "-Wl,"))
    request->names_libc |= strstr(format_text("%s,", option), ",-lc,") != NULL;
  if (has_prefix(option, "-fplugin="))
    request->loads_plugin |= is_among(basename(strchr(option, '=') + 1), "instr instr.so ");
  if (is_among(option, "-ffreestanding -fno-hosted -fhosted -fno-freestanding "))
    request->is_freestanding = is_among(option, "-ffreestanding -fno-hosted ");
  if (is_among(option, "-nostdlib --no-standard-libraries -nodefaultlibs -nolibc "))
    request->has_default_libraries = false;
  reader->omits_start_files |= is_among(option, "-nostdlib --no-standard-libraries -nostartfiles ");
  reader->stops_early |= is_among(option, options_that_stop_early);
  request->is_shared |= is_among(option, "-shared --shared ");
  request->is_static |= is_among(option, "-static --static -static-pie --static-pie ");
}

struct request read_request(struct words arguments) {
  arguments = words_with_response_files(arguments);
  struct reader reader = {.request = {.arguments = arguments, .has_default_libraries = true},
                          .language = "none",
                          .folder = getcwd(NULL, 0)};
  struct request *request = &reader.request;
  bool is_partial_link = false;
  for (size_t i = 0; i < arguments.count; i++) {
    const char *word = arguments.items[i];
    is_partial_link |= strcmp(word, "-r") == 0;
    if (word[0] != '-' || !word[1])
      read_file_name(&reader, word);
    else if (!is_among(word, options_with_value))
      read_option(&reader, word, NULL);
    else if (++i < arguments.count)
      read_option(&reader, word, arguments.items[i]);
    else
      return *request; /* or what is added would become the missing value */
  }
  request->has_work = request->first_file || reader.has_linker_input;
  request->links = reader.has_linker_input && !reader.stops_early;
  request->has_start_files = !reader.omits_start_files || reader.names_start_file;
  request->is_freestanding |=
      !request->has_default_libraries && !request->names_libc && !is_partial_link;
  return *request;
}
