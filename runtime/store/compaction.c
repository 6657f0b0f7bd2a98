/* Replaces the live data file by its compact form, as the process exits. */
#include "os/pages.h"
#include "os/system.h"
#include "shared/rows/compact.h"
#include "store/store.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

struct replacement {
  const struct compact_file *file;
  struct stat status;
};

static int write_replacement(long file, void *context) {
  struct replacement *replacement = context;
  SYSTEM(fstat, file, &replacement->status);
  return write_all(file, replacement->file->bytes, replacement->file->size, 0);
}

/* What may still change must do so in the new file, and at its old address. */
static int map_replacement(const struct chunk_list *list) {
  long file = store_open_file();
  if (file < 0)
    return (int)-file;
  int error = map_in_place(store->header, page_size(), file, 0);
  for (size_t i = 0, offset = page_size(); !error && i < list->count; i++)
    if (!is_bundled(list->chunks[i])) {
      size_t size = chunk_span(list->chunks[i], page_size());
      error = map_in_place(list->chunks[i], size, file, offset);
      offset += size;
    }
  SYSTEM(close, file);
  return error;
}

bool store_compact(const struct chunk_list *list) {
  ASSERT(holds_lock());
  struct arena scratch = {0};
  struct compact_file compact = {.alignment = page_size()};
  struct replacement replacement = {.file = &compact};
  struct new_file file = {.name = store->path + strlen(store->folder.path) + 1,
                          .fill = write_replacement,
                          .context = &replacement,
                          .replaces = true};
  if (store->header->completed_chunks != list->count ||
      !profile_compact(&compact, store->header, list->chunks, list->count, &scratch) ||
      run_folder_put(&store->folder, &file, &scratch) != 0) {
    arena_free(&scratch);
    return false;
  }
  store->is_compacted = true;
  store->inode = replacement.status.st_ino;
  int error = map_replacement(list);
  if (error)
    store_complain(store->path, error);
  /* A later report of this process needs the counts, so the memory is kept. */
  struct chunk *chunk;
  for (struct span rest = payload_bytes(compact.bundle); (chunk = take_bundled_chunk(&rest));)
    if (chunk->kind != CHUNK_NAMES)
      chunk_push(&store->other_chunks, chunk);
  return true;
}

/* A new file would add a fifth to the time of a small program's process, and save one page. */
enum { MOST_PAGES_LEFT_ALONE = SMALLEST_COMPACT_PAGES + 1 };

bool store_may_compact(void) {
  struct stat status = {0};
  return store->path && !store_is_borrowed() && !store->reserve.size && !store->is_compacted &&
         !(store->header->flags & (PROFILE_INCOMPLETE | PROFILE_LENT)) &&
         store->header->reserved_size > MOST_PAGES_LEFT_ALONE * page_size() &&
         SYSTEM(newfstatat, AT_FDCWD, store->path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         status.st_ino == store->inode;
}
