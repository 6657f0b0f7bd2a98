/* Copies of the runtime cannot meet through a symbol: an executable exports
   none by default, and a library may be closed and opened again.

   If the executable has a copy, the state is that copy's variable, and an ELF note leads
   to it. Otherwise it sits just after an empty, named mapping, which /proc/self/maps shows. */
#include "core/executable.h"
#include "core/message.h"
#include "core/process.h"
#include "core/system.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

/* The build sets RUNTIME_LAYOUT from the headers, so that copies from different
   releases leave each other alone. */
#define MARKER_NAME "instr-state-" ABI_QUOTE(RUNTIME_LAYOUT)

enum { MARKER_SIZE = 64 * 1024 };

static struct process own_state __attribute__((used));

struct state_note {
  ElfW(Nhdr) header;
  char name[8];
  int32_t distance; /* from here to the state */
};

// clang-format off
__asm__(".pushsection .note.instr, \"a\", %note\n"
        ".balign 4\n"
        "own_note: .long 6, 4, " ABI_QUOTE(RUNTIME_LAYOUT) "\n"
        ".asciz \"instr\"\n"
        ".balign 4\n"
        ".long own_state - .\n"
        ".popsection");
// clang-format on
extern const struct state_note own_note __attribute__((visibility("hidden")));

static struct process *find_in_executable(void) {
  struct span notes;
  for (size_t next = 0; next_executable_segment(PT_NOTE, &next, &notes);)
    for (; span_length(notes) >= sizeof own_note; notes.begin += sizeof(uint32_t)) {
      const struct state_note *note = (const void *)notes.begin;
      if (memcmp(note, &own_note, offsetof(struct state_note, distance)) == 0)
        return (struct process *)((uintptr_t)&note->distance + note->distance);
    }
  return NULL;
}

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

struct process *process_find(void) {
  struct process *found = find_in_executable();
  if (found)
    return found;
  uintptr_t marker = find_marker();
  return (struct process *)((marker ? marker : make_marker()) + MARKER_SIZE);
}
