// Gates around calls to libc, whatever GCC or the headers turn them into.
// options: +counter=malloc=0:2- +counter=realloc:0:0 +counter=printf:0:0
// options: +counter=read:1:1 +counter=open:0:0 +counter=memcpy:0:0 +counter=strlen:0:1
// options: +counter=atoi:0:0 +counter=div:0:0 +counter=rand:0:50 -fopenmp
// options: +return=read:-1:EINTR,open:-1:EMFILE,malloc:NULL:ENOMEM,printf:-7,atoi:9,rand:-1
// also: -O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void) { // calls: 1
  free(malloc(1));
  assert(!malloc(1) && errno == ENOMEM);
  void *memory = malloc(1);
  assert(memory && !realloc(NULL, 1));
  free(memory);
  assert(printf("skipped\n") == -7);

  char bytes[4] = "abc";
  assert(read(0, bytes, 1) == -1 && errno == EINTR && read(0, bytes, 1) == 0);
  assert(open("/dev/null", O_RDONLY) == -1 && errno == EMFILE);
  memcpy(bytes, "xyz", 4);
  assert(bytes[0] == 'a' && strlen("abc") == 3 && strlen("abc") == 0);
  assert(atoi("1") == 9 && div(7, 2).quot == 0);

  int skipped = 0;
#pragma omp parallel for num_threads(4) reduction(+ : skipped)
  for (int i = 0; i < 1000; i++)
    skipped += rand() < 0;
  assert(skipped == 950);
  return 0;
}
