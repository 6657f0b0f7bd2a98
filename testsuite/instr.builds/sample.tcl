# A library and a program that uses it, for each build system to build.

proc write_sample {} {
    write_file src/square.c "int square(int x) { return x * x; }\n"
    write_file src/main.c "int square(int);\nint main(void) { return square(2) + square(3) - 13; }\n"
}
set sample_calls "main=1 square=2"

# The main job, with the copy of instr whose commands are in this folder.
proc check_main_job {bin} {
    write_sample
    ok "counts and gates" "export PATH='$bin':/usr/bin:/bin INSTR_FLAGS=gate=square
        instr-gcc -shared -fPIC src/square.c -o libsquare.so &&
        INSTR_RUNTIME=shared instr cc src/main.c ./libsquare.so -o prog &&
        ! INSTR_COUNTER=square:0:1 ./prog && ./prog && instr report"
    check_match "and reports" $::out {2 .* square .*1 .* main }
}
