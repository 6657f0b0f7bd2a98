/* instr blame: its options, and the order of its steps. */
#include "finding.h"

#include "base/cli.h"

static enum status run(int argc, char **argv) {
  static const struct option options[] = {{"build", required_argument, NULL, 'b'},
                                          {"good", required_argument, NULL, 'g'},
                                          {"all", no_argument, NULL, 'a'},
                                          {"format", required_argument, NULL, 'f'},
                                          {"timeout", required_argument, NULL, 't'},
                                          {"ir", no_argument, NULL, 'i'},
                                          FAILURE_OPTIONS,
                                          HELP_OPTION,
                                          {0}};
  static struct project project;
  static struct finding finding = {
      .project = &project, .shared = "", .output = "", .confidence = 1};
  bool as_json = false;
  bool with_ir = false;
  for (int option; (option = next_option(argc, argv, "+:h", options, &blame_subcommand)) != -1;) {
    if (option == 'b')
      project.build = optarg;
    else if (option == 'g')
      finding.good_build = optarg;
    else if (option == 'a')
      finding.wants_all = true;
    else if (option == 'f')
      as_json = is_json_format(optarg);
    else if (option == 't')
      project.timeout = positive_real("--timeout", optarg, "s");
    else if (option == 'i')
      with_ir = true;
    else
      failure_option(&project.failure, option, argv);
  }
  if (!project.build || !*project.build)
    die("blame needs --build=COMMAND, such as --build='make -B'; see 'instr blame --help'");
  if (finding.good_build && is_blank_text(finding.good_build))
    die("--good needs a shell command that builds the same tree, such as 'make -B CC=gcc-11'");
  if (optind == argc)
    die("blame needs a test after --, or 'true' if the build itself fails");
  project.test = argv + optind;

  project_open(&project);
  check_ends(&finding);
  find_causes(&finding);
  find_cures(&finding);
  find_signs(&finding);
  if (!points_to_program(&finding))
    find_cure_against_pass(&finding);
  check_steadiness(&finding);
  /* The answer reads the workspace, and must not come before the tree is put back. */
  struct text report;
  struct output output;
  struct sink *sink = output_to_stream(&output, text_open(&report), "memory");
  (as_json ? write_finding_as_json : write_finding_as_text)(sink, &finding, with_ir);
  sink_flush(sink);
  project_restore();
  sink_text(output_open(&output, NULL), text_close(&report));
  output_close(&output);
  return STATUS_DONE;
}

const struct subcommand blame_subcommand = {
    "blame", "find the file, flag, function and pass that make a test fail",
    "usage: instr blame --build=COMMAND [--good=COMMAND] [OPTION...] -- TEST...\n"
    "\n"
    "For a test that passes with one build and fails with another. Builds mixtures of\n"
    "the two, and names the files, the flags, the function, the pass and the lines\n"
    "that it changed, with workarounds that it has tried. It does the same for a\n"
    "crash of GCC. Both builds use plain GCC, and the bad one is left as it was.\n"
    "\n"
    "  --build=COMMAND    the bad build: a shell command that compiles everything,\n"
    "                     such as 'make -B'\n"
    "  --good=COMMAND     a build of the same tree with which the test passes\n"
    "                     (the bad build, with nothing optimised)\n"
    "  --all              go on after the first cause, until the test passes\n"
    "  --ir               also show the function's IR before and after the pass\n"
    "  --format=text|json  how to write the answer\n"
    "  --timeout=SECONDS  a test fails after this long (5, plus 10 times its time\n"
    "                     with the good build)\n" FAILURE_HELP "\n"
    "The status is 0 for a confirmed cause, 1 if both builds agree or runs disagree,\n"
    "and 2 if the builds cannot be searched.\n"
    "\n"
    "example: instr blame --build='make -B -j8' -- ./run-tests\n",
    run};
