/* Gives every trial the same standard input. */
#ifndef INSTR_TOOLS_TRIAL_INPUT_H
#define INSTR_TOOLS_TRIAL_INPUT_H

/* A path that a child process can open to read our own input from its start:
   the file that it is, a copy of what was piped in, or else /dev/null. */
char *trial_input_path(void);

#endif
