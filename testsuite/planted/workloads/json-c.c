#include "../planted.h"

#include <json-c/json.h>

static int release(json_object *value) {
  int existed = value != NULL;
  json_object_put(value);
  return existed;
}

// The array takes the member only if it has room for it.
static int append(json_object *array, json_object *member) {
  if (member && json_object_array_add(array, member) == 0)
    return 1;
  json_object_put(member);
  return 0;
}

static int parse_array(void) { return release(json_tokener_parse("[1, 2.5, \"x\", true]")); }

static int parse_object(void) { return release(json_tokener_parse("{\"a\": {\"b\": 1}}")); }

static int parse_scalars(void) {
  return release(json_tokener_parse("2.5 ")) && release(json_tokener_parse("\"x\""));
}

static int build(void) {
  json_object *array = json_object_new_array_ext(1);
  int worked = array && append(array, json_object_new_boolean(1)) &&
               append(array, json_object_new_int64(1)) &&
               append(array, json_object_new_uint64(1)) &&
               append(array, json_object_new_double_s(2.5, "2.50")) &&
               append(array, json_object_new_object()) && json_object_array_shrink(array, 0) == 0;
  return release(array) && worked;
}

static int strings(void) {
  json_object *value = json_object_new_string("x");
  int worked = value &&
               json_object_set_string(value, "a string that makes the print buffer grow") &&
               json_object_to_json_string(value);
  return release(value) && worked;
}

static int copy(void) {
  json_object *array = json_object_new_array();
  json_object *duplicate = NULL;
  int worked = array && append(array, json_object_new_string("x")) &&
               append(array, json_object_new_double_s(2.5, "2.50")) &&
               json_object_deep_copy(array, &duplicate, NULL) == 0;
  json_object_put(duplicate);
  return release(array) && worked;
}

static int pointer(void) {
  json_object *array = json_object_new_array();
  json_object *found = NULL;
  int worked = array && append(array, json_object_new_array()) &&
               json_pointer_get(array, "/0", &found) == 0 &&
               json_pointer_set(&array, "/0/-", NULL) == 0;
  return release(array) && worked;
}

const struct workload workloads[] = {{"parse_array", parse_array},
                                     {"parse_object", parse_object},
                                     {"parse_scalars", parse_scalars},
                                     {"build", build},
                                     {"strings", strings},
                                     {"copy", copy},
                                     {"pointer", pointer},
                                     {NULL, NULL}};
