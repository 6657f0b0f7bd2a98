#include "positive_real.h"

#include "../cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double positive_real(const char *option, const char *text, const char *unit) {
  char *end;
  double number = strtod(text, &end);
  if ((*end && strcmp(end, unit) != 0) || !isfinite(number) || number <= 0)
    die("%s must be a number above 0, not '%s'", option, text);
  return number;
}
