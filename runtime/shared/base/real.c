#include "shared/base/real.h"

#include "shared/base/c_locale.h"

#include <errno.h>
#include <stdlib.h>

size_t format_real(char text[REAL_TEXT_SIZE], double value) {
  static const char formats[][sizeof "%.17g"] = {"%g", "%.15g", "%.16g", "%.17g"};
  int saved_errno = errno;
  locale_t previous = use_c_locale();
  int length = 0;
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    length = strfromd(text, REAL_TEXT_SIZE, formats[i], value);
    if (strtod(text, NULL) == value)
      break;
  }
  uselocale(previous);
  errno = saved_errno;
  return (size_t)length;
}
