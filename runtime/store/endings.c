/* While a forked child has recorded no ending, its start time stands in its parent's header. From
   that and the pid, the parent can name the child's file. */
#include "store/endings.h"

#include "os/system.h"

#include <fcntl.h>
#include <sys/stat.h>

static _Atomic uint64_t *place_of_child(struct profile_header *parent, long pid) {
  return &parent->children[pid % PROFILE_CHILDREN];
}

void store_set_ending(enum process_ending ending, uint64_t exit_status) {
  struct profile_header *header = store->header;
  header->exit_status = exit_status & UINT8_MAX;
  header->ending = ending;
  if (!store->parent_header || store_is_borrowed())
    return;
  _Atomic uint64_t *place = place_of_child(store->parent_header, header->pid);
  if (ending == END_UNSEEN && !(header->flags & PROFILE_FINISHED))
    *place = header->started;
  else
    atomic_compare_exchange_strong(place, &(uint64_t){header->started}, 0);
}

/* Returns whether the file is there. */
static bool write_ending(long folder, const char *name, uint32_t ending, uint64_t exit_status) {
  long file = SYSTEM(openat, folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0)
    return false;
  struct stat status = {0};
  SYSTEM(fstat, file, &status);
  if (status.st_nlink == 1) {
    write_all(file, &exit_status, sizeof exit_status, offsetof(struct profile_header, exit_status));
    write_all(file, &ending, sizeof ending, offsetof(struct profile_header, ending));
  }
  SYSTEM(close, file);
  return true;
}

void store_note_reaped_child(long pid, enum process_ending ending, uint64_t exit_status) {
  uint64_t started = store->file_header ? *place_of_child(store->file_header, pid) : 0;
  if (!started)
    return;
  char buffer[FILE_NAME_SIZE];
  struct sink name = sink_into(buffer, sizeof buffer);
  write_stem(&name, store->header->program, store->header->host, pid, started);
  sink_text(&name, PROFILE_SUFFIX);
  uint64_t signals = signals_block();
  long folder = SYSTEM(openat, AT_FDCWD, store->folder.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  /* With no such file, the place is that of another child, whose pid has the same remainder. */
  if (folder >= 0 && write_ending(folder, sink_string(&name), ending, exit_status))
    atomic_compare_exchange_strong(place_of_child(store->file_header, pid), &started, 0);
  if (folder >= 0)
    SYSTEM(close, folder);
  signals_restore(signals);
}
