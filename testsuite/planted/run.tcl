# usage: tclsh run.tcl SOURCES FOLDER [PROJECT...]
# Plants bugs in the error paths of each project, and checks `instr sweep` on a plain build against
# an oracle: an ASan build in which oracle.c fails each allocation in turn. Then it sweeps each bug
# again in hostile settings, where the sweep may give up but must not say that all is well.
# Last, it sweeps a suite of all the project's workloads for each bug, within a share of two minutes.
# files.tcl does the like for I/O.
#
# OUT names the folder of the products. PLANTED_EACH is the most bugs of one kind in one project,
# and PLANTED_SEED chooses those bugs and their settings.

set here [file dirname [file normalize [info script]]]
source $here/../world/basics.tcl
source $here/mutate.tcl
source $here/files.tcl

set least_bugs 100
set sweep_seconds 120
set seconds_per_project 120
set least_share_in_time 0.9

# Each bug gets one variant of each setting. hostile.sh says what a variant means.
set hostile_settings {
    threads {1 2 3}
    variables {
        {LSAN_OPTIONS=detect_leaks=0 ASAN_OPTIONS=detect_leaks=0}
        {LSAN_OPTIONS=exitcode=0:log_path=stdout ASAN_OPTIONS=exitcode=0:log_path=stdout}
        {LD_PRELOAD=}
        {env -i}
    }
    limit {{ulimit -v 65536;} {ulimit -n 4;} {ulimit -f 0;} {ulimit -s 128;}}
    tmpdir {4 16 64}
}

proc project {name fields} { dict set ::projects $name [dict merge {prepare "" flags ""} $fields] }

# The order depends only on the seed, the purpose and the items, so a project gets the same bugs
# and settings whether it runs alone or with the others.
proc shuffled {items purpose} {
    set keyed [lmap item $items {
        expr {srand([zlib crc32 "$::seed $purpose $item"])}
        list [expr {rand()}] $item
    }]
    lmap pair [lsort -real -index 0 $keyed] { lindex $pair 1 }
}

proc common {items others} { lmap item $items { if {$item ni $others} continue; set item } }
proc without {items others} { lmap item $items { if {$item in $others} continue; set item } }

# Returns the exit status or the signal's name. The output is left in the files `out` and `err`.
proc run {args} {
    try {
        exec {*}$args </dev/null >$::folder/out 2>$::folder/err
        return 0
    } trap CHILDSTATUS {- options} - trap CHILDKILLED {- options} {
        lindex [dict get $options -errorcode] 2
    }
}

proc must_run {args} {
    if {[run {*}$args] ne 0} { stop "this failed: [shell_words $args]\n[read_file $::folder/err]" }
    read_file $::folder/out
}

# Counts one check, and prints a failure with the commands that show it.
proc judge {holds fault args} {
    incr [expr {$holds ? "::passed" : "::failed"}]
    if {$holds} return
    puts "FAIL: $fault"
    foreach command $args { puts "    [shell_words $command]" }
}

proc count {args} { incr ::figures($args) }
proc figure {args} { incr ::figures($args) 0 }

# Builds the programs `plain` and `oracle` in a mutated copy of the source. Returns the mutants.
proc build {name} {
    dict with ::projects $name {}
    file delete -force $::folder/$name
    file copy $::sources/$name $::folder/$name
    cd $::folder/$name
    must_run env CC=$::gcc sh -c $prepare
    set files [lsort [glob {*}$files]]
    set mutants [mutate $files $frees $destructors]
    set compile [list {*}$::gcc -g -w -pthread -I$::folder -include $::here/planted.h {*}$flags \
        {*}$files $::here/main.c $::here/workloads/$name.c -lm]
    must_run {*}$compile -o plain
    must_run {*}$compile -o oracle -fsanitize=address $::here/oracle.c \
        -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=planted
    return $mutants
}

proc oracle_command {name workload bug hit} {
    list env ORACLE_FAIL=$hit $::folder/$name/oracle $workload $bug
}

