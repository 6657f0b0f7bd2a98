#include "os/before_libc.h"

#include "abi/abi.h"
#include "shared/base/arena.h"
#include "os/executable.h"
#include "os/message.h"
#include "os/system.h"

#include <link.h>
#include <string.h>

/* Room for what libc's own code reads beside the thread pointer, such as the stack's canary. */
enum { CONTROL_BLOCK_SIZE = 4096 };

static char *temporary_pointer;

bool is_before_libc(void) { return temporary_pointer && thread_pointer() == temporary_pointer; }

/* NOLINTNEXTLINE(readability-redundant-declaration) */
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

/* The first of that type in this copy's own executable or library, or NULL. */
static const ElfW(Phdr) * own_segment(uint32_t type) {
  const ElfW(Phdr) *table = (const void *)((const char *)&__ehdr_start + __ehdr_start.e_phoff);
  for (size_t i = 0; i < __ehdr_start.e_phnum; i++)
    if (table[i].p_type == type)
      return &table[i];
  return NULL;
}

static void fill_tls(char *pointer, const ElfW(Phdr) * tls) {
  memcpy(pointer + tls_offset_of_executable(tls->p_memsz, tls->p_align),
         (const char *)&__ehdr_start + (tls->p_vaddr - own_segment(PT_LOAD)->p_vaddr),
         tls->p_filesz);
}

static void set_up_temporary_tls(const ElfW(Phdr) * tls) {
  size_t reach =
      (tls->p_memsz + 2 * tls->p_align + CONTROL_BLOCK_SIZE) & -(size_t)CONTROL_BLOCK_SIZE;
  temporary_pointer = (char *)required(pages_allocate(2 * (reach + CONTROL_BLOCK_SIZE))) + reach;
  fill_tls(temporary_pointer, tls);
  set_thread_pointer(temporary_pointer);
}

/* A dynamic executable's TLS is all zeros while resolvers run, since the loader fills it only after
   them. Counted code that a resolver calls would take that for the address of its counts. */
static void prepare_tls(void) {
  static bool is_done;
  const ElfW(Phdr) *tls = is_done ? NULL : own_segment(PT_TLS);
  is_done = true;
  if (tls && !has_thread_pointer())
    set_up_temporary_tls(tls);
  else if (tls && own_segment(PT_INTERP) && is_in_executable())
    fill_tls(thread_pointer(), tls);
}

/* The linker may put a resolver of the program's before the one below. */
void ABI_BEFORE_RESOLVER(void) { prepare_tls(); }

static void do_nothing(void) {}

/* Only an ifunc's resolver runs early enough. */
__attribute__((used)) static void (*run_before_tls(void))(void) {
  prepare_tls();
  return do_nothing;
}

static void resolved_early(void) __attribute__((ifunc("run_before_tls")));
__attribute__((used, section(".init_array"))) static void (*keeps_resolver)(void) = resolved_early;
