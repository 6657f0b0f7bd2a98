# usage: tclsh sweep.tcl FOLDER [PROJECT...]
# Sweeps each project's own suite for two minutes, confirms each finding under valgrind with
# fail_one.c, and prints a table. FOLDER is as for run.tcl.

set here [file dirname [file normalize [info script]]]
foreach part {basics driver ways} { source $here/$part.tcl }

set seconds 120

proc query {place filter} { exec jq -r $filter $place/sweep.json }

# Returns its seconds of CPU time.
proc timed {name place command args} {
    shell $place [variables $name debug $place] "/usr/bin/time -qo ../time -f '%U %S' $command" {*}$args
    tcl::mathop::+ {*}[read_file $place/time]
}

# The same. The report is left in sweep.json.
proc sweep {name place options} {
    timed $name $place "instr sweep --heap --leaks --by-stack --format=json $options -- [field $name suite]" \
        >$place/sweep.json 2>$place/sweep.log
}

# The text of each file that fail_one.c has had written.
proc logs_of {name place command hit args} {
    file delete {*}[glob -nocomplain $place/valgrind.*]
    shell $place [list {*}[variables $name debug $place] LD_PRELOAD=$::folder/fail_one.so FAIL_LOG=$place/valgrind \
        FAIL_COMMAND=$command FAIL_HIT=$hit {*}$args] [field $name suite] >& $place/confirm.log
    lmap log [glob -nocomplain $place/valgrind.*] { read_file $log }
}

# Some process must exit 0 with an output that none has when nothing fails.
proc has_wrong_output {name place command hit file} {
    set shown FAIL_SHOWS_OUTPUT=[expr {$file eq "stdout" ? "/proc/self/fd/1" : [file join $place tree $file]}]
    if {![info exists ::usual_outputs($command$file)]} {
        set ::usual_outputs($command$file) [logs_of $name $place $command -1 $shown]
    }
    foreach output [logs_of $name $place $command $hit $shown] {
        if {[string match "*\nstatus 0\n" $output] && $output ni $::usual_outputs($command$file)} { return 1 }
    }
    return 0
}

# Valgrind's reports, without what differs from run to run.
proc valgrind_reports {name place command hit} {
    set text [join [logs_of $name $place $command $hit]]
    regsub -all {==\d+== ?|0x[0-9A-F]+| in loss record [^\n]*} $text "" text
    split [string map [list "\n\n" \0] $text] \0
}

# A report must be of the same kind, name the same line, and be missing when nothing fails. Where a
# bad access leads depends on what is in memory, so for a SIGSEGV it may be at any line. For wrong
# output, `line` is the name of that output.
proc is_confirmed {name place command hit failure line} {
    if {$failure eq "wrong-output"} { return [has_wrong_output $name $place $command $hit $line] }
    if {![info exists ::usual_reports($command)]} {
        set ::usual_reports($command) [valgrind_reports $name $place $command -1]
    }
    set kinds {leak "ly lost" timeout SIGALRM descriptor-leak "Open file descriptor"}
    set kind [expr {[dict exists $kinds $failure] ? [dict get $kinds $failure] : "Invalid |Process terminating"}]
    foreach report [valgrind_reports $name $place $command $hit] {
        set is_there [expr {[string first $line $report] >= 0 || $failure eq "timeout" ||
            ($failure eq "SIGSEGV" && [regexp "Invalid (read|write)" $report])}]
        if {$is_there && [regexp $kind $report] && $report ni $::usual_reports($command)} { return 1 }
    }
    return 0
}

# Returns how many are confirmed. A temporary name among the arguments matches any other.
proc confirm_findings {name place} {
    set findings [query $place {.groups[] | select(.finding) | . as $group
        | ([.failure_stack[] | select((.system | not) and .file != "")][0] // {file: "", line: 0}) as $frame
        | [(.command | map(if test("^/tmp/tmp") then "*" else gsub("(?<sign>[][*?\\\\])"; "\\\(.sign)") end) | join(" ")),
            .hits[.positions | index($group.position)], .failure,
            (.difference // "(\($frame.file | sub(".*/"; "")):\($frame.line))" | sub(": .*"; ""))] | map(tostring) | join("\u0001")}]
    set faults {}
    foreach finding [split $findings \n] {
        lassign [split $finding \1] command hit failure line
        if {![is_confirmed $name $place $command $hit $failure $line]} {
            lappend faults "fail_one.c does not confirm the $failure at $line, with hit $hit of $command"
        }
    }
    judge $name $faults
    expr {[llength [split $findings \n]] - [llength $faults]}
}

proc try_project {name} {
    set place $::folder/$name/debug
    make_way $name debug
    set suite_seconds [timed $name $place [field $name suite] >& $place/test.log]
    sweep $name $place --max-runs=1
    set all_stacks [query $place .planned]
    set cpu [sweep $name $place "--within=[field $name within] --max-time=$::seconds"]
    judge "$name's coverage" [split [query $place {.untested[].reason,
        (.sites, .short_stacks | select(.tried < .total) | "only \(.tried) of \(.total) were tried")}] \n]
    list $name [format "%.1f s" $suite_seconds] \
        {*}[split [query $place {.sites, .short_stacks, .stacks | "\(.tried) of \(.total)"}] \n] \
        [query $place .runs] [format "%.0f s" $cpu] [query $place {[.groups[] | select(.finding)] | length}] \
        [confirm_findings $name $place] [format "%d runs, %.0f min" $all_stacks [expr {$all_stacks * $suite_seconds / 60}]]
}

start_driver sweep.tcl
if {![llength $names]} { set names [lmap name $all_names { if {[field $name suite] eq ""} continue; set name }] }
foreach name $names { if {[field $name suite] eq ""} { stop "projects.tcl gives $name no suite to sweep" } }
fetch_projects $names
exec {*}$gcc -shared -fPIC -O2 -fexceptions -Wl,-z,initfirst -D_GNU_SOURCE $here/fail_one.c -o $folder/fail_one.so
print_table [list {Project Suite Sites "Stacks of 3" Stacks Runs CPU Findings Confirmed "The whole suite for each stack"} \
    {*}[lmap name $names { try_project $name }]]
finish_driver
