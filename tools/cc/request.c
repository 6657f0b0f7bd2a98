#include "request.h"

#include "base/cli.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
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

/* GCC takes any start of these that is no other option's. */
static const char *const long_options[] = {"--shared",
                                           "--static",
                                           "--static-pie",
                                           "--compile",
                                           "--assemble",
                                           "--preprocess",
                                           "--dependencies",
                                           "--user-dependencies",
                                           "--save-temps",
                                           "--no-standard-libraries",
                                           NULL};

/* Autoconf's names for its test programs, and Meson's and CMake's folders for theirs. */
static const char *const check_names[] = {"conftest.*", "conftest[0-9].*", "conftest_?.*", NULL};
static const char *const check_folders[] = {"*/meson-private/*", "*/CMakeFiles/*/CompilerIdC*/*",
                                            "*/CMakeFiles/CMakeScratch/*",
                                            "*/CMakeFiles/CMakeTmp/*", NULL};

/* With these, a link may make something else than an executable, or leave its objects for later.
   The linker takes any start of an option's name. */
static const char *const doubtful_options[] = {
    "-save-temps*", "--save-temps*", "-specs*", "--specs*", "-wrapper", "--for-linker=*", NULL};
static const char *const doubtful_linker_words[] = {"-sh*",   "--sh*",   "-Bsh*", "--Bsh*", "-G",
                                                    "-relo*", "--relo*", "@*",    NULL};

/* The heap library calls these, and must not reach a test's stand-ins. */
static const char *const wrapped_lookups[] = {"*dlsym", "*dlvsym", "*dladdr", NULL};

struct reader {
  struct request request;
  const char *language; /* from -x */
  char *folder;
  bool stops_early;
  bool is_partial_link;
  bool has_linker_input;
  bool output_is_in_doubt;
  bool prefers_archives;
  bool omits_start_files;
  bool names_start_file;
};

static bool matches_any(const char *text, const char *const *globs) {
  while (*globs && fnmatch(*globs, text, 0) != 0)
    globs++;
  return *globs;
}

static const char *spelled_out(const char *option) {
  for (const char *const *whole = long_options; *whole; whole++)
    if (has_prefix(*whole, option))
      return *whole;
  return option;
}

static bool starts_as_confdefs(const char *path) {
  static const char heading[] = "/* confdefs.h";
  char start[sizeof heading] = "";
  struct stat status;
  FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
  if (!file)
    return false;
  size_t size = fread(start, 1, strlen(heading), file);
  fclose(file);
  return strcmp(start, heading) == 0 || (!size && strcmp(basename(path), "confdefs.h") == 0);
}

/* A project may have a conftest.c of its own. configure starts most of its tests with a copy of
   confdefs.h, and keeps that file while it runs. Automake and libtool test in a folder below it. */
static bool is_from_configure(const char *file) {
  return matches_any(basename(file), check_names) &&
         (starts_as_confdefs(file) || starts_as_confdefs("confdefs.h") ||
          starts_as_confdefs("../confdefs.h"));
}

/* CMake runs a check in a folder of its own, wherever the source is. */
static bool is_check_file(const struct reader *reader, const char *file) {
  const char *path = format_text("%s/%s", reader->folder ? reader->folder : "", file);
  return is_from_configure(file) || matches_any(path, check_folders);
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
  words_add(&request->inputs, file);
  request->takes_static_libc |= strcmp(basename(file), "libc.a") == 0;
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
    reader->output_is_in_doubt |= matches_any(word, doubtful_linker_words);
    reader->request.tells_linker_shared |= is_among(word, "-shared --shared -Bshareable ");
    reader->request.wraps_dlsym |= matches_any(word, wrapped_lookups);
    if (is_among(word, "-static --static -Bstatic -dn -non_shared "))
      reader->prefers_archives = true;
    if (is_among(word, "-Bdynamic -dy -call_shared --pop-state "))
      reader->prefers_archives = false;
    reader->request.takes_static_libc |=
        strcmp(word, "-l:libc.a") == 0 || (reader->prefers_archives && strcmp(word, "-lc") == 0);
    if (has_prefix(word, "-L"))
      words_add(&reader->request.library_folders, word + strlen("-L"));
    else if (word[0] != '-' || has_prefix(word, "-l"))
      words_add(&reader->request.inputs, word);
  }
}

static void read_option(struct reader *reader, const char *option, const char *value) {
  struct request *request = &reader->request;
  if (has_prefix(option, "-x") || has_prefix(option, "--language=") ||
      strcmp(option, "--language") == 0)
    reader->language = value ? value : option + strlen(option[1] == 'x' ? "-x" : "--language=");
  if (has_prefix(option, "-l"))
    read_linker_words(reader, format_text("%s%s", option, value ? value : ""));
  if (has_prefix(option, "-L"))
    words_add(&request->library_folders, value ? value : option + strlen("-L"));
  if (has_prefix(option, "-fsanitize="))
    request->sanitizes_heap |=
        strstr(option, "address") || strstr(option, "thread") || strstr(option, "leak");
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
  reader->output_is_in_doubt |= matches_any(option, doubtful_options);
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
      read_option(&reader, spelled_out(word), NULL);
    else if (++i < arguments.count)
      read_option(&reader, word, arguments.items[i]);
    else
      return *request; /* or what is added would become the missing value */
  }
  request->has_work = request->first_file || reader.has_linker_input;
  request->links = reader.has_linker_input && !reader.stops_early && !reader.is_partial_link;
  request->makes_executable = request->links && !request->is_shared && !reader.output_is_in_doubt;
  request->takes_static_libc |= reader.prefers_archives && request->has_default_libraries;
  request->has_start_files = !reader.omits_start_files || reader.names_start_file;
  request->is_freestanding |=
      !request->has_default_libraries && !request->names_libc && !reader.is_partial_link;
  return *request;
}
