/* The program's own ELF image, as the kernel has mapped it. */
#ifndef INSTR_OS_EXECUTABLE_H
#define INSTR_OS_EXECUTABLE_H

#include "shared/base/span.h"

/* Finds its next segment of a PT_ type. *next is zero at first. */
bool next_executable_segment(uint32_t type, size_t *next, struct span *segment);

/* Whether it takes one of these functions from a library. Each name in the list ends in
   a zero byte, and an empty one ends the list. */
bool executable_imports_any(const char *names);

/* An executable that is not position-independent takes the address of a library's function to be
   that of its own PLT entry. Returns the function's symbol if this is such an address, or NULL. */
const char *import_with_address(uintptr_t address);

/* An ELF note that leads to something in a copy of the runtime. Its type is RUNTIME_LAYOUT, which
   the build sets from the code, so that copies from different releases leave each other alone. */
struct runtime_note {
  uint32_t header[3];
  char name[8];
  int32_t distance; /* from here */
};

#define NOTE_TEXT_(number) #number
#define NOTE_TEXT(number) NOTE_TEXT_(number)
/* `name` has six letters. */
#define LEAVE_NOTE(note, name, target)                                                             \
  __asm__(".pushsection .note.instr, \"a\", %note\n.balign 4\n" #note ": .long 7, 4, " NOTE_TEXT(  \
      RUNTIME_LAYOUT) "\n.asciz \"" name "\"\n.balign 4\n.long " #target " - .\n.popsection");     \
  extern const struct runtime_note note __attribute__((visibility("hidden")))

/* What the executable's note of the same name and type leads to, or NULL. */
void *follow_note_in_executable(const struct runtime_note *own);

/* Whether this copy of the runtime is the executable's, and whether it can never be unloaded. */
bool is_in_executable(void);
bool stays_loaded(void);
/* Whether this copy is known to have come with the program, and not by dlopen. */
bool was_loaded_at_start(void);

/* Whether this is known to be the address of a constant in the executable, or in a library that
   came with it. Those are never unloaded. */
bool is_lasting_constant(const void *address);

/* After dlmopen, or dlopen in a static program, a copy has a second libc, which hands out the
   first one's pthread keys again. Call find_namespace from a constructor; until then it is unsure.
 */
void find_namespace(void);
bool may_use_keys(void);

#endif
