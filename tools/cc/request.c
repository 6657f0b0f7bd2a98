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
    "-c -S -E -M -MM -fsyntax-only --compile --assemble --preprocess --dependencies "
    "--user-dependencies ";
static const char header_suffixes[] = ".h .hh .H .hp .hxx .hpp .HPP .h++ .tcc ";

/* Autoconf's names for its test programs, and Meson's and CMake's folders for theirs. */
static const char *const check_names[] = {"conftest.*", "conftest[0-9].*", "conftest_?.*", NULL};
static const char *const check_folders[] = {"*/meson-private/*", "*/CMakeFiles/*/CompilerIdC*/*",
                                            "*/CMakeFiles/CMakeScratch/*",
                                            "*/CMakeFiles/CMakeTmp/*", NULL};

struct reader {
  struct request request;
  const char *language; /* from -x */
  char *folder;
  bool stops_early;
  bool is_partial_link;
  bool has_linker_input;
  bool omits_start_files;
  bool names_start_file;
};

static bool matches_any(const char *text, const char *const *globs) {
  while (*globs && fnmatch(*globs, text, 0) != 0)
    globs++;
  return *globs;
}

/* CMake runs a check in a folder of its own, wherever the source is. */
static bool is_check_file(const struct reader *reader, const char *file) {
  const char *path = format_text("%s/%s", reader->folder ? reader->folder : "", file);
  return matches_any(basename(file), check_names) || matches_any(path, check_folders);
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

static void read_linker_words(struct reader *reader, const char *list) {
  reader->has_linker_input = true;
  char *rest = format_text("%s", list);
  for (const char *word; (word = strsep(&rest, ","));) {
    reader->request.names_libc |= strcmp(word, "-lc") == 0;
    reader->is_partial_link |= is_among(word, "-r -i -Ur --relocatable ");
  }
}

static void read_option(struct reader *reader, const char *option, const char *value) {
  struct request *request = &reader->request;
  if (has_prefix(option, "-x") || has_prefix(option, "--language=") ||
      strcmp(option, "--language") == 0)
    reader->language = value ? value : option + strlen(option[1] == 'x' ? "-x" : "--language=");
  if (has_prefix(option, "-l"))
    read_linker_words(reader, format_text("%s%s", option, value ? value : ""));
  if (has_prefix(option, "-Wl,"))
    read_linker_words(reader, option);
  if (value && is_among(option, "-Xlinker --for-linker "))
    read_linker_words(reader, value);
  if (has_prefix(option, "-fplugin="))
    request->loads_plugin |= is_among(basename(strchr(option, '=') + 1), "instr instr.so ");
  if (is_among(option, "-ffreestanding -fno-hosted -fhosted -fno-freestanding "))
    request->is_freestanding = is_among(option, "-ffreestanding -fno-hosted ");
  if (is_among(option, "-nostdlib --no-standard-libraries -nodefaultlibs -nolibc "))
    request->has_default_libraries = false;
  reader->omits_start_files |= is_among(option, "-nostdlib --no-standard-libraries -nostartfiles ");
  reader->stops_early |= is_among(option, options_that_stop_early);
  reader->is_partial_link |= strcmp(option, "-r") == 0;
  request->is_shared |= is_among(option, "-shared --shared ");
  request->is_static |= is_among(option, "-static --static -static-pie --static-pie ");
}

struct request read_request(struct words arguments) {
  arguments = words_with_response_files(arguments);
  struct reader reader = {.request = {.arguments = arguments, .has_default_libraries = true},
                          .language = "none",
                          .folder = getcwd(NULL, 0)};
  struct request *request = &reader.request;
  for (size_t i = 0; i < arguments.count; i++) {
    const char *word = arguments.items[i];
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
  request->links = reader.has_linker_input && !reader.stops_early && !reader.is_partial_link;
  request->has_start_files = !reader.omits_start_files || reader.names_start_file;
  request->is_freestanding |=
      !request->has_default_libraries && !request->names_libc && !reader.is_partial_link;
  return *request;
}
