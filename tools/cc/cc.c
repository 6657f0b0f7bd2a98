/* instr cc, instr c++ */
#include "cc.h"
#include "base/cli.h"

#include <string.h>

/* Any other command line is the compiler's, even one that holds --help. */
static enum status run(int argc, char **argv) {
  bool is_c = strcmp(argv[0], cc_subcommand.name) == 0;
  if (argc != 2 || (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0))
    compile_with_instr(is_c ? DRIVER_C : DRIVER_CXX, argv + 1);
  fputs(is_c ? cc_subcommand.help : cxx_subcommand.help, stdout);
  return STATUS_DONE;
}

#define HELP(name, compiler, variable, source)                                                     \
  "usage: instr " name " ARGUMENT...\n"                                                            \
  "\n"                                                                                             \
  "Runs the " compiler " that the plugin was built for, and adds the plugin, the headers\n"        \
  "and, when it links, the runtime. instr-" compiler " is the same in one word, for a\n"           \
  "build's " variable " variable.\n"                                                               \
  "\n"                                                                                             \
  "Variables:\n"                                                                                   \
  "  INSTR_FLAGS     the plugin's arguments, as KEY=VALUE words\n"                                 \
  "  INSTR_RUNTIME   static (the default) or shared\n"                                             \
  "  INSTR_GCC       the C compiler to run instead\n"                                              \
  "  INSTR_GXX       the C++ compiler to run instead\n"                                            \
  "\n"                                                                                             \
  "example: instr " name " -O2 " source " -o prog\n"

const struct subcommand cc_subcommand = {"cc", "compile and link C with the plugin and the runtime",
                                         HELP("cc", "gcc", "CC", "prog.c"), run};
const struct subcommand cxx_subcommand = {"c++",
                                          "compile and link C++ with the plugin and the runtime",
                                          HELP("c++", "g++", "CXX", "prog.cc"), run};
