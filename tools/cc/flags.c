#include "flags.h"

#include "base/cli.h"
#include "request.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *without_prefix(const char *word) {
  return has_prefix(word, PLUGIN_ARGUMENT) ? word + strlen(PLUGIN_ARGUMENT) : word;
}

static const char keys_without_value[] =
#define MEASURE(...)
#define LIST(...)
#define FLAG(key, ...) key " "
#include "../../plugin/keys.def"
    ;

static bool starts_argument(const char *word) {
  word = without_prefix(word);
  size_t key_length = strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-");
  return (key_length && word[key_length] == '=' && !has_prefix(word, "operator=")) ||
         is_among(word, keys_without_value);
}

/* In `time = a, b` the spaces part nothing. */
static bool continues(const char *before, const char *word) {
  const char *equals = strchr(before, '=');
  if (!equals)
    return word[0] == '=';
  bool wants_more = !equals[1] || before[strlen(before) - 1] == ',';
  return word[0] == ',' || (wants_more && !starts_argument(word));
}

static struct words split_flags(const char *text) {
  struct words parts = words_of_setting("INSTR_FLAGS", text);
  struct words flags = {0};
  for (size_t i = 0; i < parts.count; i++) {
    const char **last = flags.count ? &flags.items[flags.count - 1] : NULL;
    if (last && continues(*last, parts.items[i]))
      *last = format_text("%s%s", *last, parts.items[i]);
    else if (*parts.items[i])
      words_add(&flags, parts.items[i]);
  }
  return flags;
}

/* A makefile or an environment file keeps the quotes that a shell would have taken away. */
static struct words read_flags(void) {
  const char *text = getenv("INSTR_FLAGS");
  struct words flags = split_flags(text);
  if (flags.count != 1 || !strchr("'\"", *span_trim(span_of(text)).begin) ||
      strpbrk(flags.items[0], "'\""))
    return flags;
  struct words inner = split_flags(flags.items[0]);
  for (size_t i = 0; i < inner.count; i++)
    if (!starts_argument(inner.items[i]))
      return flags;
  return inner;
}

static const char *find_above(const char *start, const char *name) {
  char *folder = start ? realpath(start, NULL) : NULL;
  for (char *end = folder ? strchr(folder, '\0') : NULL; end; end = strrchr(folder, '/')) {
    *end = '\0';
    const char *path = format_text("%s/%s", folder, name);
    if (access(path, F_OK) == 0)
      return path;
  }
  return NULL;
}

/* If it is nowhere, the plugin says so, and a command that only links never asks. */
static const char *find_config_file(const char *name, const char *source) {
  if (has_prefix(name, "~/") && getenv("HOME"))
    return format_text("%s%s", getenv("HOME"), name + 1);
  if (name[0] == '/' || !name[0])
    return name;
  const char *path = find_above(".", name);
  path = path ? path : find_above(source, name);
  return path ? path : name;
}

struct words plugin_flags(const char *source) {
  static const char config[] = "config=";
  struct words flags = read_flags();
  for (size_t i = 0; i < flags.count; i++) {
    const char *flag = without_prefix(flags.items[i]);
    if (flag[0] == '-' || flag[0] == '=' || !flag[0])
      die("INSTR_FLAGS has '%s', but takes only the plugin's arguments, such as time=parse",
          flags.items[i]);
    if (strncasecmp(flag, config, strlen(config)) == 0)
      flag = format_text("%s%s", config, find_config_file(flag + strlen(config), source));
    flags.items[i] = format_text(PLUGIN_ARGUMENT "%s", flag);
  }
  return flags;
}
