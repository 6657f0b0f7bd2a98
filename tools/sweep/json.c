/* The report of a sweep as JSON. */
#include "sweep.h"

#include <stdlib.h>

/* Frees `text`. */
static void json_made_text(struct json *object, const char *key, char *text) {
  json_text(object, key, text);
  free(text);
}

static void json_text_or_null(struct json *object, const char *key, const char *text) {
  if (text && *text)
    json_text(object, key, text);
  else
    sink_text(json_item(object, key), "null");
}

static void write_json_failure(struct json *object, const struct group *group) {
  json_text_or_null(object, "failure", group->failure.text);
  json_stack(object, "failure_stack", group->failure_stack);
  json_command(object, "failure_command", group->failure_command);
  json_text(object, "last_line", group->last_line);
  if (group->leaked_bytes)
    json_whole(object, "leaked_bytes", group->leaked_bytes);
  if (group->first_free.count)
    json_stack(object, "first_free_stack", group->first_free);
  struct json leaks = JSON_LIST(json_item(object, "other_leaks"));
  for (size_t i = 0; i < group->other_leak_count; i++) {
    struct json leak = JSON_OBJECT(json_item(&leaks, NULL));
    json_whole(&leak, "leaked_bytes", group->other_leaks[i]->leaked_bytes);
    json_stack(&leak, "stack", group->other_leaks[i]->failure_stack);
    json_end(&leak);
  }
  json_end(&leaks);
  struct json threads = JSON_LIST(json_item(object, "other_threads"));
  for (size_t i = 0; i < group->thread_count; i++) {
    struct json thread = JSON_OBJECT(json_item(&threads, NULL));
    json_command(&thread, "command", group->threads[i].command);
    json_stack(&thread, "stack", group->threads[i].stack);
    json_end(&thread);
  }
  json_end(&threads);
}

static void write_json_group(struct sink *sink, const struct sweep *sweep,
                             const struct group *group) {
  const struct attempt *attempt = &sweep->plan[group->example];
  struct json object = JSON_OBJECT(sink);
  json_text(&object, "outcome", group->outcome.text);
  json_made_text(&object, "site", describe_site(&group->site, false));
  struct json hits = JSON_LIST(json_item(&object, "hits"));
  for (size_t i = 0; i < group->count; i++)
    json_whole(&hits, NULL, sweep->plan[group->runs[i]].hit);
  json_end(&hits);
  struct arena scratch = {0};
  const char *spec = settings_for(sweep, attempt, &scratch).variables[VARIABLE_COUNTER];
  json_text(&object, "spec", spec ? spec : "");
  arena_free(&scratch);
  json_flag(&object, "finding", is_finding(group));
  write_json_failure(&object, group);
  json_stack(&object, "stack", group->stack);
  json_command(&object, "command", attempt->process->command);
  json_made_text(&object, "replay", replay_of(sweep, group, false));
  json_flag(&object, "hidden", is_hidden(group));
  json_made_text(&object, "gdb", replay_of(sweep, group, true));
  json_text_or_null(&object, "output", group->kept_output);
  json_end(&object);
}

static void write_remarks(struct json *object, const struct sweep *sweep) {
  struct remark *const *remarks = (struct remark *const *)sweep->remarks.rows;
  struct json list = JSON_LIST(json_item(object, "warnings"));
  for (size_t i = 0; i < sweep->remarks.count; i++)
    json_made_text(&list, NULL, describe_remark(remarks[i]));
  json_end(&list);
  list = JSON_LIST(json_item(object, "untested"));
  for (size_t i = 0; i < sweep->remarks.count; i++) {
    if (!remarks[i]->leaves_untested)
      continue;
    struct json gap = JSON_OBJECT(json_item(&list, NULL));
    json_text(&gap, "reason", remarks[i]->text);
    json_whole(&gap, "hits", remarks[i]->hits);
    json_command(&gap, "command", remarks[i]->command);
    json_end(&gap);
  }
  json_end(&list);
}

void write_sweep_json(struct sink *sink, const struct sweep *sweep) {
  struct json object = JSON_OBJECT(sink);
  json_text(&object, "counter", sweep->experiment.typed_counter);
  json_whole(&object, "total", sweep->total);
  json_whole(&object, "runs", (int64_t)sweep->tried);
  json_flag(&object, "interrupted", sweep->interrupted);
  json_flag(&object, "complete", is_complete(sweep));
  struct json list = JSON_LINES(json_item(&object, "groups"));
  for (size_t i = 0; i < sweep->groups.count; i++)
    write_json_group(json_item(&list, NULL), sweep, sweep->groups.items[i]);
  json_end(&list);
  list = JSON_LIST(json_item(&object, "clean_run"));
  for (size_t i = 0; i < sweep->clean_groups.count; i++) {
    struct json failure = JSON_OBJECT(json_item(&list, NULL));
    write_json_failure(&failure, sweep->clean_groups.items[i]);
    json_end(&failure);
  }
  json_end(&list);
  list = JSON_LIST(json_item(&object, "processes"));
  for (size_t i = 0; sweep->clean && i < sweep->clean->trace.count; i++) {
    const struct traced_process *process = sweep->clean->trace.processes[i];
    if (!own_hits(process))
      continue;
    struct json row = JSON_OBJECT(json_item(&list, NULL));
    json_command(&row, "command", process->command);
    json_whole(&row, "hits", own_hits(process));
    json_end(&row);
  }
  json_end(&list);
  write_remarks(&object, sweep);
  json_end(&object);
  sink_text(sink, "\n");
}
