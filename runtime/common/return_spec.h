/* What a skipped call returns: NAME:VALUE[:ERRNO]. */
#ifndef INSTR_COMMON_RETURN_SPEC_H
#define INSTR_COMMON_RETURN_SPEC_H

#include "common/pattern.h"

#define RETURN_SPEC_FORM "NAME:VALUE[:ERRNO], such as read:-1:EINTR or malloc:NULL:ENOMEM"

/* Plain data, owned by the arena that it was parsed into. */
struct return_spec {
  struct pattern name;
  const char *text;
  bool is_integer; /* otherwise only `real` holds the value */
  int64_t integer;
  double real;
  bool sets_errno;
  int error_number;
};

bool return_spec_parse(struct return_spec *spec, struct span text, struct arena *arena,
                       struct parse_error *error);

/* Says why a function with these kinds of result cannot return the value, or
   returns NULL. Zero suits every function. */
const char *return_spec_misfit(const struct return_spec *spec, bool returns_integer,
                               bool returns_real);

#endif
