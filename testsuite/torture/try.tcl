# usage: tclsh try.tcl SOURCES FOLDER
# A worker. Each line of its input is a list: a suite, a test, and a folder to work in. It tries
# the test in each mode and at each level, and answers with one line, which has a list for each
# try: the mode, the level, the verdict, the calls counted, whether a warning was lost, and why.
# The test's folder is kept, with a log of the commands, only if a try failed.

set here [file dirname [file normalize [info script]]]
foreach part {settings directives suites flow_program flow_oracle} { source $here/$part.tcl }
lassign $argv sources folder
set products $folder/products

# How far a try can get, in order.
set stages {"internal compiler error" "does not build" "does not run" "passes"}

proc log {text} { append ::log_text $text\n }

# Limits CPU time, which a busy machine does not stretch. Leaves what was printed in `output`.
proc succeeds {seconds args} {
    log "\$ [join [lmap word $args { expr {[regexp {[^\w./=+,:-]} $word] ? "'$word'" : $word} }]]"
    set failed [catch {exec sh -c {ulimit -c 0 && ulimit -t "$0" && exec timeout -k 5 900 "$@"} \
        $seconds {*}$args </dev/null >&output} why]
    set ::output [read_file output]
    log [string range $::output 0 2000][string range $::output [expr {max(2001, [string length $::output] - 2000)}] end][expr {$failed ? $why : ""}]
    expr {!$failed}
}

proc build {options libraries} {
    if {[succeeds 300 {*}$::compiler -pipe -fchecking -fdiagnostics-plain-output \
            {*}$options {*}$::arguments {*}$libraries -o program]} {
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
        set diagnostics $::output
        if {$stage eq "passes" && $::suite ne "compile" && ![runs [expr {$::suite eq "csmith" ? 1 : 60}]]} {
            set stage "does not run"
        }
        set ::plain($level) [list $stage $::output $diagnostics]
    }
    return $::plain($level)
}

proc is_wrong_output {output} { expr {[info exists ::checksum] && $output ne $::checksum} }

proc plugin_arguments {mode} {
    list include-file=* {*}[dict get $::mode_arguments $mode] {*}$::extra_arguments
}

proc only_counts {mode} { expr {$mode in {counts executable asleep}} }

proc with_plugin {arguments} {
    list -fplugin=$::products/instr.so {*}[lmap argument $arguments { string cat -fplugin-arg-instr- $argument }]
}

