# usage: tclsh run.tcl SOURCES FOLDER
# Runs try.tcl on a sample of each suite, several at a time, and prints a table.
# SOURCES is the top of GCC's source. FOLDER is emptied, and gets the failures' logs.

set here [file dirname [file normalize [info script]]]
foreach part {settings directives suites} { source $here/$part.tcl }
lassign [lmap path $argv { file normalize $path }] sources folder

set suites [choices_setting TORTURE_SUITES [dict keys $suite_sizes] [dict keys $suite_sizes]]
set columns {run passed fails_anyway expected failed calls}

proc add {row column amount} {
    foreach key [list $row total] { incr ::table($key,$column) $amount }
}

proc record {suite name place mode level verdict calls why} {
    set row [list $suite $mode $level]
    foreach {column amount} [list run 1 $verdict 1 calls $calls] { add $row $column $amount }
    puts $::results "$verdict\t$mode\t$level\t$calls\t$name"
    if {$verdict eq "failed"} { puts "FAIL: $name ($mode, $level): $why; see $place/log" }
}

proc start {suite name} {
    set place $::folder/[string map {/ _} [regsub {^.*testsuite/} $name {}]]
    set pipe [open |[list [info nameofexecutable] $::here/try.tcl $::sources $place $::triplet $suite $name]]
    fileevent $pipe readable [list finish $pipe $suite $name $place]
    incr ::running
}

proc finish {pipe suite name place} {
    if {[gets $pipe line] >= 0} { return [record $suite $name $place {*}$line] }
    if {[catch {close $pipe} why]} {
        record $suite $name $place [lindex $::modes 0] [lindex $::levels 0] failed 0 "try.tcl stopped: $why"
    }
    incr ::running -1
}

proc cell {row column} { incr ::table($row,$column) 0 }

proc print_row {labels cells} {
    puts [format "%-9s %-7s %-10s %6s %7s %15s %9s %7s %14s" {*}$labels {*}$cells]
}

# Returns the rows whose programs ran and yet counted nothing.
proc print_table {} {
    set silent {}
    print_row {suite mode level} {run passed "fail plain too" expected failed "calls counted"}
    foreach suite $::suites {
        foreach mode $::modes {
            foreach level $::levels {
                set row [list $suite $mode $level]
                if {![cell $row run]} continue
                print_row $row [lmap column $::columns { cell $row $column }]
                if {$suite ne "compile" && [cell $row passed] && ![cell $row calls]} { lappend silent $row }
            }
        }
    }
    print_row {total {} {}} [lmap column $::columns { cell total $column }]
    return $silent
}

if {[catch {exec {*}$gcc -dumpmachine} triplet]} { stop "cannot run $gcc: $triplet" }
# Debian leaves out the vendor, which GCC's tests expect.
regsub {^([^-]+)-linux} $triplet {\1-pc-linux} triplet
file delete -force $folder
file mkdir $folder
set results [open $folder/results.tsv w]
fconfigure $results -buffering line
set running 0
foreach suite $suites {
    set names [sample_of $suite]
    puts "$suite: [llength $names] tests"
    foreach name $names {
        while {$running >= $jobs} { vwait running }
        start $suite $name
    }
}
while {$running} { vwait running }

set problems [lmap row [print_table] { string cat "nothing was counted in: " [join $row] }]
if {![cell total passed] && ![cell total expected]} { lappend problems "no test passed" }
foreach problem $problems { puts "FAIL: $problem" }
set failed [expr {[cell total failed] + [llength $problems]}]
set summary [open $folder/summary w]
foreach channel [list stdout $summary] { puts $channel "[cell total passed] passed, $failed failed" }
close $summary
exit [expr {$failed > 0}]
