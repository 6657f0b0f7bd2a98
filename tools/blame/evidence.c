/* "No optimisation is to blame" needs evidence that all the code under test was built unoptimised.
   So the build runs once more, and each stand-in notes the bytes of what it makes from unoptimised
   code alone. Each object of a link, and each program and library of the test, must be among those
   or belong to the system. */
#include "finding.h"

#include "base/cli.h"
#include "stand_in/stand_in.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void judge_link_inputs(struct words *unseen) {
  struct words inputs = read_words(workspace_path(".", "unseen"));
  for (const char **input = inputs.items; input + 1 < inputs.items + inputs.count; input += 2) {
    const char *path = input[0];
    const char *source = strcmp(input[1], "<stdin>") == 0 ? "a source on stdin" : input[1];
    /* The driver has deleted an object that it made for one command, and its name says nothing. */
    bool is_gone = !has_suffix(path, ")") && !*stamp_of(path);
    words_add_once(unseen, !*source  ? short_path(path)
                           : is_gone ? source
                                     : format_text("%s, made from %s", short_path(path), source));
  }
}

struct words find_unseen_code(struct project *project, bool *has_run_own_code) {
  complain("checking that all the code under test is built at -O0");
  mkdir(workspace_path(".", "seen"), 0700);
  project->is_thorough = true;
  if (!project_build(project)) {
    trial_show_output(&project->trial);
    die("the build fails at -O0 when all its files are made again");
  }
  struct words unseen = {0};
  judge_link_inputs(&unseen);
  struct tested_code code = project_trace_test(project);
  *has_run_own_code = false;
  for (size_t i = 0; i < code.files.count; i++) {
    struct span bytes = read_file(code.files.items[i]);
    if (bytes.begin && was_seen(hash_of_bytes(bytes)))
      *has_run_own_code = true;
    else
      words_add_once(&unseen,
                     format_text("%s, which the test runs", short_path(code.files.items[i])));
    free((char *)bytes.begin);
  }
  for (size_t i = 0; i < code.blind_spots.count; i++)
    words_add_once(&unseen,
                   format_text("whatever %s runs or loads, since the test clears its environment",
                               short_path(code.blind_spots.items[i])));
  remove_tree(workspace_path(".", "seen"));
  return unseen;
}
