/* The reports that a process writes of itself. They are made from memory, so
   they are whole even if the live data file is not. */
#ifndef INSTR_PROCESS_OWN_REPORT_H
#define INSTR_PROCESS_OWN_REPORT_H

/* Writes STEM.txt, STEM.json or to stderr, as `choices` say. The files go in the run
   folder, or its `subfolder`. Returns 0 or an errno value. Needs the lock. */
int write_reports(const char *subfolder, const char *stem, unsigned choices);

#endif
