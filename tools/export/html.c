/* The page is a fixed viewer, from html/, and the run as JSON in script elements. */
#include "export/html.h"

#include "export/html/data.h"
#include "report/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* From html/assets.S. */
extern const char html_before_data[], html_after_data[];

/* With no `<` in it, no text can end its script element or open a comment. */
static int drain_escaped(void *target, const char *bytes, size_t size) {
  struct sink *page = target;
  const char *end = bytes + size;
  for (const char *bracket; (bracket = memchr(bytes, '<', (size_t)(end - bytes)));
       bytes = bracket + 1) {
    sink_bytes(page, bytes, (size_t)(bracket - bytes));
    sink_text(page, "\\u003c");
  }
  sink_bytes(page, bytes, (size_t)(end - bytes));
  return page->error;
}

static void close_script(struct sink *page, struct sink *json) {
  if (sink_flush(json) && !page->error)
    page->error = json->error;
  sink_text(page, "</script>\n");
}

/* Each file has its own element, so the viewer parses only those that are opened. */
static void write_sources(struct sink *page, struct sink *json, struct source_files *files) {
  for (size_t i = 0; i < files->table.count; i++) {
    char *text = source_file_read(files, files->table.rows[i]);
    if (!text)
      continue;
    sink_text(page, "<script type=\"application/json\" id=\"source-");
    sink_unsigned(page, i);
    sink_text(page, "\">");
    json_write_string(json, text);
    close_script(page, json);
    free(text);
  }
}

void export_html(struct sink *sink, const struct snapshot *snapshot) {
  char buffer[8192];
  struct sink json = {
      .buffer = buffer, .capacity = sizeof buffer, .drain = drain_escaped, .target = sink};
  struct source_files files = {0};
  if (source_files_gather(&files, snapshot)) {
    sink_text(sink, html_before_data);
    write_sources(sink, &json, &files);
    sink_text(sink, "<script type=\"application/json\" id=\"report\">");
    write_page_data(&json, snapshot, &files);
    close_script(sink, &json);
    sink_text(sink, html_after_data);
  } else {
    sink->error = ENOMEM;
  }
  arena_free(&files.arena);
}
