#include "os/before_libc.h"

#include "shared/base/arena.h"
#include "os/message.h"
#include "os/system.h"

#include <link.h>
#include <string.h>

/* Room for what libc's own code reads beside the thread pointer, such as the stack's canary. */
enum { CONTROL_BLOCK_SIZE = 4096 };

static char *temporary_pointer;

bool is_before_libc(void) { return temporary_pointer && thread_pointer() == temporary_pointer; }

static void set_up_temporary_tls(void) {
  extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
  const char *file = (const char *)&__ehdr_start;
  const ElfW(Phdr) *table = (const void *)(file + __ehdr_start.e_phoff);
  const ElfW(Phdr) *first = NULL;
  const ElfW(Phdr) *tls = NULL;
  for (size_t i = __ehdr_start.e_phnum; i-- > 0;) {
    first = table[i].p_type == PT_LOAD ? &table[i] : first;
    tls = table[i].p_type == PT_TLS ? &table[i] : tls;
  }
  if (!first || !tls)
    return;
  size_t reach =
      (tls->p_memsz + 2 * tls->p_align + CONTROL_BLOCK_SIZE) & -(size_t)CONTROL_BLOCK_SIZE;
  temporary_pointer = (char *)required(pages_allocate(2 * (reach + CONTROL_BLOCK_SIZE))) + reach;
  memcpy(temporary_pointer + tls_offset_of_executable(tls->p_memsz, tls->p_align),
         file + (tls->p_vaddr - first->p_vaddr), tls->p_filesz);
  set_thread_pointer(temporary_pointer);
}

static void do_nothing(void) {}

/* Only an ifunc's resolver runs early enough. */
__attribute__((used)) static void (*run_before_tls(void))(void) {
  if (!has_thread_pointer())
    set_up_temporary_tls();
  return do_nothing;
}

static void resolved_early(void) __attribute__((ifunc("run_before_tls")));
__attribute__((used, section(".init_array"))) static void (*keeps_resolver)(void) = resolved_early;
