#include "os/aarch64_stub.inc"

        stub    ABI_GATE, gate_hook
