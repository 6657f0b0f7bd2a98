#include "../planted.h"

#include <yaml.h>

#define TEXT(literal) ((yaml_char_t *)(literal))

static int start_parser(yaml_parser_t *parser, const char *text) {
  if (!yaml_parser_initialize(parser))
    return 0;
  yaml_parser_set_input_string(parser, TEXT(text), strlen(text));
  return 1;
}

static int parse(const char *text) {
  yaml_parser_t parser;
  if (!start_parser(&parser, text))
    return 0;
  int ended = 0;
  yaml_event_t event;
  while (!ended && yaml_parser_parse(&parser, &event)) {
    ended = event.type == YAML_STREAM_END_EVENT;
    yaml_event_delete(&event);
  }
  yaml_parser_delete(&parser);
  return ended;
}

static int scalars(void) { return parse("- 'a'\n- |\n  b\n- c\n"); }

static int tags(void) { return parse("%TAG !e! tag:e,\n--- &a !e!b [*a, !c ]\n"); }

static int load(void) {
  yaml_parser_t parser;
  if (!start_parser(&parser, "&a {b: [*a]}\n"))
    return 0;
  yaml_document_t document;
  int worked = yaml_parser_load(&parser, &document);
  if (worked)
    yaml_document_delete(&document);
  yaml_parser_delete(&parser);
  return worked;
}

static yaml_version_directive_t version = {1, 1};
static yaml_tag_directive_t directive = {TEXT("!e!"), TEXT("tag:e,")};

static int release(int made, yaml_event_t *event) {
  if (made)
    yaml_event_delete(event);
  return made;
}

static int events(void) {
  yaml_event_t event;
  yaml_char_t *anchor = TEXT("a");
  yaml_char_t *tag = TEXT("!t");
  return release(
             yaml_document_start_event_initialize(&event, &version, &directive, &directive + 1, 0),
             &event) &&
         release(yaml_alias_event_initialize(&event, anchor), &event) &&
         release(yaml_scalar_event_initialize(&event, anchor, tag, TEXT("x"), 1, 0, 0,
                                              YAML_ANY_SCALAR_STYLE),
                 &event) &&
         release(
             yaml_sequence_start_event_initialize(&event, anchor, tag, 0, YAML_ANY_SEQUENCE_STYLE),
             &event) &&
         release(
             yaml_mapping_start_event_initialize(&event, anchor, tag, 0, YAML_ANY_MAPPING_STYLE),
             &event);
}

static int build(void) {
  yaml_document_t document;
  if (!yaml_document_initialize(&document, &version, &directive, &directive + 1, 0, 0))
    return 0;
  int worked = yaml_document_add_sequence(&document, NULL, YAML_ANY_SEQUENCE_STYLE) &&
               yaml_document_add_mapping(&document, NULL, YAML_ANY_MAPPING_STYLE) &&
               yaml_document_add_scalar(&document, NULL, TEXT("x"), 1, YAML_ANY_SCALAR_STYLE);
  yaml_document_delete(&document);
  return worked;
}

// The emitter owns each event that it is given, even if it fails.
static int emit(void) {
  yaml_emitter_t emitter;
  if (!yaml_emitter_initialize(&emitter))
    return 0;
  unsigned char output[256];
  size_t written = 0;
  yaml_emitter_set_output_string(&emitter, output, sizeof output, &written);
  yaml_event_t event;
  int worked =
      yaml_emitter_open(&emitter) &&
      yaml_document_start_event_initialize(&event, NULL, &directive, &directive + 1, 0) &&
      yaml_emitter_emit(&emitter, &event) &&
      yaml_scalar_event_initialize(&event, NULL, NULL, TEXT("x"), 1, 1, 1, YAML_ANY_SCALAR_STYLE) &&
      yaml_emitter_emit(&emitter, &event);
  yaml_emitter_delete(&emitter);
  return worked;
}

const struct workload workloads[] = {{"scalars", scalars}, {"tags", tags},   {"load", load},
                                     {"events", events},   {"build", build}, {"emit", emit},
                                     {NULL, NULL}};
