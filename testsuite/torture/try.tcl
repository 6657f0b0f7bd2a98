# usage: tclsh try.tcl SOURCES FOLDER TRIPLET SUITE TEST
# Tries one test in each mode and at each level. It prints a list for each try:
# the mode, the level, the verdict, the calls counted, and what went wrong.
# FOLDER is kept, with a log of the commands, only if a try failed.

set here [file dirname [file normalize [info script]]]
foreach part {settings directives suites} { source $here/$part.tcl }
lassign $argv sources folder triplet suite name

# How far a try can get, in order.
set stages {"internal compiler error" "does not build" "does not run" "passes"}

proc log {text} { puts $::log_file $text }

# Limits CPU time, which a busy machine does not stretch. Leaves what was printed in `output`.
proc succeeds {seconds args} {
    log "\$ [join [lmap word $args { expr {[regexp {[^\w./=+,:-]} $word] ? "'$word'" : $word} }]]"
    set failed [catch {exec sh -c {ulimit -c 0 && ulimit -t "$0" && exec timeout -k 5 900 "$@"} \
        $seconds {*}$args </dev/null >&output} why]
    set ::output [read_file output]
    log [string range $::output 0 4000][expr {$failed ? $why : ""}]
    expr {!$failed}
}

proc build {options libraries} {
    if {[succeeds 300 {*}$::compiler -w -fchecking {*}$options {*}$::arguments {*}$libraries -o program]} {
        return passes
    }
    expr {[regexp {internal compiler error|confused by earlier errors} $::output]
          ? "internal compiler error" : "does not build"}
}

proc runs {seconds args} {
    succeeds $seconds env OMP_WAIT_POLICY=passive {*}$args {*}$::runner ./program
}

# Some of csmith's programs never end, and the rest need very little time.
proc try_plain {level} {
    if {![info exists ::plain($level)]} {
        set stage [build $level {}]
        if {$stage eq "passes" && $::suite ne "compile" && ![runs [expr {$::suite eq "csmith" ? 1 : 60}]]} {
            set stage "does not run"
        }
        set ::plain($level) [list $stage $::output]
    }
    return $::plain($level)
}

proc plugin_arguments {mode} {
    list include-file=* {*}[dict get $::mode_arguments $mode] {*}$::extra_arguments
}

# Gates are tried both ways: dormant, and armed with a counter that lets every call run.
proc try_instrumented {mode level} {
    set options [lmap argument [plugin_arguments $mode] { string cat -fplugin-arg-instr- $argument }]
    set stage [build [list {*}$level -fplugin=$::products/instr.so {*}$options] \
        [expr {$::suite eq "compile" ? "" : [list -xnone $::products/libinstr.a]}]]
    if {$stage ne "passes" || $::suite eq "compile"} { return $stage }
    file delete -force run
    foreach counter [expr {$mode eq "counts" ? {{}} : {{} *:0:-1}}] {
        if {![runs 300 INSTR_OUTPUT=[pwd]/run INSTR_COUNTER=$counter]} { return "does not run" }
        if {$::suite eq "csmith" && $::output ne $::checksum} { return "does not run" }
        if {$counter eq "" && [file exists run]} {
            if {![succeeds 60 $::products/instr report --format=json run]} { return "does not run" }
            set ::counts [counts_in $::output]
        }
    }
    return passes
}

# The called functions, each as "CALLS NAME". jq would take as long to start as a test to compile.
proc counts_in {report} {
    lsort [lmap {whole name calls} [regexp -all -inline -line \
        {"name": *"([^"]*)".*"calls": *([1-9]\d*), *"exact"} $report] { list $calls $name }]
}

proc is_expected {mode level} {
    set options [join [concat $level [plugin_arguments $mode]]]
    foreach {whole test needed} [regexp -all -inline -line {^([^#\s]\S*) +(\S+)} [read_file $::here/expected.txt]] {
        if {[string match */$test $::name] && [string first $needed $options] >= 0} { return 1 }
    }
    return 0
}

# csmith's programs make the same calls however they are compiled.
proc counts_agree {} {
    if {![info exists ::first_counts]} { set ::first_counts $::counts }
    log "counts: $::counts"
    expr {$::counts eq $::first_counts}
}

proc judge {mode level} {
    if {$::suite eq "csmith"} {
        lassign [try_plain [lindex $::levels 0]] stage ::checksum
        if {$stage ne "passes"} { return fails_anyway }
    }
    set stage [try_instrumented $mode $level]
    if {$stage eq "passes"} {
        if {$::suite eq "csmith" && ![counts_agree]} { return {failed "its counts differ from the first build's"} }
        return passed
    }
    lassign [try_plain $level] plain_stage plain_output
    if {[lsearch $::stages $plain_stage] <= [lsearch $::stages $stage] ||
        ($::suite eq "csmith" && $plain_stage eq "passes" && $plain_output ne $::checksum)} {
        return fails_anyway
    }
    if {$stage ne "internal compiler error" && [is_expected $mode $level]} { return expected }
    list failed $stage
}

foreach variable [array names env INSTR_*] { unset env($variable) }
set env(LC_ALL) C
file mkdir $folder
cd $folder
set log_file [open log wb]
lassign [recipe_for $suite $name $triplet] compiler arguments
set keep 0
foreach mode $modes {
    foreach level $levels {
        set counts {}
        lassign [judge $mode $level] verdict why
        set calls [tcl::mathop::+ {*}[lmap row $counts { lindex $row 0 }]]
        puts [list $mode $level $verdict $calls $why]
        if {$verdict eq "failed"} { set keep 1 }
    }
}
close $log_file
cd ..
if {!$keep} { file delete -force $folder }
