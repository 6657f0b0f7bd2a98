// Six allocations, whose failure is handled well, badly or not at all.
#include <stdlib.h>
#include <unistd.h>

static void *kept[6];

int main(void) {
  kept[0] = malloc(1);
  if (!kept[0])
    return 1;
  for (int i = 1; i < 4; i++) {
    kept[i] = malloc(1);
    *(volatile char *)kept[i] = 0;
  }
  while (!(kept[4] = malloc(1)))
    usleep(1000);
  kept[5] = calloc(1, 1);
  return 0;
}
