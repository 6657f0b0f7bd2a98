#include "store/reserve.h"

#include "os/executable.h"
#include "os/message.h"
#include "os/pages.h"
#include "os/environment.h"
#include "os/system.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { MEBIBYTE = 1 << 20, USUAL_MEBIBYTES = 16, MOST_MEBIBYTES = 65536 };

/* Most programs never need a reserve, and their files should stay small. */
static bool may_give_up_rights(void) {
  struct rlimit address_space = {0};
  return getauxval(AT_EUID) == 0 &&
         executable_imports_any("setuid\0seteuid\0setreuid\0setresuid\0chroot\0") &&
         SYSTEM(prlimit64, 0, RLIMIT_AS, 0, &address_space) == 0 &&
         address_space.rlim_cur == RLIM_INFINITY;
}

void reserve_choose_size(struct reserve *reserve) {
  const char *value = setting("INSTR_RESERVE");
  int64_t mebibytes;
  struct parse_error error;
  if (!value || !span_to_natural(span_of(value), &mebibytes, &error) ||
      mebibytes > MOST_MEBIBYTES) {
    if (value)
      WARN("INSTR_RESERVE=", value, " is not a number of MiB from 0 to 65536; ignoring it");
    mebibytes = may_give_up_rights() ? USUAL_MEBIBYTES : 0;
  }
  reserve->wanted_size = (size_t)mebibytes * MEBIBYTE;
}

/* With no access allowed, mlockall leaves it alone. */
void reserve_open(struct reserve *reserve, long file) {
  size_t size = reserve->wanted_size;
  bool is_sized = size && write_all(file, "", 1, (int64_t)size - 1) == 0;
  long mapped = is_sized ? SYSTEM(mmap, 0, size, PROT_NONE, MAP_SHARED, file) : -1;
  reserve->file = (char *)mapped;
  reserve->size = mapped < 0 ? 0 : size;
}

void reserve_close(struct reserve *reserve) {
  if (reserve->size)
    pages_free(reserve->file, reserve->size);
}

bool reserve_put(const struct reserve *reserve, uint64_t offset, struct chunk *chunk, size_t size,
                 bool map_back) {
  char *place = reserve->file + offset;
  if (offset + size > reserve->size || SYSTEM(mprotect, place, size, PROT_READ | PROT_WRITE) != 0)
    return false;
  /* The kernel writes to each page first. On a full disk it gets an error, not SIGBUS. */
  for (size_t page = 0; page < size; page += page_size())
    if (SYSTEM(clock_gettime, CLOCK_MONOTONIC, place + page) != 0)
      return false;
  /* The header goes last, so that no reader finds part of a chunk. */
  struct chunk header = *chunk;
  memcpy(place + sizeof header, chunk + 1, size - sizeof header);
  /* From a size of zero, mremap makes a second mapping of the same pages. */
  if (map_back && SYSTEM(mremap, place, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, chunk) < 0)
    return false;
  memcpy(place, &header, sizeof header);
  return true;
}
