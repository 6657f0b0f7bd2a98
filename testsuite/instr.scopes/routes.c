/* Allocates by every route of C. Each function's name ends in the bytes that it asks for. */
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *from_plain_code(size_t size);

static void *(*volatile allocate)(size_t) = malloc;
static const char *volatile ten_letters = "abcdefghij";
static volatile size_t too_many = PTRDIFF_MAX;
static void *volatile kept;

static void drop(void *block) { free(kept = block); }

static void pointer_300(void) { drop(allocate(300)); }

static void plain_code_254(void) { drop(from_plain_code(254)); }

static void strings_15(void) {
  drop(strdup(ten_letters));
  drop(strndup(ten_letters, 3));
}

static void aligned_1111(void) {
  void *block = NULL;
  if (posix_memalign(&block, 64, 7) == 0)
    drop(block);
  drop(aligned_alloc(16, 96));
  drop(memalign(4096, 8));
  drop(valloc(1000));
}

static void growing_3000355(void) {
  kept = realloc(calloc(5, 20), 255);
  drop(reallocarray(kept, 3, 1000000));
}

static void failures_2000000(void) {
  kept = malloc(2000000);
  if (realloc(kept, too_many) || malloc(too_many))
    abort();
  kept = realloc(kept, 0); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
}

static void *thread_50000(void *unused) {
  for (int i = 0; i < 1000; i++)
    drop(allocate(50));
  return unused;
}

static void in_libc(void) {
  FILE *file = fopen("/dev/zero", "r");
  char *text = NULL;
  if (asprintf(&text, "%500d", fgetc(file)) > 0)
    drop(text);
  fclose(file);
}

int main(int count, char **arguments) {
  void *held = allocate(1000);
  pointer_300();
  plain_code_254();
  strings_15();
  aligned_1111();
  in_libc();
  /* valgrind counts a realloc that fails. */
  if (count > 1 && strcmp(arguments[1], "all") == 0)
    failures_2000000();
  growing_3000355();
  pthread_t thread;
  pthread_create(&thread, NULL, thread_50000, NULL);
  pthread_join(thread, NULL);
  free(held);
}
