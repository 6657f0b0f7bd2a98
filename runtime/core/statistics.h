#ifndef INSTR_CORE_STATISTICS_H
#define INSTR_CORE_STATISTICS_H

/* As instr_stats_reset, with the lock held. */
void statistics_reset(void);

#endif
