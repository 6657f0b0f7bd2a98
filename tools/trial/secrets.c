#include "secrets.h"

#include "base/cli.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum { SHORTEST_SECRET = 6, SHORTEST_TOKEN = 20 };

static const char *value_of(const char *variable) {
  const char *sign = strchr(variable, '=');
  return sign ? sign + 1 : "";
}

/* A long run of letters and digits, as keys and tokens are made of. */
static bool has_token(const char *text) {
  size_t letters = 0;
  size_t digits = 0;
  for (; *text; text++) {
    letters = isalnum((unsigned char)*text) ? letters + !is_digit(*text) : 0;
    digits = isalnum((unsigned char)*text) ? digits + is_digit(*text) : 0;
    if (letters && digits && letters + digits >= SHORTEST_TOKEN)
      return true;
  }
  return false;
}

/* Whether one of these starts before `limit`, in any case. */
static bool has_any(const char *text, const char *limit, struct words parts) {
  for (size_t i = 0; i < parts.count; i++) {
    const char *at = strcasestr(text, parts.items[i]);
    if (at && at < limit)
      return true;
  }
  return false;
}

static bool looks_secret(const char *variable) {
  struct words anywhere =
      WORDS("TOKEN", "SECRET", "PASSW", "PASSPHRASE", "CREDENTIAL", "Bearer ", "Authorization");
  struct words in_name = WORDS("PASS=", "PASS_", "_PWD", "_PAT=", "KEY=", "KEY_", "AUTH=", "AUTH_",
                               "COOKIE", "PRIVATE", "DSN=");
  const char *value = value_of(variable);
  bool is_path = *value == '/' || *value == '.';
  const char *url = strstr(value, "://");
  bool looks = !is_path && ((url && strchr(url, '@')) || has_token(value));
  looks |= has_any(variable, value, in_name) ||
           has_any(variable, is_path ? value : value + strlen(value), anywhere);
  return *value && looks && access(value, F_OK) != 0;
}

/* The variable whose value is in the text, or NULL. */
static const char *secret_in(const char *text) {
  static struct words secrets;
  static bool are_listed;
  for (char **each = environ; !are_listed && *each; each++)
    if (strlen(value_of(*each)) >= SHORTEST_SECRET && looks_secret(*each))
      words_add(&secrets, *each);
  are_listed = true;
  for (size_t i = 0; i < secrets.count; i++)
    if (strstr(text, value_of(secrets.items[i])))
      return secrets.items[i];
  return NULL;
}

bool may_hold_secret(const char *variable) {
  return looks_secret(variable) || secret_in(value_of(variable));
}

bool any_holds_secret(struct words words) {
  bool holds = false;
  for (size_t i = 0; i < words.count; i++)
    holds |= secret_in(words.items[i]) != NULL;
  return holds;
}

const char *without_secrets(const char *word, struct arena *arena) {
  const char *variable = secret_in(word);
  if (!variable)
    return word;
  const char *value = value_of(variable);
  const char *at = strstr(word, value);
  return arena_format(
      arena, "%s$%.*s%s", without_secrets(arena_copy(arena, word, (size_t)(at - word)), arena),
      (int)(value - 1 - variable), variable, without_secrets(at + strlen(value), arena));
}
