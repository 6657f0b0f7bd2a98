#include <json-c/json.h>

static int convert(void) {
  json_object *value = json_object_from_file("data.json");
  int error = !value || json_object_to_file("out", value) != 0;
  json_object_put(value);
  return error;
}

int main(void) { return convert(); }
