/* Copies of the runtime cannot meet through a symbol: an executable exports
   none by default, and a library may be closed and opened again.

   If the executable has a copy, the state is that copy's variable, and an ELF note leads
   to it. Otherwise it sits just after an empty, named mapping, which /proc/self/maps shows. */
#include "os/executable.h"
#include "process/process.h"
#include "os/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#define MARKER_NAME "instr-state-" ABI_QUOTE(RUNTIME_LAYOUT)

enum { MARKER_SIZE = 64 * 1024 };

struct process *process;

static struct process own_state __attribute__((used));

LEAVE_NOTE(state_note, "istate", own_state);

static uintptr_t leading_hex_number(const char *text) {
  uintptr_t number = 0;
  for (; *text != '-'; text++)
    number = number * 16 + (uintptr_t)(is_digit(*text) ? *text - '0' : *text - 'a' + 10);
  return number;
}

static bool is_marker(struct span line) {
  static const char ending[] = " /memfd:" MARKER_NAME " (deleted)";
  size_t length = sizeof ending - 1;
  return span_length(line) > length && span_is((struct span){line.end - length, line.end}, ending);
}

static uintptr_t find_marker(void) {
  long maps = SYSTEM(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (maps < 0)
    return 0;
  char buffer[1024] = {0};
  char line[160] = {0};
  size_t length = 0;
  uintptr_t marker = 0;
  for (long size; !marker && (size = SYSTEM(read, maps, buffer, sizeof buffer)) > 0;)
    for (long i = 0; i < size && !marker; i++) {
      if (buffer[i] == '\n') {
        if (is_marker((struct span){line, line + length}))
          marker = leading_hex_number(line);
        length = 0;
      } else if (length < sizeof line) {
        line[length++] = buffer[i];
      }
    }
  SYSTEM(close, maps);
  return marker;
}

static uintptr_t make_marker(void) {
  void *marker = required(pages_allocate(MARKER_SIZE + sizeof(struct process)));
  long file = SYSTEM(memfd_create, MARKER_NAME, MFD_CLOEXEC);
  if (file >= 0) {
    SYSTEM(mmap, marker, MARKER_SIZE, PROT_NONE, MAP_PRIVATE | MAP_FIXED, file);
    SYSTEM(close, file);
  }
  return (uintptr_t)marker;
}

static struct process *find_or_make(void) {
  struct process *found = follow_note_in_executable(&state_note);
  if (found)
    return found;
  uintptr_t marker = find_marker();
  return (struct process *)((marker ? marker : make_marker()) + MARKER_SIZE);
}

void process_find(void) {
  static atomic_flag searching = ATOMIC_FLAG_INIT;
  if (__atomic_load_n(&process, __ATOMIC_ACQUIRE))
    return;
  while (atomic_flag_test_and_set(&searching))
    sleep_briefly();
  if (!process) {
    struct process *found = find_or_make();
    os = &found->os;
    store = &found->store;
    __atomic_store_n(&process, found, __ATOMIC_RELEASE);
  }
  atomic_flag_clear(&searching);
}
