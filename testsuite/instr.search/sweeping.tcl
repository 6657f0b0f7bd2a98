# What the tests of instr sweep share.

# Each finding as FAILURE:FUNCTION:RUNS, after the status. The report stays in found.json.
proc findings {arguments} {
    sh "instr sweep --format=json $arguments >found.json && echo 0 || echo \$?
        jq -r '.groups\[\] | select(.finding) | \"\\(.failure):\\(\[.failure_stack\[\] |
            select((.file | test(\"instr.search|/work/\\\\d+/\")) and .function != \"get\")\]\[0\].function):\\(.hits | length)\"' found.json"
    join [split $::out \n]
}
proc found {filter} { sh "jq -rc '$filter' found.json" }
# The status, then each finding as FAILURE:CALL:RUNS, where CALL is the function that was failed.
proc results_of {arguments} {
    findings $arguments
    concat [lindex [split $::out \n] 0] [lsort [split [found {.groups[] | select(.finding) |
        "\(.failure):\(.site | sub(" (in|at) .*"; "") | sub(" "; "-")):\(.hits | length)"}] \n]]
}
proc replay_status {} { sh {sh -c "$(jq -r '.groups[0].replay' found.json)" &>replayed && echo 0 || echo $?} }

# Builds a program, without instr, from some declarations and the body of its main.
proc program {name declarations body {flags -O0}} {
    set suffix [expr {[regexp {std::|\mnew\M} "$declarations $body"] ? "cc" : "c"}]
    set headers {dlfcn.h errno.h fcntl.h pthread.h signal.h stdint.h stdio.h stdlib.h string.h
        sys/mman.h sys/resource.h sys/socket.h sys/stat.h sys/uio.h sys/wait.h ucontext.h unistd.h}
    if {$suffix eq "cc"} { lappend headers fstream iostream new string }
    write_file $name.$suffix "[join [lmap header $headers { string cat "#include <$header>" }] \n]
        static void *volatile kept;
        static void careless(void) { kept = malloc(1); *(volatile char *)kept = 0; free(kept); }
        static void careful(void) { free(kept = malloc(1)); kept = 0; }
        static int drops(void) {
          void *volatile first = malloc(10);
          void *volatile second = first ? malloc(20) : 0;
          if (!second) return first = 0, 1;
          free(first), free(second);
          return 0;
        }
        $declarations
        int main(int count, char **words) { $body }"
    sh "\$[expr {$suffix eq "c" ? "GCC" : "GXX"}] -w -g -D_GNU_SOURCE -pthread $name.$suffix $flags -o $name"
}

# The status, whether it is complete, and each reason why not.
proc verdict_of {arguments} {
    sh "instr sweep --format=json $arguments >found.json && echo 0 || echo \$?
        jq -r '.complete, .untested\[\].reason' found.json"
    join [split $::out \n]
}
