# usage: tclsh run.tcl FOLDER [PROJECT...]
# Builds and tests each project with and without instr, compares the two, and prints a table.
# FOLDER keeps the sources and the results, so that a second run does only what is left.
# OUT names the folder of the products, and WORLD_LIST another folder to take
# projects.tcl and differences.txt from.

set here [file dirname [file normalize [info script]]]
foreach part {basics driver ways compare} { source $here/$part.tcl }

proc coverage_faults {} {
    set traits [concat {*}[lmap name $::all_names { field $name traits }]]
    set faults {}
    if {[llength $::all_names] < $::least_projects} { lappend faults "fewer than $::least_projects projects" }
    dict for {trait least} $::required_traits {
        set count [llength [lsearch -all -exact $traits $trait]]
        if {$count < $least} { lappend faults "$count projects with $trait, and $least are needed" }
    }
    return $faults
}

# A list of {PROJECT WAY GLOB}.
proc read_known {path} {
    lmap line [split [read_file $path] \n] {
        if {[regexp {^\s*(#|$)} $line]} continue
        set fields [lmap text [split $line |] { string trim $text }]
        lassign $fields name way
        if {[llength $fields] != 4 || "" in $fields || $name ni $::all_names || $way ni {counts all}} {
            stop "$path has '$line', which is not PROJECT | WAY | DIFFERENCE | REASON"
        }
        lrange $fields 0 2
    }
}

# Returns the differences that are not known, and the entries that no longer apply.
proc unexpected {name way differences} {
    set stale {}
    foreach entry $::known {
        lassign $entry its_name its_way glob
        if {$its_name ne $name || $its_way ne $way} continue
        set rest [lsearch -all -inline -not -glob $differences $glob]
        if {[llength $rest] == [llength $differences]} { lappend stale "differences.txt lists what is not so: $glob" }
        set differences $rest
    }
    concat $differences $stale
}

# What instr is compared with must itself be sound, or two empty lists would agree.
proc make_references {name} {
    foreach way {plain gcov} {
        make_way $name $way
        if {![read_file $::folder/$name/$way/passed]} {
            throw {WORLD STEP} "its tests fail without instr; see $::folder/$name/$way/test.log"
        }
    }
    if {![llength [verdicts $name plain]]} { throw {WORLD STEP} "its tests give no verdict" }
    set expected [functions $name gcov]
    if {![dict size $expected]} { throw {WORLD STEP} "gcov lists no function" }
    return $expected
}

# Returns the table's cell.
proc try_way {name way expected} {
    try {
        make_way $name $way
    } trap {WORLD STEP} why {
        judge "$name ($way)" [list $why]
        return FAIL
    }
    set differences [differences $name $way $expected [functions $name $way]]
    write_file $::folder/$name/$way/differences [join [lmap line $differences { string cat $line \n }] ""]
    set faults [unexpected $name $way $differences]
    judge "$name ($way)" $faults
    if {[llength $faults]} { return FAIL }
    expr {[llength $differences] ? "[llength $differences] known" : "same"}
}

# Returns the table's row.
proc try_project {name} {
    regexp {\((?:\d+:)?([\d.]*\d)} [read_file $::sources/$name/debian/changelog] - version
    set row [list $name $version [join [field $name traits] ", "]]
    try {
        set expected [make_references $name]
    } trap {WORLD STEP} why {
        judge $name [list $why]
        return [list {*}$row - - FAIL FAIL]
    }
    list {*}$row [llength [verdicts $name plain]] [dict size $expected] \
        {*}[lmap way {counts all} { try_way $name $way $expected }]
}

start_driver run.tcl
set known [read_known $list_folder/differences.txt]
if {![llength $names]} {
    set names $all_names
    judge "the list" [coverage_faults]
}
fetch_projects $names
print_table [list {Project Version Traits Verdicts Functions Counts "Every measure"} \
    {*}[lmap name $names { try_project $name }]]
finish_driver
