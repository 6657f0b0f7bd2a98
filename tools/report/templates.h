/* Which functions are instances of one template: those with one name, from one definition. */
#ifndef INSTR_TOOLS_REPORT_TEMPLATES_H
#define INSTR_TOOLS_REPORT_TEMPLATES_H

#include "shared/rows/snapshot.h"

struct templates {
  struct arena arena;
  struct table instances;
  struct table definitions;
};

/* `templates` starts zeroed, and points into the snapshot. Free its arena afterwards. */
void find_templates(struct templates *templates, const struct snapshot *snapshot);

/* A symbol for all the instances together. It is `name`, unless their line defines that twice.
   Then it is one instance's, followed by a + and the number of any others. */
const char *template_symbol(const struct templates *templates, const char *name, const char *symbol,
                            const char *file);

#endif
