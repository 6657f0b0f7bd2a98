/* Replaces a file so that it is either as it was or whole: the new one is written beside it,
   and then renamed. There is one at a time. Both calls exit on failure. */
#ifndef INSTR_TOOLS_BASE_REPLACE_H
#define INSTR_TOOLS_BASE_REPLACE_H

/* Returns the name of an empty file to write, which an early exit removes. */
const char *replace_begin(const char *path);
void replace_commit(void);

#endif
