/* How a process began and ended, in live data and in rows alike. Files from before these were
   recorded have the first value of each. */
#ifndef INSTR_ROWS_PROCESS_STATE_H
#define INSTR_ROWS_PROCESS_STATE_H

enum process_origin { STARTED_SOMEHOW, STARTED_BY_EXEC, STARTED_BY_FORK };

/* Of a process that did not finish by a normal exit. */
enum process_ending { END_UNSEEN, ENDED_BY_EXIT_CALL, ENDED_BY_EXEC, ENDED_BY_SIGNAL };

/* What a report says of a process. One that has recorded no end has died if it is known to have
   gone. Its state is unknown if the reader cannot see it, as from another host. */
enum process_state {
  STATE_UNKNOWN,
  STATE_FINISHED,
  STATE_LEFT_BY_EXIT_CALL,
  STATE_LEFT_BY_EXEC,
  STATE_RUNNING,
  STATE_DIED,
  STATE_COUNT
};

#endif
