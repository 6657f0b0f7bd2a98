/* What a skipped call returns: NAME:VALUE[:ERRNO]. */
#ifndef INSTR_SPEC_RETURN_SPEC_H
#define INSTR_SPEC_RETURN_SPEC_H

#include "shared/spec/pattern.h"

#define RETURN_SPEC_FORM                                                                           \
  "NAME:VALUE[:ERRNO], such as read:-1:EINTR, malloc:NULL:ENOMEM or fold:arg1"

/* Plain data, owned by the arena that it was parsed into. */
struct return_spec {
  struct pattern name;
  const char *text;
  bool is_integer; /* otherwise only `real` holds the value */
  int64_t integer;
  double real;
  bool throws;      /* std::bad_alloc */
  int64_t argument; /* the parameter to return instead, from 1; or 0 */
  bool sets_errno;
  int error_number;
};

bool return_spec_parse(struct return_spec *spec, struct span text, struct arena *arena,
                       struct parse_error *error);

/* Says why a function with these kinds of result cannot return the value, or
   returns NULL. Zero suits every function. `signature` is a gate's (abi/abi.h). */
const char *return_spec_misfit(const struct return_spec *spec, bool returns_integer,
                               bool returns_real, const char *signature);

#endif
