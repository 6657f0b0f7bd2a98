/* For instr blame: it works only while its assertions are compiled in. */
#include <assert.h>
#include <stdbool.h>

enum { ROOM = 4 };
static int items[ROOM], count;

bool push(int item) {
  if (count == ROOM)
    return false;
  items[count++] = item;
  return true;
}

int main(void) {
  count = 0;
  assert(push(7));
  return items[0] != 7;
}
