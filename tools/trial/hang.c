#include "hang.h"

#include "base/cli.h"
#include "base/files.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

struct inspection {
  struct observations *seen;
  pid_t pid;
  struct arena *arena;
  Dwfl *session;
  struct raw_stack *stack;
};

static int take_frame(Dwfl_Frame *frame, void *argument) {
  struct inspection *process = argument;
  Dwarf_Addr address;
  bool interrupted;
  if (!dwfl_frame_pc(frame, &address, &interrupted))
    return DWARF_CB_ABORT;
  address -= !interrupted;
  Dwfl_Module *module = dwfl_addrmodule(process->session, address);
  Dwarf_Addr bias;
  const char *path = module && dwfl_module_getelf(module, &bias)
                         ? dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
                         : "";
  if (*path == '/')
    raw_stack_add(process->stack,
                  (struct file_place){arena_string(process->arena, path), address - bias, false});
  return process->stack->count < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static int take_thread(Dwfl_Thread *thread, void *argument) {
  struct inspection *process = argument;
  char *status = (char *)read_file(arena_format(process->arena, "/proc/%d/task/%d/status",
                                                process->pid, dwfl_thread_tid(thread)))
                     .begin;
  process->stack = raw_stack_new(process->arena);
  struct observed_thread added = {process->pid, status && strstr(status, "State:\tR"),
                                  process->stack};
  free(status);
  dwfl_thread_getframes(thread, take_frame, process);
  struct observations *seen = process->seen;
  seen->threads = make_room(seen->threads, seen->thread_count, sizeof added);
  seen->threads[seen->thread_count++] = added;
  return DWARF_CB_OK;
}

void observe_threads(struct observations *seen, pid_t pid, struct arena *arena) {
  static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                           .find_debuginfo = dwfl_build_id_find_debuginfo};
  Dwfl *session = dwfl_begin(&callbacks);
  if (dwfl_linux_proc_report(session, pid) == 0 && dwfl_report_end(session, NULL, NULL) == 0 &&
      dwfl_linux_proc_attach(session, pid, false) == 0)
    dwfl_getthreads(session, take_thread, &(struct inspection){seen, pid, arena, session, NULL});
  dwfl_end(session);
}
