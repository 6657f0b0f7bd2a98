#include "events/gzip.h"

#include <dlfcn.h>

#define ZLIB_CONST
#include <zlib.h>

/* Weak, so that a static program does not link the loader for this alone. */
#pragma weak dlsym

bool zlib_load(struct zlib *zlib) {
  /* Naming dlopen itself would bring a warning to every static link. */
  void *(*open_library)(const char *, int) = dlsym ? dlsym(RTLD_DEFAULT, "dlopen") : NULL;
  void *library = open_library ? open_library("libz.so.1", RTLD_NOW | RTLD_LOCAL) : NULL;
  if (library)
    *zlib = (struct zlib){dlsym(library, "deflateInit2_"), dlsym(library, "deflateBound"),
                          dlsym(library, "deflate")};
  return library && zlib->start && zlib->bound && zlib->deflate;
}

static void *take(void *arena, unsigned count, unsigned size) {
  return arena_allocate(arena, (size_t)count * size);
}

static void leave_to_arena(void *arena, void *memory) { (void)arena, (void)memory; }

bool gzip_member(const struct zlib *zlib, struct span *bytes, struct arena *arena) {
  enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
  z_stream stream = {.zalloc = take, .zfree = leave_to_arena, .opaque = arena};
  if (zlib->start(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY,
                  ZLIB_VERSION, sizeof stream) != Z_OK)
    return false;
  stream.next_in = (const Bytef *)bytes->begin;
  stream.avail_in = (uInt)span_length(*bytes);
  stream.avail_out = (uInt)zlib->bound(&stream, stream.avail_in);
  char *member = arena_allocate(arena, stream.avail_out);
  stream.next_out = (Bytef *)member;
  if (!member || zlib->deflate(&stream, Z_FINISH) != Z_STREAM_END)
    return false;
  *bytes = (struct span){member, (char *)stream.next_out};
  return true;
}
