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

struct evidence {
  struct words unseen;
  struct words judged;
  bool has_run_own_code;
};

static void add_unseen(struct evidence *evidence, const char *text) {
  if (!words_have(evidence->unseen, text))
    words_add(&evidence->unseen, text);
}

static void judge_link_inputs(struct evidence *evidence) {
  struct words inputs = read_words(workspace_path(".", "unseen"));
  for (const char **input = inputs.items; input + 1 < inputs.items + inputs.count; input += 2) {
    const char *path = input[0];
    const char *source = strcmp(input[1], "<stdin>") == 0 ? "a source on stdin" : input[1];
    /* The driver has deleted an object that it made for one command, and its name says nothing. */
    bool is_gone = !has_suffix(path, ")") && !*stamp_of(path);
    add_unseen(evidence, !*source  ? short_path(path)
                         : is_gone ? source
                                   : format_text("%s, made from %s", short_path(path), source));
  }
}

static void judge_file(struct evidence *evidence, const char *folder, const char *name) {
  const char *path = name[0] == '/' ? name : format_text("%s/%s", folder, name);
  path = or_else(realpath(path, NULL), path);
  if (words_have(evidence->judged, path) || is_system_file(path) ||
      has_prefix(basename(path), "libinstr-probe"))
    return;
  words_add(&evidence->judged, path);
  struct span bytes = read_file(path);
  if (bytes.begin && was_seen(bytes))
    evidence->has_run_own_code = true;
  else if (!bytes.begin || !has_prefix(bytes.begin, "#!"))
    add_unseen(evidence, format_text("%s, which the test runs", short_path(path)));
  free((char *)bytes.begin);
}

/* glibc's loader logs each library that it starts, in a file for each process. */
static void judge_libraries(struct evidence *evidence, const struct traced_process *process,
                            const char *log) {
  static const char heading[] = "calling init: ";
  const char *text = read_file(format_text("%s.%d", log, process->pid)).begin;
  for (const char *at = text; at && (at = strstr(at, heading));) {
    at += strlen(heading);
    if (*at != '\n')
      judge_file(evidence, folder_of(process), format_text("%.*s", (int)strcspn(at, "\n"), at));
  }
}

static void judge_test(struct evidence *evidence, struct project *project) {
  const char *log = workspace_path("seen", "loaded");
  struct words command = {0};
  words_add_all(&command, WORDS("env", "LD_DEBUG=files", format_text("LD_DEBUG_OUTPUT=%s", log),
                                "sh", "-c", "exec \"$@\"", "sh"));
  words_add_all(&command, words_until_null(project->test));
  trial_run(&project->trial, &(struct trial_settings){command, .library = PROBE_LIBRARY,
                                                      .timeout = project->timeout});
  project->tests++;
  const struct trace *trace = &project->trial.trace;
  for (size_t i = 0; i < trace->count; i++) {
    judge_file(evidence, folder_of(trace->processes[i]), trace->processes[i]->program);
    judge_libraries(evidence, trace->processes[i], log);
  }
  for (const struct unseen_launch *launch = trace->unseen;
       launch < trace->unseen + trace->unseen_count; launch++) {
    judge_file(evidence, ".", launch->path);
    if (!launch->keeps_variables)
      add_unseen(evidence, format_text("whatever %s runs or loads, since the test clears its "
                                       "environment",
                                       short_path(launch->path)));
  }
}

struct words find_unseen_code(struct project *project) {
  struct evidence evidence = {0};
  complain("checking that all the code under test is built at -O0");
  mkdir(workspace_path(".", "seen"), 0700);
  project->is_thorough = true;
  if (!project_build(project)) {
    trial_show_output(&project->trial);
    die("the build fails at -O0 when all its files are made again");
  }
  judge_link_inputs(&evidence);
  judge_test(&evidence, project);
  remove_tree(workspace_path(".", "seen"));
  if (!evidence.has_run_own_code && !evidence.unseen.count)
    add_unseen(&evidence, "what the test runs, since none of that was linked by this build");
  return evidence.unseen;
}
