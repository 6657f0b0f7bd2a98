#include "os/x86_64_stub.inc"

        stub    ABI_ATTACH, thread_attach, 0
        stub    ABI_ATTACH_FILE, thread_attach_file, 0
        stub    ABI_ATTACH_LOOP, thread_attach_loop, 0
        stub    ABI_NEW_TARGET, count_new_target, 0
