#include "reports.h"

#include "base/cli.h"

#include <stdlib.h>
#include <string.h>

struct reading {
  struct trace *trace;
  const struct traced_process *process;
  size_t first_note;       /* of this log */
  struct note note;        /* has a text while it is being read */
  struct raw_stack *stack; /* that the next frame belongs to, or NULL */
};

static void finish(struct reading *reading) {
  if (reading->note.text)
    trace_add_note(reading->trace, reading->note);
  reading->note = (struct note){0};
  reading->stack = NULL;
}

static void begin(struct reading *reading, enum note_kind kind, const char *text, int64_t number) {
  finish(reading);
  reading->stack = raw_stack_new(&reading->trace->arena);
  reading->note = (struct note){kind, reading->process, number, 1, text, .stack = reading->stack};
}

/* Each of LeakSanitizer's checks lists all the leaks, so only the last one counts. */
static void forget_leaks(struct reading *reading) {
  finish(reading);
  struct trace *trace = reading->trace;
  size_t kept = reading->first_note;
  for (size_t i = kept; i < trace->note_count; i++)
    if (trace->notes[i].kind != NOTE_LEAK && trace->notes[i].kind != NOTE_INDIRECT_LEAK)
      trace->notes[kept++] = trace->notes[i];
  trace->note_count = kept;
}

/* It is `#N (MODULE+0xADDRESS)`, as the sanitizers are told. A relative path is the loader's, from
   the folder that the program started in. */
static void read_frame(struct reading *reading, char *line) {
  char *module = strchr(line, '(');
  char *address = module ? strrchr(module, '+') : NULL;
  if (!address || !reading->stack || module[1] == '<')
    return;
  *address = '\0';
  const char *folder = module[1] == '/' ? NULL : reading->process->words.begin;
  const char *path =
      ARENA_JOIN(&reading->trace->arena, folder ? folder : "", folder ? "/" : "", module + 1);
  raw_stack_add(reading->stack, (struct file_place){path, strtoull(address + 1, NULL, 16),
                                                    strcmp(path, reading->process->program) == 0});
}

/* The words up to a place, as in "data race (/bin/prog+0x12)" and "SEGV prog.c:3". */
static const char *name_in(char *summary) {
  char *end = summary;
  while (*end &&
         (end == summary || *end != ' ' || strcspn(end + 1, "(/:.") >= strcspn(end + 1, " ")))
    end++;
  *end = '\0';
  return summary;
}

static void read_line(struct reading *reading, char *line) {
  line += strspn(line, " ");
  if (*line == '#') {
    read_frame(reading, line);
    return;
  }
  if (reading->stack && reading->stack->count)
    reading->stack = NULL;
  if (has_prefix(line, "freed by thread") && reading->note.text)
    reading->stack = reading->note.other_stack = raw_stack_new(&reading->trace->arena);
  const char *leak = strstr(line, "irect leak of ");
  char *sanitizer = strstr(line, "Sanitizer: ");
  if (strstr(line, "detected memory leaks")) {
    forget_leaks(reading);
  } else if (leak) {
    begin(reading, *line == 'D' ? NOTE_LEAK : NOTE_INDIRECT_LEAK, "leak",
          strtoll(leak + strlen("irect leak of "), NULL, 10));
    const char *blocks = strstr(leak, " in ");
    reading->note.count = blocks ? strtoll(blocks + strlen(" in "), NULL, 10) : 1;
  } else if (strstr(line, "LeakSanitizer has encountered a fatal error") ||
             strstr(line, "Too many leaks!")) {
    begin(reading, NOTE_NO_LEAK_CHECK, "", 0);
  } else if (sanitizer && strncmp(line, "SUMMARY: ", strlen("SUMMARY: ")) == 0) {
    if (reading->note.kind == NOTE_REPORT)
      reading->note.text = name_in(sanitizer + strlen("Sanitizer: "));
    finish(reading);
  } else if (strstr(line, ": runtime error: ")) {
    begin(reading, NOTE_REPORT, "undefined-behavior", 0);
  } else if (sanitizer && (strstr(line, "ERROR: ") || strstr(line, "WARNING: Thread"))) {
    begin(reading, NOTE_REPORT, "sanitizer error", 0);
  }
}

void read_reports(struct trace *trace, char *log, const struct traced_process *process) {
  struct reading reading = {trace, process, .first_note = trace->note_count};
  for (char *line; (line = strsep(&log, "\n"));)
    read_line(&reading, line);
  finish(&reading);
}
