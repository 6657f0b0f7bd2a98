#include "export/html.h"

void export_html(struct sink *sink, const struct snapshot *snapshot) { (void)sink, (void)snapshot; }
