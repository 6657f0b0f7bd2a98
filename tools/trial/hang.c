#include "hang.h"

#include "trace.h"

#include <dirent.h>
#include <elfutils/libdwfl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct inspection {
  const char *folder;
  pid_t pid;
  char *maps;
};

static int take_frame(Dwfl_Frame *frame, void *argument) {
  struct trace_note *note = argument;
  Dwarf_Addr address;
  bool interrupted;
  if (!dwfl_frame_pc(frame, &address, &interrupted))
    return DWARF_CB_ABORT;
  note->frames[note->depth++] = address - !interrupted;
  return note->depth < TRACE_MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static int note_thread(Dwfl_Thread *thread, void *argument) {
  struct inspection *process = argument;
  pid_t id = dwfl_thread_tid(thread);
  struct trace_note note = {
      .pid = process->pid, .time = INT64_MAX / 2 + (uint64_t)id, .kind = NOTE_THREAD, .number = id};
  char *status = read_whole(format_text("/proc/%d/task/%d/status", process->pid, id)).string;
  note.text[0] = strstr(status, "State:\tR") ? 'R' : 'S';
  free(status);
  dwfl_thread_getframes(thread, take_frame, &note);
  char *path = format_text("%s/" TRACE_NOTE_FILE "thread-%d", process->folder, id);
  FILE *file = fopen(path, "we");
  if (file) {
    fwrite(&note, sizeof note, 1, file);
    fputs(process->maps, file);
    fclose(file);
  }
  free(path);
  return DWARF_CB_OK;
}

static void note_threads(const char *folder, pid_t pid) {
  static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                           .find_debuginfo = dwfl_build_id_find_debuginfo};
  char *maps = read_whole(format_text("/proc/%d/maps", pid)).string;
  Dwfl *session = dwfl_begin(&callbacks);
  if (dwfl_linux_proc_report(session, pid) == 0 && dwfl_report_end(session, NULL, NULL) == 0 &&
      dwfl_linux_proc_attach(session, pid, false) == 0)
    dwfl_getthreads(session, note_thread, &(struct inspection){folder, pid, maps});
  dwfl_end(session);
  free(maps);
}

void note_and_end_hung_processes(const char *folder) {
  char *variable = format_text("INSTR_TRACE=%s", folder);
  pid_t *hung = NULL;
  size_t count = 0;
  DIR *listing = opendir("/proc");
  for (const struct dirent *entry; listing && (entry = readdir(listing));) {
    pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
    struct text environment = read_whole(format_text("/proc/%d/environ", pid));
    if (memmem(environment.string, environment.size, variable, strlen(variable) + 1)) {
      hung = make_room(hung, count, sizeof *hung);
      hung[count++] = pid;
      note_threads(folder, pid);
    }
    free(environment.string);
  }
  if (listing)
    closedir(listing);
  for (size_t i = 0; i < count; i++)
    kill(hung[i], SIGKILL);
  free(hung);
  free(variable);
}
