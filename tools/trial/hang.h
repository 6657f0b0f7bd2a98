/* Where the threads of a trial that hangs are. */
#ifndef INSTR_TOOLS_TRIAL_HANG_H
#define INSTR_TOOLS_TRIAL_HANG_H

/* Leaves a NOTE_THREAD in the trial's folder for each thread of each process that has that folder
   as its INSTR_TRACE, and then kills those, since some may have left the trial's group. */
void note_and_end_hung_processes(const char *folder);

#endif
