/* As in a library that is built without the plugin. */
#include <unistd.h>

pid_t plain_fork(void) { return fork(); }
pid_t plain_raw_fork(void) { return _Fork(); }
void plain_exit(void) { _exit(0); }