# Fails one allocation, or none if `hit` is -1. Returns what went `wrong` (empty for an orderly
# run), the run's `status`, its `total` of allocations, and the mutants that it `reached`.
proc ask_oracle {name workload bug hit} {
    set status [run env ASAN_OPTIONS=symbolize=0 {*}[oracle_command $name $workload $bug $hit]]
    set output [read_file $::folder/out]
    set errors [read_file $::folder/err]
    if {[string match SIG* $status]} {
        set wrong $status
    } elseif {[string match "*LeakSanitizer: detected memory leaks*" $errors]} {
        set wrong leak
    } elseif {![regexp {SUMMARY: AddressSanitizer: (\S+)} $errors -> wrong]} {
        # Status 10 is main.c's for a workload that noticed the failure.
        if {$status ni {0 10}} { stop "the oracle cannot run here:\n$errors" }
        set wrong ""
    }
    dict create wrong $wrong status $status total [regexp -all -line {^hit } $output] \
        reached [lsort -unique [lmap {- each} [regexp -all -inline {reached (\d+)} $output] { set each }]]
}

# Of these hits, a dictionary from each that goes wrong to how it does.
proc oracle_findings {name workload bug hits} {
    concat {*}[lmap hit $hits {
        set wrong [dict get [ask_oracle $name $workload $bug $hit] wrong]
        if {$wrong eq ""} continue
        list $hit $wrong
    }]
}

proc sweep_command {name workload bug} {
    list $::instr sweep --heap --leaks --format=json -- $::folder/$name/plain $workload $bug
}

# Returns the sweep's `status`, its `total` of allocations, and the `hits` of all its findings.
proc sweep {name workload bug} {
    set result [dict create status [run timeout $::sweep_seconds {*}[sweep_command $name $workload $bug]]]
    try {
        set hits [lassign [exec jq {.total, (.groups[] | select(.finding) | .hits[])} $::folder/out] total]
    } trap CHILDSTATUS {} {
        lassign {} total hits
    }
    dict replace $result total $total hits [lsort -integer -unique $hits]
}

# Compares the sweep of a workload with the oracle's verdicts, with no bug planted. Returns the
# hits at which the project's `own` bugs show, those that the sweep `reported`, the mutants that the
# `clean` run reaches, and for each mutant the hits whose runs `reach` it.
proc survey {name workload} {
    set clean [ask_oracle $name $workload 0 -1]
    if {[dict get $clean status] ne 0} { stop "$name $workload fails with no allocation failed" }
    set total [dict get $clean total]
    lassign {} own reach
    for {set hit 0} {$hit < $total} {incr hit} {
        set answer [ask_oracle $name $workload 0 $hit]
        if {[dict get $answer wrong] ne ""} { lappend own $hit }
        foreach bug [dict get $answer reached] { dict lappend reach $bug $hit }
    }

    set swept [sweep $name $workload 0]
    set reported [dict get $swept hits]
    set command [sweep_command $name $workload 0]
    set what "$name $workload, with no bug planted"
    judge [expr {[dict get $swept total] eq $total}] \
        "$what: the oracle counts $total allocations, and sweep '[dict get $swept total]'" $command
    judge [expr {$reported eq $own && [dict get $swept status] eq ([llength $own] > 0)}] \
        "$what: the oracle finds hits {$own}, and sweep {$reported} with status [dict get $swept status]" $command
    foreach hit $own {
        count own oracle
        if {$hit in $reported} { count own found }
    }
    foreach hit [without $reported $own] { count own unconfirmed }
    dict create own $own reported $reported clean [dict get $clean reached] reach $reach
}

# Returns the first workload in which the oracle sees the bug, and its findings there. Failing
# that, it returns one that reaches the bug, and no findings. A run that does not reach the bug's
# switch is the same as the survey's, which was orderly, so the oracle need not repeat it.
proc confirm {name bug surveys} {
    foreach workload [shuffled [dict keys $surveys] "$name $bug"] {
        if {![dict exists $surveys $workload reach $bug]} continue
        set findings [oracle_findings $name $workload $bug [dict get $surveys $workload reach $bug]]
        set result [list $workload $findings]
        if {[dict size $findings]} break
    }
    return $result
}

