#include "../planted.h"

#include <cjson/cJSON.h>
#include <stdlib.h>

// From cJSON_Utils.h, which Debian does not install, so lint could not read it.
cJSON *cJSONUtils_GeneratePatches(cJSON *from, cJSON *to);

static int release(cJSON *value) {
  int existed = value != NULL;
  cJSON_Delete(value);
  return existed;
}

static int release_text(char *text) {
  int existed = text != NULL;
  free(text);
  return existed;
}

static int parse(void) { return release(cJSON_Parse("{\"a\": [1, \"x\"], \"b\": {\"c\": null}}")); }

static int print(void) {
  cJSON *value = cJSON_Parse("{\"a\": [1, \"text\", true, false, null], \"b\": {}}");
  int worked = value && release_text(cJSON_Print(value));
  // Each size makes the buffer grow in other functions.
  for (int size = 1; worked && size <= 6; size++)
    worked = release_text(cJSON_PrintBuffered(value, size, size % 2));
  return release(value) && worked;
}

static int build(void) {
  cJSON *object = cJSON_CreateObject();
  int worked = object && cJSON_AddNullToObject(object, "a") && cJSON_AddTrueToObject(object, "b") &&
               cJSON_AddNumberToObject(object, "c", 1) && cJSON_AddRawToObject(object, "d", "1") &&
               cJSON_AddArrayToObject(object, "e") && cJSON_AddObjectToObject(object, "f") &&
               cJSON_AddStringToObject(object, "g", "x") &&
               cJSON_SetValuestring(cJSON_GetObjectItem(object, "g"), "longer");
  return release(object) && worked;
}

static int arrays(void) {
  return release(cJSON_CreateIntArray((int[]){1, 2}, 2)) &&
         release(cJSON_CreateFloatArray((float[]){1, 2}, 2)) &&
         release(cJSON_CreateDoubleArray((double[]){1, 2}, 2)) &&
         release(cJSON_CreateStringArray((const char *[]){"a", "b"}, 2));
}

static int copy(void) {
  cJSON *value = cJSON_Parse("{\"a\": [\"x\"]}");
  int worked = value && release(cJSON_Duplicate(value, 1));
  return release(value) && worked;
}

static int patch(void) {
  cJSON *from = cJSON_Parse("{\"a\": 1}");
  cJSON *to = cJSON_Parse("{\"a\": 2}");
  int worked = from && to && release(cJSONUtils_GeneratePatches(from, to));
  cJSON_Delete(from);
  cJSON_Delete(to);
  return worked;
}

const struct workload workloads[] = {{"parse", parse},   {"print", print}, {"build", build},
                                     {"arrays", arrays}, {"copy", copy},   {"patch", patch},
                                     {NULL, NULL}};
