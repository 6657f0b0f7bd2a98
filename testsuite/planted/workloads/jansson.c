#include "../planted.h"

#include <jansson.h>
#include <stdlib.h>

static int release(json_t *value) {
  int existed = value != NULL;
  json_decref(value);
  return existed;
}

static int load(void) {
  return release(json_loads("{\"a\": [1, 2.5, \"x\"], \"b\": {\"c\": null}}", 0, NULL));
}

// The lexer's buffer has to grow for this string.
static int load_long(void) {
  return release(json_loads("[\"a string of more than sixteen bytes\"]", 0, NULL));
}

static int pack(void) {
  return release(json_pack("{s:[i,f,s],s+:s#}", "a", 1, 2.5, "x", "b", "c", "text", 2));
}

static int unpack(void) {
  int number = 0;
  json_t *value = json_pack("{s:i}", "a", 1);
  int worked = value && json_unpack(value, "{s:i!}", "a", &number) == 0;
  return release(value) && worked;
}

static int dump(void) {
  json_t *value = json_pack("{s:[i],s:s}", "b", 1, "a", "a string of more than sixteen bytes");
  char *text = value ? json_dumps(value, JSON_SORT_KEYS) : NULL;
  int worked = text != NULL;
  free(text);
  return release(value) && worked;
}

static int copy(void) {
  json_t *value = json_pack("{s:[i,s]}", "a", 1, "x");
  int worked = value && release(json_deep_copy(value)) && release(json_copy(value)) &&
               release(json_copy(json_object_get(value, "a")));
  return release(value) && worked;
}

// Nine members are one more than an array or an object starts with room for.
static int grow(void) {
  json_t *array = json_array();
  json_t *object = json_object();
  int worked = array && object;
  for (char key[] = "a"; worked && key[0] < 'a' + 9; key[0]++)
    worked = json_array_insert_new(array, 0, json_integer(1)) == 0 &&
             json_object_set_new(object, key, json_true()) == 0;
  worked = worked && json_array_extend(array, array) == 0;
  json_decref(array);
  json_decref(object);
  return worked;
}

static int strings(void) {
  json_t *value = json_sprintf("%d apples", 3);
  int worked = value && json_string_set(value, "pears") == 0;
  return release(value) && worked;
}

const struct workload workloads[] = {{"load", load},     {"load_long", load_long}, {"pack", pack},
                                     {"unpack", unpack}, {"dump", dump},           {"copy", copy},
                                     {"grow", grow},     {"strings", strings},     {NULL, NULL}};