proc compare_with_oracle {name kind what workload bug findings reported_before} {
    set swept [sweep $name $workload $bug]
    dict with swept {}
    set command [sweep_command $name $workload $bug]
    set expected [dict keys $findings]
    count $name $kind planted

    set unconfirmed [without $hits $expected]
    if {[llength $unconfirmed]} { count $name $kind unconfirmed }
    judge [expr {![llength $unconfirmed] && ([llength $expected] || $status eq 0)}] \
        "$what: sweep has status $status, and findings at hits {$unconfirmed} that the oracle lacks" \
        $command [oracle_command $name $workload $bug [lindex [concat $unconfirmed -1] 0]]
    if {![llength $expected]} return

    count $name $kind confirmed
    set found [expr {$status eq 1 && [llength [common [without $hits $reported_before] $expected]] > 0}]
    if {$found} { count $name $kind found }
    lassign $findings hit wrong
    judge $found "$what: sweep has status $status, and misses the oracle's $wrong at hit $hit" \
        $command [oracle_command $name $workload $bug $hit]
    foreach hit $expected {
        count runs oracle
        if {$hit in $hits} { count runs found }
    }
}

proc hostile_command {setting variant instr name workload bug} {
    list sh $::here/hostile.sh $setting $variant $instr $::folder/$name/plain $workload $bug
}

# Status 1 for a planted bug would prove nothing if the setting alone gave status 1. So each
# workload is also swept once in that setting with no bug.
proc check_control {setting variant name workload} {
    if {[incr ::controls([list $setting $variant $name $workload])] > 1} return
    must_run {*}[hostile_command $setting $variant none $name $workload 0]
    set command [hostile_command $setting $variant $::instr $name $workload 0]
    set status [run timeout $::sweep_seconds {*}$command]
    count $setting controls
    if {$status ni {0 3}} { count $setting bad_controls }
    judge [expr {$status in {0 3}}] \
        "$name $workload, with no bug planted: status $status with $setting '$variant'" $command
}

proc try_hostile_settings {name what workload bug} {
    dict for {setting variants} $::hostile_settings {
        set variant [lindex [shuffled $variants "$name $bug"] 0]
        check_control $setting $variant $name $workload
        set command [hostile_command $setting $variant $::instr $name $workload $bug]
        set status [run timeout $::sweep_seconds {*}$command]
        count $setting [expr {$status in {0 1 3} ? $status : "other"}]
        judge [expr {$status in {1 3}}] "$what: status $status with $setting '$variant'" $command
    }
}

# All of a project's bugs must share its time. Its own bugs are in the baseline.
proc sweep_suites {name bugs} {
    set options [list --heap --leaks --by-stack --within=[join [glob {*}[dict get $::projects $name files]] ,]]
    set suite {sh -c {for workload in $(./plain); do ./plain $workload $0; done}}
    run $::instr sweep {*}$options --format=json -- {*}$suite 0
    file rename -force $::folder/out known.json
    set started [clock milliseconds]
    set share [format %.2f [expr {1.0 * $::seconds_per_project / max(1, [llength $bugs])}]]
    foreach {kind bug} [concat {*}$bugs] {
        set status [run $::instr sweep {*}$options --baseline=known.json --max-time=$share -- {*}$suite $bug]
        set seconds [expr {([clock milliseconds] - $started) / 1000.0}]
        if {$status eq 1 && $seconds <= $::seconds_per_project} { count $name $kind in_time }
    }
    # Otherwise status 1 would say nothing of the planted bug.
    set control [list $::instr sweep {*}$options --baseline=known.json -- {*}$suite 0]
    judge [expr {[run {*}$control] eq 0}] "$name: its suite is not green with its own baseline" $control
    puts "$name: [llength $bugs] sweeps of its suite took [expr {([clock milliseconds] - $started) / 1000}] s"
}

