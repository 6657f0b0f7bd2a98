/* Checks each allocation, and still leaks when one fails. `instr sweep` finds which. */
#include <stdio.h>
#include <stdlib.h>

struct list {
  int *items;
  size_t count;
};

static int push(struct list *list, int item) {
  /* NOLINTNEXTLINE: the fault that this example is about */
  list->items = realloc(list->items, (list->count + 1) * sizeof item);
  if (!list->items)
    return -1;
  list->items[list->count++] = item;
  return 0;
}

int main(void) {
  static struct list squares;
  int status = 0;
  for (int i = 0; i < 10 && status == 0; i++)
    status = push(&squares, i * i);
  free(squares.items);
  if (status != 0)
    fputs("out of memory\n", stderr);
  return status != 0;
}
