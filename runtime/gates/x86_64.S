#include "os/x86_64_stub.inc"

        stub    ABI_GATE, gate_hook, 1