# Gates are tried both ways: dormant, and armed with a counter that lets every call run.
proc try_instrumented {mode level} {
    set stage [build [concat $level [with_plugin [plugin_arguments $mode]]] \
        [expr {$::suite eq "compile" ? "" : [list -xnone $::products/libinstr.a]}]]
    set ::diagnostics $::output
    if {$stage ne "passes" || $::suite eq "compile"} { return $stage }
    file delete -force run
    foreach counter [expr {[only_counts $mode] ? {{}} : {{} *:0:-1}}] {
        set timed [expr {$mode eq "asleep" ? "none" : ""}]
        if {![runs 300 INSTR_OUTPUT=[pwd]/run INSTR_COUNTER=$counter INSTR_TIME=$timed]} { return "does not run" }
        if {[is_wrong_output $::output]} { return "does not run" }
        if {$counter eq "" && [file exists run]} {
            if {![succeeds 60 $::products/instr report --format=json run]} { return "does not run" }
            set ::report $::output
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
    set options [join [concat $level [expr {$mode eq "subsets" ? "plan=" : [plugin_arguments $mode]}]]]
    foreach {whole test needed} [regexp -all -inline -line {^([^#\s]\S*) +(\S+)} [read_file $::here/expected.txt]] {
        if {[string match */$test [path_of $::name]] && [string first $needed $options] >= 0} { return 1 }
    }
    return 0
}

# Each warning, under its place and option. Its words may follow what GCC inlined, as sizes do,
# and the analyzer's dumps number its nodes.
proc warnings_in {output} {
    concat {*}[lmap line [regexp -all -inline -line {^(?:.*: )?[Ww]arning: .*$} $output] {
        list [regsub -all {^\{standard input\}:\d+|warning: .*(?=\[-W)|\[EN: .*} $line {}] $line
    }]
}

proc first_missing_from {others warnings} {
    lindex [dict values [dict remove $warnings {*}[dict keys $others]]] 0
}

# Each of these checks returns what is wrong with a try that built and ran, or nothing.

# Also sets `lost` to a warning that only the plain build gave. Most tests are silent, and are
# spared the plain build.
proc check_warnings {mode level} {
    set given [warnings_in $::diagnostics]
    if {$given eq "" && $::suite eq "compile" && ![states_warnings [read_file $::sources/[path_of $::name]]]} return
    lassign [try_plain $level] stage output diagnostics
    if {$stage ne "passes"} return
    set plain [warnings_in $diagnostics]
    set ::lost [first_missing_from $given $plain]
    set new [first_missing_from $plain $given]
    if {$new ne ""} { return "a new warning: $new" }
}

# csmith's programs make the same calls however they are compiled.
proc check_same_counts {mode level} {
    set counts [counts_in $::report]
    if {![info exists ::first_counts]} { set ::first_counts $counts }
    log "counts: $counts"
    if {$counts ne $::first_counts} { return "its counts differ from the first build's" }
}

proc check_figures {mode level} {
    figures_differ $::oracle [figures_of_report $::report] [expr {![only_counts $mode]}]
}

# Under -flto the assembly holds the options themselves.
proc check_unselected_loops {mode level} {
    if {$mode ne "counts" || [string match *-flto* $level]} return
    foreach {file more} {without.s {} with.s loops=nothing} {
        set stage [build [concat $level -S -gno-record-gcc-switches [with_plugin [concat [plugin_arguments $mode] $more]]] {}]
        if {$stage ne "passes"} { return "$stage, for $file" }
        file rename -force program $file
    }
    # The pattern itself has a record.
    set with [regsub {\.ifndef[^\n]*\n([^\n]*\n){5}\.asciz "P"[^\n]*\n.popsection\n.endif\n} [read_file with.s] {}]
    if {$with ne [read_file without.s]} { return "loops=nothing changes the assembly" }
}

set suite_checks {
    compile check_warnings
    csmith check_same_counts
    flow {check_figures check_warnings check_unselected_loops}
}

# Learns what a random program must print and count. Returns a verdict if that fails.
proc try_reference {} {
    if {$::suite eq "csmith"} {
        lassign [try_plain [lindex $::levels 0]] stage ::checksum
        if {$stage ne "passes"} { return fails_anyway }
    } elseif {$::suite eq "flow"} {
        set stage [build {-w -DORACLE} {}]
        if {$stage eq "internal compiler error"} { return fails_anyway }
        if {$stage ne "passes" || ![runs 10]} { return {failed "the generator wrote a bad program"} }
        regexp {^[^\n]*\n} $::output ::checksum
        set ::oracle [figures_of_oracle [read_file [lindex $::arguments end]] $::output]
        return
    }
}

# Nothing is instrumented, and each mode is just another draw. A test may call a function that does
# not exist, to show that an optimisation was made.
proc judge_subset {mode level} {
    write_file plan "random $::seed $::name $mode $level"
    log [read_file plan]
    set stage [build [concat $level [with_plugin plan=plan]] {}]
    if {$stage eq "does not build" && [string match "*undefined reference*" $::output]} { return expected }
    if {$stage eq "passes" && ![runs 300]} { set stage "does not run" }
    if {$stage eq "passes"} { return passed }
    if {[lindex [try_plain $level] 0] ne "passes"} { return fails_anyway }
    expr {$stage ne "internal compiler error" && [is_expected subsets $level] ? "expected" : [list failed $stage]}
}

proc judge {mode level} {
    if {$::suite eq "subsets"} { return [judge_subset $mode $level] }
    set stage [try_instrumented $mode $level]
    if {$stage eq "passes"} {
        foreach check [dict get [dict merge [list $::suite {}] $::suite_checks] $::suite] {
            set why [$check $mode $level]
            if {$why ne ""} { return [expr {[is_expected $mode $level] ? "expected" : [list failed $why]}] }
        }
        return passed
    }
    lassign [try_plain $level] plain_stage plain_output
    if {[lsearch $::stages $plain_stage] <= [lsearch $::stages $stage] ||
        ($plain_stage eq "passes" && [is_wrong_output $plain_output])} {
        return fails_anyway
    }
    if {$stage ne "internal compiler error" && [is_expected $mode $level]} { return expected }
    list failed $stage
}

proc try_test {place} {
    array unset ::plain
    unset -nocomplain ::first_counts ::checksum
    set ::log_text ""
    file delete -force $place
    file mkdir $place
    cd $place
    lassign [recipe_for $::suite $::name] ::compiler ::arguments
    set early_verdict [try_reference]
    set tries {}
    foreach mode $::modes {
        foreach level $::levels {
            set ::report ""
            set ::lost ""
            lassign [expr {$early_verdict ne "" ? $early_verdict : [judge $mode $level]}] verdict why
            set calls [tcl::mathop::+ {*}[lmap row [counts_in $::report] { lindex $row 0 }]]
            if {$why eq "" && $::lost ne ""} { set why "a lost warning: $::lost" }
            lappend tries [list $mode $level $verdict $calls [expr {$::lost ne ""}] [regsub -all {[^ -~]} $why ?]]
        }
    }
    cd ..
    if {[lsearch -index 2 $tries failed] < 0} {
        file delete -force $place
    } else {
        write_file $place/log $::log_text
    }
    return $tries
}

foreach variable [array names env INSTR_*] { unset env($variable) }
set env(LC_ALL) C
while {[gets stdin request] >= 0} {
    lassign $request suite name place
    puts [try_test $place]
    flush stdout
}
