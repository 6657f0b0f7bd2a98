# The variables that steer a torture run.

proc stop {message} {
    puts stderr "torture: $message"
    exit 2
}

proc setting {name default} {
    set value [expr {[info exists ::env($name)] ? [string trim $::env($name)] : ""}]
    if {$value eq ""} { return $default }
    return $value
}

proc words {text} { regexp -all -inline {\S+} $text }

proc number_setting {name default {word ""}} {
    set value [setting $name $default]
    if {$value eq $default || $value eq $word} { return $value }
    if {![regexp {^\d{1,9}$} $value]} { stop "$name is '$value', which is not a whole number" }
    scan $value %d
}

proc choices_setting {name default known} {
    set chosen [words [string map {, " "} [setting $name $default]]]
    foreach choice $chosen {
        if {$choice ni $known} { stop "$name has '$choice'; the choices are [join $known {, }]" }
    }
    return $chosen
}

# A gate or a scope separates counts, so only the modes without them try the code that merges them.
set every_measure {gate=* callers=* time=* memory=* context=* loops=*}
set mode_arguments [dict create \
    all $every_measure \
    counts {} \
    executable executable \
    asleep {time=* callers=*} \
    calls [list {*}$every_measure gate-calls=*]]

set gcc [words [setting GCC gcc]]
set gxx [words [setting GXX g++]]
if {[catch {exec {*}$gcc -dumpmachine} triplet]} { stop "cannot run $gcc: $triplet" }
# Debian leaves out the vendor, which GCC's tests expect.
regsub {^([^-]+)-linux} $triplet {\1-pc-linux} triplet
set gcc_major [scan [exec {*}$gcc -dumpversion] %d]
set runner [words [setting TORTURE_RUNNER ""]]
set products [file normalize [setting OUT [file dirname [info script]]/../..]]
set extra_arguments [words [setting TORTURE_ARGUMENTS ""]]
set modes [choices_setting TORTURE_MODES {all counts executable asleep} [dict keys $mode_arguments]]
set levels [lmap level [split [setting TORTURE_LEVELS {-O0,-O2,-O2 -flto}] ,] { words $level }]
set what_to_run [choices_setting TORTURE_RUN afresh {afresh rest failures}]
if {[llength $what_to_run] != 1} { stop "TORTURE_RUN takes one choice" }
set seed [number_setting TORTURE_SEED 1]
set sample [number_setting TORTURE_SAMPLE "" all]
set test_patterns [words [setting TORTURE_TESTS *]]
set jobs [expr {max(1, [number_setting TORTURE_JOBS [exec nproc]])}]
