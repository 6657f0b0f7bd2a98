/* The start of libinstr-probe.so. */
#include "probe/probe.h"

__attribute__((constructor)) static void start(int count, char **arguments, char **environment) {
  (void)count;
  probe_start(arguments, environment, NULL);
}
