/* The stand-ins for collect2, through which GCC runs the linker, and for lto1, which compiles the
   whole program during a link. */
#include "differences.h"
#include "link_inputs.h"
#include "stand_in.h"

#include "base/cli.h"
#include "cc/request.h"

#include <stdlib.h>
#include <string.h>

static void note_unseen_inputs(const struct command *link) {
  size_t count;
  const struct link_input *inputs = link_inputs(link, &count);
  for (const struct link_input *input = inputs; input < inputs + count; input++)
    for (size_t i = 0; i < input->object_count; i++)
      if (!was_seen(input->objects[i].hash))
        append_words(workspace_path(".", "unseen"),
                     WORDS(input->objects[i].name, input->objects[i].source));
}

static bool steers_lto(void) { return span_length(read_file(workspace_path("plans", "lto"))); }

static const char *real_output(const struct command *link, const char *output) {
  const char *path = command_path(link, output);
  const char *folder = realpath(parent_of(path), NULL);
  return folder ? format_text("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, basename(path))
                : path;
}

int stand_in_for_linker(struct command given) {
  struct words arguments = words_with_response_files(given.arguments);
  const char *output = or_else(value_of(arguments, "-o "), "a.out");
  struct command bad = given;
  bad.arguments = without(arguments, "-o", 1);
  const char *unit = real_output(&bad, output);
  if (has_prefix(basename(unit), "conftest") || read_request(WORDS(output)).is_feature_check)
    become(&given);

  const char *plan_text = plan_for(unit);
  struct plan plan = plan_parse(plan_text);
  struct command link = planned_command(&bad, unit, &plan);
  /* The build's own line may use a response file because it is too long without one. */
  if (words_are_equal(link.arguments, bad.arguments))
    link.arguments = given.arguments;
  else
    words_add_all(&link.arguments, WORDS("-o", output));
  if (steers_lto()) {
    setenv("COMPILER_PATH",
           format_text("%s/bin:%s", workspace, or_else(getenv("COMPILER_PATH"), "")), true);
    link.environment = (struct words){0};
  }
  /* A link has a trial's code if any of its inputs has. */
  if (*plan_text || *stamp_of(workspace_path(".", "tainted")))
    taint(unit, &plan);
  if (gathers_evidence())
    note_unseen_inputs(&bad);

  note_unfinished(unit);
  int status = run_command(&link, NULL, NULL);
  if (status == 0)
    note_finished(unit);
  if (status == 0 && gathers_evidence() && *stamp_of(unit))
    note_as_seen(read_file(unit));
  /* Its inputs may have temporary names, so the driver's options stand for the command. */
  struct words identity = command_of_driver(&bad);
  words_add_all(&identity, WORDS(unit, plan.is_recording ? "good" : "bad"));
  struct step step = {.unit = unit,
                      .command = hash_of_bytes(join_words(identity)),
                      .plan = hash_of_text(plan_text),
                      .result = "",
                      .code = "",
                      .seconds = "0",
                      .ending = status ? ENDED_REFUSED : ENDED_DONE,
                      .output = unit};
  command_save(step.command, &bad);
  step_append(workspace_path(".", "journal"), &step);
  return end_as(status);
}

int stand_in_for_lto(struct command given) {
  struct command command = given;
  command.arguments = (struct words){0};
  if (steers_lto())
    command.arguments = steering_flags(workspace_path("plans", "lto"));
  words_add_all(&command.arguments, given.arguments);
  become(&command);
}