proc try_project {name} {
    set mutants [build $name]
    lassign {} surveys clean reached confirmed
    foreach workload [must_run ./plain] {
        set survey [survey $name $workload]
        lappend clean {*}[dict get $survey clean]
        # A project's own bug gives status 1 whatever is planted, so it would hide a miss.
        if {[llength [dict get $survey own]]} continue
        dict set surveys $workload $survey
        lappend reached {*}[dict keys [dict get $survey reach]]
    }

    foreach bug [shuffled [without [lsort -unique $reached] $clean] $name] {
        set kind [dict get $mutants $bug kind]
        if {[figure $name $kind confirmed] >= $::most_of_each} continue
        set what "$name, $kind at [dict get $mutants $bug place]"
        lassign [confirm $name $bug $surveys] workload findings
        compare_with_oracle $name $kind $what $workload $bug $findings [dict get $surveys $workload reported]
        if {![dict size $findings]} continue
        try_hostile_settings $name $what $workload $bug
        lappend confirmed [list $kind $bug]
    }
    sweep_suites $name $confirmed
    # Otherwise a pattern that had stopped matching would pass every check.
    foreach kind $::kinds {
        judge [expr {[figure $name $kind confirmed] > 0}] "$name: the oracle confirms no $kind"
    }
}

proc total {column} {
    tcl::mathop::+ {*}[lmap {key value} [array get ::figures "* * $column"] { expr {[lindex $key 0] eq "files" ? 0 : $value} }]
}

proc print_figures {names} {
    set columns {planted confirmed found unconfirmed in_time}
    set rows {{Project Bug Planted "Confirmed by the oracle" "Found by sweep" "With an unconfirmed finding"
        "Found in its suite, in time"}}
    foreach name $names {
        foreach kind $::kinds { lappend rows [list $name $kind {*}[lmap column $columns { figure $name $kind $column }]] }
    }
    print_table [lappend rows [list All "" {*}[lmap column $columns { total $column }]]]
    puts "\nSweep reports [figure runs found] of the [figure runs oracle] runs in which the oracle sees a planted bug."
    puts "With no bug planted, it reports [figure own found] of the [figure own oracle] runs in which the oracle\
        sees a project's own bug, and [figure own unconfirmed] others.\n"

    set rows {{Setting "Status 1" "Status 3" "Status 0" Other "Sweeps with no bug" "Of those, not 0 or 3"}}
    foreach setting [dict keys $::hostile_settings] {
        lappend rows [list $setting {*}[lmap column {1 3 0 other controls bad_controls} { figure $setting $column }]]
    }
    print_table $rows
}

if {[llength $argv] < 2} { stop "usage: tclsh run.tcl SOURCES FOLDER \[PROJECT...\]" }
set names [lassign $argv sources folder]
set sources [file normalize $sources]
set folder [file normalize $folder]
set instr [file normalize [setting OUT $here/../..]]/instr
set gcc [setting GCC gcc]
set seed [setting PLANTED_SEED 1]
set most_of_each [setting PLANTED_EACH 15]
source $here/projects.tcl
set all_names [dict keys [dict merge $projects $file_projects]]
foreach name $names {
    if {$name ni $all_names} { stop "there is no project '$name'; the choices are [join $all_names {, }]" }
}
set everything [expr {![llength $names]}]
if {$everything} { set names $all_names }

# The caller's settings must not change what the oracle sees.
unset -nocomplain env(ASAN_OPTIONS) env(LSAN_OPTIONS)
file mkdir $folder
file delete $folder/summary
must_run sh $here/../world/fetch.sh $sources {*}$names
if {[run unshare -rm mount -t tmpfs tmpfs $folder] ne 0} {
    puts "UNSUPPORTED: tmpdir: [string trim [read_file $folder/err]]"
    dict unset hostile_settings tmpdir
}

lassign {0 0} passed failed
foreach name [common $names [dict keys $projects]] { try_project $name }
foreach name [common $names [dict keys $file_projects]] { try_file_project $name }
if {$everything} {
    judge [expr {[total confirmed] >= $least_bugs}] "the oracle confirms [total confirmed] bugs, and $least_bugs are needed"
}
judge [expr {[total in_time] >= $least_share_in_time * [total confirmed]}] \
    "sweeps of whole suites find [total in_time] of [total confirmed] bugs in time"
print_figures [common $names [dict keys $projects]]
print_file_figures [common $names [dict keys $file_projects]]
set summary "$passed passed, $failed failed"
write_file $folder/summary $summary\n
puts $summary
exit [expr {$failed > 0}]
