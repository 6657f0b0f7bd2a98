/* How a process ended, by its own word or else by its parent's. These need no lock. */
#ifndef INSTR_STORE_ENDINGS_H
#define INSTR_STORE_ENDINGS_H

#include "store/store.h"

/* Makes no system call. */
void store_set_ending(enum process_ending ending, uint64_t exit_status);
/* Writes in the file of a forked child that has recorded no ending. For any other child, it makes
   no system call. */
void store_note_reaped_child(long pid, enum process_ending ending, uint64_t exit_status);

#endif
