/* Which programs and libraries the test runs. */
#include "project.h"

#include "base/cli.h"

#include <stdlib.h>
#include <string.h>

static void add_file(struct tested_code *code, const char *folder, const char *name) {
  const char *path = name[0] == '/' ? name : format_text("%s/%s", folder, name);
  path = or_else(realpath(path, NULL), path);
  if (!words_have(code->files, path) && !is_system_file(path) &&
      !has_prefix(basename(path), "libinstr-probe") &&
      !has_prefix(or_else(read_file_start(path, strlen("#!")).begin, ""), "#!"))
    words_add(&code->files, path);
}

/* glibc's loader logs each library that it starts, in a file for each process. */
static void add_libraries(struct tested_code *code, const struct traced_process *process,
                          const char *log) {
  static const char heading[] = "calling init: ";
  const char *text = read_file(format_text("%s.%d", log, process->pid)).begin;
  for (const char *at = text; at && (at = strstr(at, heading));) {
    at += strlen(heading);
    if (*at != '\n')
      add_file(code, folder_of(process), format_text("%.*s", (int)strcspn(at, "\n"), at));
  }
  free((char *)text);
}

struct tested_code project_trace_test(struct project *project) {
  const char *log = workspace_path("cache", format_text("loaded-%d", project->tests++));
  struct words command = {0};
  words_add_all(&command, WORDS("env", "LD_DEBUG=files", format_text("LD_DEBUG_OUTPUT=%s", log),
                                "sh", "-c", "exec \"$@\"", "sh"));
  words_add_all(&command, words_until_null(project->test));
  trial_run(&project->trial, &(struct trial_settings){command, .library = PROBE_LIBRARY,
                                                      .timeout = project->timeout});
  struct tested_code code = {0};
  const struct trace *trace = &project->trial.trace;
  for (size_t i = 0; i < trace->count; i++) {
    add_file(&code, folder_of(trace->processes[i]), trace->processes[i]->program);
    add_libraries(&code, trace->processes[i], log);
  }
  for (size_t i = 0; i < trace->unseen_count; i++) {
    add_file(&code, ".", trace->unseen[i].path);
    if (!trace->unseen[i].keeps_variables)
      words_add_once(&code.blind_spots, format_text("%s", trace->unseen[i].path));
  }
  return code;
}
