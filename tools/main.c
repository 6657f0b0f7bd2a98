/* The instr command. */
#include "base/cli.h"

#include <string.h>

static const struct subcommand *const subcommands[] = {&run_subcommand,
                                                       &report_subcommand,
                                                       &diff_subcommand,
                                                       &merge_subcommand,
                                                       &top_subcommand,
                                                       &suggest_subcommand,
                                                       &events_subcommand,
                                                       &bisect_subcommand,
                                                       &sweep_subcommand,
                                                       &blame_subcommand,
                                                       &cc_subcommand,
                                                       &cxx_subcommand,
                                                       NULL};

static void print_usage(FILE *file) {
  fputs("usage: instr COMMAND [ARGUMENT...]\n\n", file);
  for (size_t i = 0; subcommands[i]; i++)
    fprintf(file, "  %-8s %s\n", subcommands[i]->name, subcommands[i]->summary);
  fputs("\n'instr COMMAND --help' has the options and an example.\n", file);
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_usage(stderr);
    return STATUS_TROUBLE;
  }
  bool help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
  if (help && argc == 2) {
    print_usage(stdout);
    return STATUS_DONE;
  }
  if (strcmp(argv[1], "--version") == 0) {
    puts("instr " INSTR_VERSION);
    return STATUS_DONE;
  }
  const char *name = argv[help ? 2 : 1];
  for (size_t i = 0; subcommands[i]; i++) {
    if (strcmp(name, subcommands[i]->name) != 0)
      continue;
    if (!help)
      return (int)subcommands[i]->run(argc - 1, argv + 1);
    fputs(subcommands[i]->help, stdout);
    return STATUS_DONE;
  }
  die("unknown command '%s'; see 'instr --help'", name);
}
