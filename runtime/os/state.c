#include "os/state.h"

struct os_state *os;
