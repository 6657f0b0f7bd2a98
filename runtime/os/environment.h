/* The program's names, and the INSTR_ variables. */
#ifndef INSTR_OS_ENVIRONMENT_H
#define INSTR_OS_ENVIRONMENT_H

/* Without their folders: the file that was run, and argv[0]. For a script that starts with #!,
   the first is the script and the second its interpreter. */
const char *program_name(void);
const char *interpreter_name(void);

/* Each NAME=VALUE, up to a NULL. */
char **environment_entries(void);

/* NULL if that entry is another variable's. */
const char *value_of_entry(const char *entry, const char *variable);

/* NULL if the variable is unset or empty. */
const char *setting(const char *variable);

#endif
