/* The findings of a sweep as SARIF 2.1.0, which code hosts show beside the source. */
#include "results.h"

#include "base/paths.h"
#include "shared/render/report.h"

#include <ctype.h>
#include <stdlib.h>

#define SCHEMA                                                                                     \
  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

struct writer {
  const struct results *results;
  struct words rules;
  struct arena arena;
};

/* In a message, braces would be a placeholder and brackets a link. */
static void write_message(struct json *parent, const char *key, const char *plain) {
  struct text text;
  FILE *out = text_open(&text);
  for (; *plain; plain++) {
    if (strchr("{}[]\\", *plain))
      fputc(strchr("{}", *plain) ? *plain : '\\', out);
    fputc(*plain, out);
  }
  struct json message = JSON_OBJECT(json_item(parent, key));
  json_text(&message, "text", text_close(&text));
  json_end(&message);
  free(text.string);
}

/* From the top of the project, or NULL for a file outside it. A build that maps its folders gives
   relative paths already. */
static const char *project_path(struct writer *writer, const char *file) {
  const char *project = writer->results->project;
  const char *path = *file ? spell_file(file, project, &writer->arena).paths[ABSOLUTE_PATH] : "";
  return path_below(path, project) == path ? NULL : path_below(path, project);
}

static void write_physical_location(struct json *location, const char *path, int line) {
  struct text uri;
  FILE *out = text_open(&uri);
  for (const unsigned char *at = (const unsigned char *)path; *at; at++)
    fprintf(out, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
  struct json physical = JSON_OBJECT(json_item(location, "physicalLocation"));
  struct json artifact = JSON_OBJECT(json_item(&physical, "artifactLocation"));
  json_text(&artifact, "uri", text_close(&uri));
  json_text(&artifact, "uriBaseId", "%SRCROOT%");
  json_end(&artifact);
  if (line > 0) {
    struct json region = JSON_OBJECT(json_item(&physical, "region"));
    json_whole(&region, "startLine", line);
    json_end(&region);
  }
  json_end(&physical);
  free(uri.string);
}

static void write_location(struct writer *writer, struct sink *sink, const struct frame *frame,
                           const char *message) {
  struct json location = JSON_OBJECT(sink);
  const char *path = project_path(writer, frame->file);
  if (path)
    write_physical_location(&location, path, frame->line);
  struct json list = JSON_LIST(json_item(&location, "logicalLocations"));
  struct json logical = JSON_OBJECT(json_item(&list, NULL));
  json_text(&logical, "fullyQualifiedName", frame->function);
  json_text(&logical, "kind", "function");
  json_end(&logical);
  json_end(&list);
  write_message(&location, "message", message);
  json_end(&location);
}

/* The innermost frame that is in the project, or NULL. */
static const struct frame *frame_in_project(struct writer *writer, struct stack stack) {
  for (size_t i = 0; i < stack.count; i++)
    if (!stack.frames[i].is_system && project_path(writer, stack.frames[i].file))
      return &stack.frames[i];
  return NULL;
}

static void write_locations(struct writer *writer, struct json *result, const struct group *group) {
  const struct example *example = &group->example;
  struct stack failure = has_failure(group, "leak") ? past_allocators(example->failure_stack)
                                                    : own_frames(example->failure_stack);
  const struct frame *call = frame_in_project(writer, past_allocators(example->stack));
  const struct frame *place = frame_in_project(writer, failure);
  place = place ? place : call ? call : failure.count ? failure.frames : NULL;
  struct json list = JSON_LIST(json_item(result, "locations"));
  if (place)
    write_location(writer, json_item(&list, NULL), place, group->failure);
  json_end(&list);
  list = JSON_LIST(json_item(result, "relatedLocations"));
  if (call)
    write_location(writer, json_item(&list, NULL), call, "The call that failed");
  json_end(&list);
}

static void write_stack(struct writer *writer, struct json *list, const char *title,
                        struct stack stack) {
  if (!stack.count)
    return;
  struct json object = JSON_OBJECT(json_item(list, NULL));
  write_message(&object, "message", title);
  struct json frames = JSON_LIST(json_item(&object, "frames"));
  for (size_t i = 0; i < stack.count; i++) {
    struct json frame = JSON_OBJECT(json_item(&frames, NULL));
    write_location(writer, json_item(&frame, "location"), &stack.frames[i],
                   stack.frames[i].function);
    json_end(&frame);
  }
  json_end(&frames);
  json_end(&object);
}

static size_t rule_of(struct writer *writer, const char *failure) {
  for (size_t i = 0; i < writer->rules.count; i++)
    if (strcmp(writer->rules.items[i], failure) == 0)
      return i;
  words_add(&writer->rules, failure);
  return writer->rules.count - 1;
}

/* It names functions alone, since their files may be outside the project. */
static const char *summary_of(struct writer *writer, const struct group *group) {
  const struct example *example = &group->example;
  bool leaks = has_failure(group, "leak");
  struct stack failure =
      leaks ? past_allocators(example->failure_stack) : own_frames(example->failure_stack);
  struct stack call = past_allocators(example->stack);
  return ARENA_JOIN(&writer->arena, leaks ? "A leak" : group->failure,
                    !failure.count ? ""
                    : leaks        ? " of a block from "
                                   : " in ",
                    failure.count ? failure.frames->function : "",
                    call.count ? ", when a call failed in " : "",
                    call.count ? call.frames->function : "", ".");
}

static void write_result(struct writer *writer, struct sink *sink, const struct group *group) {
  const struct example *example = &group->example;
  struct json result = JSON_OBJECT(sink);
  json_text(&result, "ruleId", group->failure);
  json_whole(&result, "ruleIndex", (int64_t)rule_of(writer, group->failure));
  json_text(&result, "level", group->is_known ? "note" : "error");
  write_message(&result, "message", summary_of(writer, group));
  write_locations(writer, &result, group);
  struct json list = JSON_LIST(json_item(&result, "stacks"));
  write_stack(writer, &list,
              has_failure(group, "leak") ? "Where the block was allocated" : "Where it went wrong",
              example->failure_stack);
  write_stack(writer, &list, "The call that failed", example->stack);
  write_stack(writer, &list, "The first free", example->first_free);
  json_end(&list);
  struct json object = JSON_OBJECT(json_item(&result, "partialFingerprints"));
  json_text(&object, "instr/v1", group->ids.items[0]);
  json_end(&object);
  if (writer->results->baseline_scope) {
    json_text(&result, "baselineState", group->is_known ? "unchanged" : "new");
    sink_text(json_item(&result, "suppressions"),
              group->is_known ? "[{\"kind\": \"external\"}]" : "[]");
  }
  object = JSON_OBJECT(json_item(&result, "properties"));
  json_text(&object, "replay", example->replay);
  json_end(&object);
  json_end(&result);
}

static void write_tool(struct writer *writer, struct json *run) {
  struct json tool = JSON_OBJECT(json_item(run, "tool"));
  struct json driver = JSON_OBJECT(json_item(&tool, "driver"));
  json_text(&driver, "name", "instr");
  json_text(&driver, "version", INSTR_VERSION);
  struct json rules = JSON_LIST(json_item(&driver, "rules"));
  for (size_t i = 0; i < writer->rules.count; i++) {
    struct json rule = JSON_OBJECT(json_item(&rules, NULL));
    json_text(&rule, "id", writer->rules.items[i]);
    write_message(&rule, "shortDescription",
                  ARENA_JOIN(&writer->arena, writer->rules.items[i], " on an error path"));
    json_end(&rule);
  }
  json_end(&rules);
  json_end(&driver);
  json_end(&tool);
}

static void write_notification(struct json *list, const char *level, const char *text) {
  struct json notification = JSON_OBJECT(json_item(list, NULL));
  json_text(&notification, "level", level);
  write_message(&notification, "message", text);
  json_end(&notification);
}

/* A run with no results must not pass for a clean one if it was incomplete. */
static void write_invocation(struct writer *writer, struct json *run) {
  const struct results *results = writer->results;
  struct json invocations = JSON_LIST(json_item(run, "invocations"));
  struct json invocation = JSON_OBJECT(json_item(&invocations, NULL));
  json_flag(&invocation, "executionSuccessful", is_complete(results));
  struct json list = JSON_LIST(json_item(&invocation, "toolExecutionNotifications"));
  for (size_t i = 0; i < results->remarks.count; i++) {
    const struct remark *remark = results->remarks.rows[i];
    char *text = describe_remark(remark);
    write_notification(&list, remark->leaves_untested ? "error" : "warning", text);
    free(text);
  }
  char *coverage = describe_coverage(results);
  write_notification(&list, "note", coverage);
  free(coverage);
  for (size_t i = 0; i < results->known_count; i++)
    if (results->known[i].state == KNOWN_GONE)
      write_notification(
          &list, "note",
          ARENA_JOIN(&writer->arena, "A known finding is gone: ", results->known[i].ids.items[0]));
  json_end(&list);
  json_end(&invocation);
  json_end(&invocations);
}

void write_results_sarif(struct sink *sink, const struct results *results) {
  struct writer writer = {.results = results};
  struct json log = JSON_DOCUMENT(sink);
  json_text(&log, "$schema", SCHEMA);
  json_text(&log, "version", "2.1.0");
  struct json runs = JSON_LIST(json_item(&log, "runs"));
  struct json run = JSON_OBJECT(json_item(&runs, NULL));
  struct json list = JSON_LINES(json_item(&run, "results"));
  const struct groups *groups =
      results->clean_run_fails ? &results->clean_groups : &results->groups;
  for (size_t i = 0; i < groups->count; i++)
    if (is_finding(groups->items[i]))
      write_result(&writer, json_item(&list, NULL), groups->items[i]);
  json_end(&list);
  write_tool(&writer, &run);
  write_invocation(&writer, &run);
  json_end(&run);
  json_end(&runs);
  json_end(&log);
  sink_text(sink, "\n");
  free(writer.rules.items);
  arena_free(&writer.arena);
}
