#include "reports.h"

#include <stdlib.h>
#include <string.h>

struct reading {
  struct note note; /* has a text while it is being read */
  bool stack_is_over;
  uint64_t count;
  pid_t pid;
  void (*add)(void *, struct note);
  void *context;
};

static void finish(struct reading *reading) {
  if (reading->note.text)
    reading->add(reading->context, reading->note);
  reading->note = (struct note){0};
}

static void begin(struct reading *reading, enum note_kind kind, const char *text, int64_t number) {
  finish(reading);
  reading->stack_is_over = false;
  /* After all that the process noted itself, in the file's order. */
  reading->note = (struct note){.kind = kind,
                                .text = text,
                                .number = number,
                                .pid = reading->pid,
                                .time = INT64_MAX + reading->count++};
}

/* It ends in (MODULE+0xADDRESS), since the sanitizers are told not to name it. Only a report's
   first stack is taken. */
static void read_frame(struct reading *reading, char *line) {
  char *module = strstr(line, "(/");
  char *address = module ? strrchr(module, '+') : NULL;
  if (!address || !reading->note.text || reading->stack_is_over)
    return;
  *address = '\0';
  stack_add(&reading->note.stack, module + 1, strtoull(address + 1, NULL, 16));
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
  reading->stack_is_over |= reading->note.stack.count > 0;
  const char *leak = strstr(line, "irect leak of ");
  char *sanitizer = strstr(line, "Sanitizer: ");
  if (leak) {
    begin(reading, *line == 'D' ? NOTE_LEAK : NOTE_INDIRECT_LEAK, "leak",
          strtoll(leak + strlen("irect leak of "), NULL, 10));
    const char *blocks = strstr(leak, " in ");
    reading->note.blocks = blocks ? strtoll(blocks + strlen(" in "), NULL, 10) : 1;
  } else if (strstr(line, "LeakSanitizer has encountered a fatal error")) {
    begin(reading, NOTE_NO_LEAK_CHECK, "", 0);
  } else if (sanitizer && strncmp(line, "SUMMARY: ", strlen("SUMMARY: ")) == 0) {
    if (reading->note.kind == NOTE_REPORT)
      reading->note.text = name_in(sanitizer + strlen("Sanitizer: "));
    finish(reading);
  } else if (strstr(line, ": runtime error: ")) {
    begin(reading, NOTE_REPORT, "undefined-behavior", 0);
  } else if (sanitizer && !strstr(line, "detected memory leaks") &&
             (strstr(line, "ERROR: ") || strstr(line, "WARNING: Thread"))) {
    begin(reading, NOTE_REPORT, "sanitizer error", 0);
  }
}

void read_reports(char *log, pid_t pid, void (*add)(void *, struct note), void *context) {
  struct reading reading = {.pid = pid, .add = add, .context = context};
  for (char *line; (line = strsep(&log, "\n"));)
    read_line(&reading, line);
  finish(&reading);
}
