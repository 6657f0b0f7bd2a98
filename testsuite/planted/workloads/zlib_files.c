#include <zlib.h>

// The second file is stored as it is, which takes other code.
static int copy(const char *name, const char *mode) {
  char bytes[4096];
  gzFile in = gzopen("data.json", "r");
  gzFile out = in ? gzopen(name, mode) : NULL;
  int size = out ? 1 : -1;
  while (size > 0 && (size = gzread(in, bytes, sizeof bytes)) > 0)
    size = gzwrite(out, bytes, (unsigned)size) == size ? size : -1;
  int error = out && gzclose(out) != Z_OK;
  return (in && gzclose(in) != Z_OK) || error || size < 0;
}

int main(void) { return copy("out", "w") || copy("out2", "wT"); }
