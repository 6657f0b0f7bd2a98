#include "call.h"

#include "shared/render/report.h"
#include "shared/spec/signature.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FRAMES_SHOWN = 16 };

static bool is_about(const struct detail_row *row, struct hit hit) {
  return row->hit == (uint64_t)hit.number && strcmp(row->value, hit.sequence->value) == 0;
}

static void take_detail(struct call *call, const struct detail_row *row, struct arena *arena) {
  const char *name = arena_string(arena, row->name);
  const char *text = arena_string(arena, row->text);
  if (!strcmp(row->part, "site")) {
    call->site.function = name;
    call->site.file = text;
    call->site.line = row->number;
  } else if (!strcmp(row->part, "gate")) {
    call->site.caller = name;
    call->signature = text;
  } else {
    call->facts[call->fact_count++] = (struct fact){!strcmp(row->part, "context"), name, text,
                                                    strncmp(text, "0x", 2) == 0, false};
  }
}

static void take_note(struct call *call, struct hit hit, uint64_t pid, const struct trace *trace,
                      struct arena *arena) {
  for (const struct note *note = trace->notes; note < trace->notes + trace->note_count; note++) {
    if (note->kind != NOTE_HIT || (uint64_t)note->process->pid != pid ||
        note->number != hit.number || strcmp(note->value, hit.sequence->value) != 0)
      continue;
    call->command = words_copy(note->process->command, arena);
    call->stack = named_stack(note->stack);
    size_t size = call->stack.count * sizeof(struct frame);
    if (size)
      call->stack.frames = memcpy(arena_allocate(arena, size), call->stack.frames, size);
  }
}

struct call find_call(const struct hit_space *space, int64_t decision, const struct snapshot *run,
                      const struct trace *trace, struct arena *arena) {
  struct hit hit = hit_of(space, decision);
  struct call call = {.site = UNKNOWN_SITE, .signature = ""};
  struct detail_row **rows = (struct detail_row **)run->details.rows;
  uint64_t pid = 0;
  size_t count = 0;
  for (size_t i = 0; i < run->details.count; i++)
    if (is_about(rows[i], hit)) {
      call.processes += !strcmp(rows[i]->part, "site");
      pid = rows[i]->pid;
      count++;
    }
  call.facts = arena_allocate(arena, (count + 1) * sizeof *call.facts);
  for (size_t i = 0; i < run->details.count; i++)
    if (rows[i]->pid == pid && is_about(rows[i], hit))
      take_detail(&call, rows[i], arena);
  for (size_t i = 0; i < run->sequences.count; i++) {
    const struct sequence_row *row = run->sequences.rows[i];
    if (row->pid == pid && !strcmp(row->value, hit.sequence->value) &&
        hit_space_has_row(space, row)) {
      call.sequence_hits = (int64_t)row->hits;
      call.is_shared = row->shared;
    }
  }
  take_note(&call, hit, pid, trace, arena);
  return call;
}

bool is_same_site(const struct call *a, const struct call *b) {
  return a->site.line == b->site.line && !strcmp(a->site.function, b->site.function) &&
         !strcmp(a->site.file, b->site.file);
}

static bool has_fact(const struct call *call, const struct fact *fact) {
  for (const struct fact *each = call->facts; each < call->facts + call->fact_count; each++)
    if (each->is_context == fact->is_context && !strcmp(each->name, fact->name))
      return !strcmp(each->text, fact->text) || (each->is_address && fact->is_address);
  return false;
}

bool looks_the_same(const struct call *known, const struct call *other) {
  for (size_t i = 0; i < known->fact_count; i++)
    if (!known->facts[i].varies && !has_fact(other, &known->facts[i]))
      return false;
  return is_same_site(known, other);
}

bool note_what_varies(struct call *known, const struct call *again) {
  bool differs = !looks_the_same(known, again);
  for (size_t i = 0; i < known->fact_count; i++)
    known->facts[i].varies |= !has_fact(again, &known->facts[i]);
  return differs;
}

static void write_arguments(struct sink *sink, const struct call *call) {
  const char *rest = call->signature + 1;
  const struct fact *fact = call->facts;
  const char *separator = "";
  sink_text(sink, "(");
  for (struct parameter parameter; signature_next(&rest, &parameter); separator = ", ") {
    bool is_known = parameter.kind != ABI_VALUE_HIDDEN && fact < call->facts + call->fact_count &&
                    !fact->is_context;
    sink_text(sink, separator);
    sink_printable_span(sink, parameter.name);
    sink_text(sink, "=");
    sink_printable(sink, is_known ? fact++->text : "...");
  }
  sink_text(sink, ")");
}

static void write_context(struct sink *sink, const struct fact *context) {
  const char *digits = context->text + (*context->text == '-');
  const char *quote = *digits && !digits[strspn(digits, "0123456789")] ? "" : "\"";
  char *line = format_text("%s = %s%s%s", context->name, quote, context->text, quote);
  sink_text(sink, "  ");
  sink_printable(sink, line);
  sink_text(sink, "\n");
  free(line);
}

void write_call(struct sink *sink, const struct call *call) {
  sink_text(sink, "  ");
  sink_printable(sink, call->site.function);
  if (*call->signature)
    write_arguments(sink, call);
  char *here = getcwd(NULL, 0);
  sink_text(sink, " at ");
  sink_printable(sink, path_below(call->site.file, here));
  sink_text(sink, ":");
  sink_unsigned(sink, call->site.line);
  free(here);
  char *command = command_text(call->command);
  sink_text(sink, *command ? ", in `" : "");
  sink_printable(sink, command);
  sink_text(sink, *command ? "`\n" : "\n");
  free(command);
  for (size_t i = 0; i < call->fact_count; i++)
    if (call->facts[i].is_context)
      write_context(sink, &call->facts[i]);
  char *stack = describe_stack(call->stack, MOST_FRAMES_SHOWN);
  sink_text(sink, "  ");
  sink_printable(sink, *stack ? stack : "(its stack could not be read)");
  sink_text(sink, call->stack.count > MOST_FRAMES_SHOWN ? " < ...\n" : "\n");
  free(stack);
}

/* The names are the user's, so they need escapes as values do. */
static void json_facts(struct json *parent, const char *key, const struct call *call,
                       bool contexts) {
  struct json object = JSON_OBJECT(json_item(parent, key));
  for (const struct fact *fact = call->facts; fact < call->facts + call->fact_count; fact++)
    if (fact->is_context == contexts) {
      json_write_string(json_item(&object, NULL), fact->name);
      sink_text(object.sink, ": ");
      json_write_string(object.sink, fact->text);
    }
  json_end(&object);
}

void json_call(struct json *object, const struct call *call) {
  json_text(object, "function", call->site.function);
  json_words(object, "command", call->command);
  json_facts(object, "arguments", call, false);
  json_facts(object, "contexts", call, true);
  json_stack(object, "stack", call->stack);
}
