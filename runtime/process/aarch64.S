#include "os/aarch64_stub.inc"

        stub    ABI_ATTACH, thread_attach
        stub    ABI_ATTACH_FILE, thread_attach_file
        stub    ABI_ATTACH_LOOP, thread_attach_loop
        stub    ABI_NEW_TARGET, count_new_target
