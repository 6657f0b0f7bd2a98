/* Apart, so that a program with no gates links none of their code. */
#include "core/x86_64_stub.inc"

        stub    ABI_GATE, gate_hook, 1
