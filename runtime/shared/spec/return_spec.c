#include "shared/spec/return_spec.h"

#include "shared/base/c_locale.h"
#include "shared/spec/signature.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_ERRNO = 4095, LONGEST_NUMBER = 63 };

/* Sets *end as strtod does, and errno if the number is too large. */
static void read_number(struct return_spec *spec, const char *text, char **end) {
  const char *digits = text + (*text == '-' || *text == '+');
  int base = digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X') ? 16 : 10;
  errno = 0;
  spec->integer = *text == '-' ? strtoll(text, end, base) : (int64_t)strtoull(text, end, base);
  spec->real = *text == '-' ? (double)spec->integer : (double)(uint64_t)spec->integer;
  spec->is_integer = **end == '\0';
  if (!spec->is_integer) {
    errno = 0;
    spec->integer = 0;
    spec->real = strtod(text, end);
  }
}

static bool is_errno_name(struct span text, const char *name) {
  if (!name || strlen(name) != span_length(text))
    return false;
  for (size_t i = 0; name[i]; i++)
    if (text.begin[i] != name[i] && text.begin[i] != name[i] - 'A' + 'a')
      return false;
  return true;
}

static bool parse_errno(int *number, struct span text, struct parse_error *error) {
  if (span_length(text) && is_digit(*text.begin)) {
    int64_t value;
    if (!span_to_natural(text, &value, error))
      return false;
    *number = (int)value;
    return value <= LARGEST_ERRNO || parse_fail(error, text.begin, "errno is at most 4095");
  }
  /* libc gives each number one name, and these are second names. */
  *number = is_errno_name(text, "EWOULDBLOCK") ? EWOULDBLOCK
            : is_errno_name(text, "ENOTSUP")   ? ENOTSUP
            : is_errno_name(text, "EDEADLOCK") ? EDEADLOCK
                                               : 0;
  for (int candidate = 1; !*number && candidate <= LARGEST_ERRNO; candidate++)
    if (is_errno_name(text, strerrorname_np(candidate)))
      *number = candidate;
  return *number || parse_fail(error, text.begin, "expected an errno name or number");
}

static bool parse_value(struct return_spec *spec, struct span text, struct parse_error *error) {
  const size_t prefix = strlen("arg");
  if (span_length(text) >= prefix &&
      span_is_word((struct span){text.begin, text.begin + prefix}, "arg"))
    return span_to_natural((struct span){text.begin + prefix, text.end}, &spec->argument, error) &&
           (spec->argument || parse_fail(error, text.begin + prefix, "parameters count from 1"));
  bool is_true = span_is_word(text, "true");
  if (is_true || span_is_word(text, "false") || span_is_word(text, "null") ||
      span_is_word(text, "nullptr")) {
    spec->is_integer = true;
    spec->integer = is_true;
    spec->real = is_true;
    return true;
  }
  spec->throws = span_is_word(text, "throw");
  if (spec->throws)
    return true;
  int code;
  if (span_length(text) && (*text.begin == 'E' || *text.begin == 'e') &&
      parse_errno(&code, text, error)) {
    spec->is_integer = true;
    spec->integer = code;
    spec->real = code;
    return true;
  }
  char copy[LONGEST_NUMBER + 1] = {0};
  if (span_length(text) > LONGEST_NUMBER)
    return parse_fail(error, text.begin, "the number is too long");
  memcpy(copy, text.begin, span_length(text));
  char *end;
  locale_t previous = use_c_locale();
  read_number(spec, copy, &end);
  bool out_of_range = errno == ERANGE;
  uselocale(previous);
  if (end == copy || *end)
    return parse_fail(error, text.begin + (end - copy),
                      *end && strchr(" ;|", *end) ? "expected a number; a list takes commas"
                                                  : "expected a number, NULL or argN");
  return !out_of_range || parse_fail(error, text.begin, "the number is out of range");
}

/* Whether `name` goes on to a further field. `ns::f` and `re:f` do not. */
static bool cut_middle_field(struct span *name, struct span *field) {
  struct span rest = *name;
  if (!span_cut_last_field(&rest, field) || span_is(rest, "re") ||
      (span_length(rest) && rest.end[-1] == ':'))
    return false;
  struct return_spec scratch;
  struct parse_error ignored;
  if (strncmp(name->begin, "re:", 3) == 0 && !parse_value(&scratch, *field, &ignored))
    return false;
  *name = rest;
  return true;
}

bool return_spec_parse(struct return_spec *spec, struct span text, struct arena *arena,
                       struct parse_error *error) {
  text = span_trim(text);
  *spec = (struct return_spec){.text = arena_copy(arena, text.begin, span_length(text))};
  if (!spec->text)
    return parse_fail(error, text.begin, "out of memory");
  struct span name = text;
  struct span last;
  struct span middle;
  if (!span_cut_last_field(&name, &last) || (span_length(name) && name.end[-1] == ':'))
    return parse_fail(error, text.end, "expected :VALUE");
  spec->sets_errno = cut_middle_field(&name, &middle);
  struct span longer = name;
  struct span extra;
  if (cut_middle_field(&longer, &extra))
    return parse_fail(error, last.begin - 1, "too many fields; a list takes commas");
  return parse_value(spec, spec->sets_errno ? middle : last, error) &&
         (!spec->sets_errno || parse_errno(&spec->error_number, last, error)) &&
         pattern_parse(&spec->name, name, arena, error);
}

static const char *argument_misfit(int64_t number, const char *signature) {
  if (*signature != ABI_HAS_RESULT)
    return "it returns nothing";
  struct parameter parameter;
  for (signature++; signature_next(&signature, &parameter);)
    if (--number == 0)
      return parameter.fits ? NULL : "that parameter does not fit the type of its result";
  return "it has fewer parameters";
}

const char *return_spec_misfit(const struct return_spec *spec, bool returns_integer,
                               bool returns_real, const char *signature) {
  if (spec->argument)
    return argument_misfit(spec->argument, signature);
  if (returns_real || spec->real == 0)
    return NULL;
  if (!returns_integer)
    return "it returns neither a number nor a pointer";
  return spec->is_integer ? NULL : "it returns an integer or a pointer";
}
