#include <jansson.h>

static int convert(void) {
  json_t *value = json_load_file("data.json", 0, NULL);
  int error = !value || json_dump_file(value, "out", JSON_INDENT(8)) != 0;
  json_decref(value);
  return error;
}

int main(void) { return convert(); }
