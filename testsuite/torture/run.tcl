# usage: tclsh run.tcl SOURCES FOLDER
# Hands a sample of each suite to several copies of try.tcl, and prints a table.
# SOURCES is the top of GCC's source. FOLDER gets the results and the failures' logs.

set here [file dirname [file normalize [info script]]]
foreach part {settings directives suites} { source $here/$part.tcl }
lassign [lmap path $argv { file normalize $path }] sources folder

set suites [choices_setting TORTURE_SUITES [dict keys $suite_sizes] [dict keys $suite_sizes]]
set columns {run passed fails_anyway expected failed calls lost}

# A long run works on a copy of instr, which may be built again meanwhile.
# Returns a checksum of all that a verdict depends on, besides the test and its options.
proc copy_products {} {
    file delete -force $::folder/products
    file mkdir $::folder/products
    set identity [list [exec {*}$::gcc -v 2>@1] $::gcc $::gxx $::extra_arguments $::runner]
    foreach name {instr.so libinstr.a instr} {
        if {[catch {exec cp $::products/$name $::folder/products} why]} { stop $why }
        lappend identity [exec sha256sum <$::folder/products/$name]
    }
    string range [exec sha256sum <<$identity] 0 11
}

# results.tsv only grows, and a try's last line is the one that holds.
proc remember {line} {
    lassign [split $line \t] verdict mode level calls name lost build why
    set ::latest([list $name $mode $level]) [dict create verdict $verdict calls $calls lost $lost build $build why $why]
}

proc open_results {} {
    set file [open $::folder/results.tsv a+]
    seek $file 0
    # An interruption may have cut the last line short.
    set text [read $file]
    set text [string range $text 0 [string last \n $text]]
    chan truncate $file [string length $text]
    foreach line [split $text \n] { remember $line }
    fconfigure $file -buffering line
    return $file
}

# Each mode and level, with the test's last result there, or else nothing.
proc results_of {name} {
    concat {*}[lmap mode $::modes {
        concat {*}[lmap level $::levels {
            set key [list $name $mode $level]
            list $mode $level [expr {[info exists ::latest($key)] ? $::latest($key) : ""}]
        }]
    }]
}

proc count_results {name field value} {
    llength [lmap {mode level result} [results_of $name] {
        if {$result eq "" || [dict get $result $field] ne $value} continue
    }]
}

proc has_failed {name} { count_results $name verdict failed }
proc is_done {name} {
    expr {[count_results $name build $::build] == [llength $::modes] * [llength $::levels]}
}

proc place_of {name} { return $::folder/[string map {/ _ : _} [regsub {^.*testsuite/} $name {}]] }

proc tally {suite name} {
    foreach {mode level result} [results_of $name] {
        dict with result {}
        foreach row [list [list $suite $mode $level] total] {
            foreach {column amount} [list run 1 $verdict 1 calls $calls lost $lost] { incr ::table($row,$column) $amount }
        }
        if {$verdict eq "failed"} { puts "FAIL: $name ($mode, $level): $why; see [place_of $name]/log" }
    }
}

proc start_worker {} {
    set worker [open |[list [info nameofexecutable] $::here/try.tcl $::sources $::folder] r+]
    fconfigure $worker -buffering line
    lappend ::idle $worker
}

proc start {suite name} {
    while {![llength $::idle]} { vwait ::idle }
    set ::idle [lassign $::idle worker]
    puts $worker [list $suite $name [place_of $name]]
    fileevent $worker readable [list finish $worker $suite $name]
}

proc finish {worker suite name} {
    fileevent $worker readable {}
    if {[gets $worker tries] >= 0} {
        lappend ::idle $worker
    } else {
        catch {close $worker} why
        set why "try.tcl stopped: [regsub -all {[^ -~]} $why { }]"
        set tries [lmap {mode level result} [results_of $name] { list $mode $level failed 0 0 $why }]
        start_worker
    }
    foreach try $tries {
        lassign $try mode level verdict calls lost why
        set line [join [list $verdict $mode $level $calls $name $lost $::build $why] \t]
        puts $::results $line
        remember $line
    }
    tally $suite $name
}

proc cell {row column} { incr ::table($row,$column) 0 }

proc print_row {labels cells} {
    puts [format "%-9s %-10s %-10s %6s %7s %15s %9s %7s %14s %15s" {*}$labels {*}$cells]
}

# Returns the rows whose programs ran and yet counted nothing.
proc print_table {} {
    set silent {}
    print_row {suite mode level} {run passed "fail plain too" expected failed "calls counted" "lost a warning"}
    foreach suite $::suites {
        foreach mode $::modes {
            foreach level $::levels {
                set row [list $suite $mode $level]
                if {![cell $row run]} continue
                print_row $row [lmap column $::columns { cell $row $column }]
                if {$suite ni {compile subsets} && [cell $row passed] && ![cell $row calls]} { lappend silent $row }
            }
        }
    }
    print_row {total {} {}} [lmap column $::columns { cell total $column }]
    return $silent
}

if {$what_to_run eq "afresh"} { file delete -force $folder }
file mkdir $folder
file delete $folder/summary
set build [copy_products]
set results [open_results]
set idle {}
while {[llength $idle] < $jobs} start_worker
foreach suite $suites {
    set names [sample_of $suite]
    if {$what_to_run eq "failures"} { set names [lmap name $names { if {![has_failed $name]} continue; set name }] }
    set done [lmap name $names { expr {$what_to_run eq "rest" && [is_done $name]} }]
    set done_count [tcl::mathop::+ {*}$done]
    puts "$suite: [llength $names] tests[expr {$done_count ? ", $done_count of them done before" : ""}]"
    foreach name $names was_done $done {
        if {$was_done} { tally $suite $name } else { start $suite $name }
    }
}
while {[llength $idle] < $jobs} { vwait idle }
foreach worker $idle { close $worker }
if {$what_to_run eq "failures" && ![cell total run]} { stop "$folder has no failure to run again" }

set problems [lmap row [print_table] { string cat "nothing was counted in: " [join $row] }]
if {![cell total passed] && ![cell total expected] && $what_to_run ne "failures"} {
    lappend problems "no test passed"
}
foreach problem $problems { puts "FAIL: $problem" }
set failed [expr {[cell total failed] + [llength $problems]}]
set summary [open $folder/summary w]
foreach channel [list stdout $summary] { puts $channel "[cell total passed] passed, $failed failed" }
close $summary
exit [expr {$failed > 0}]
