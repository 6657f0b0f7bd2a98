# usage: tclsh run.tcl FOLDER [PROJECT...]
# Builds and tests each project with and without instr, compares the two, and prints a table.
# FOLDER keeps the sources and the results, so that a second run does only what is left.
# OUT names the folder of the products, and WORLD_LIST another folder to take
# projects.tcl and differences.txt from.

set here [file dirname [file normalize [info script]]]
foreach part {basics ways compare} { source $here/$part.tcl }

proc build_system {system args} { set ::build_systems($system) [dict merge {*}$args] }

proc project {name fields} {
    set systems [lmap trait [dict get $fields traits] { if {![info exists ::build_systems($trait)]} continue; set trait }]
    if {[llength $systems] != 1} { stop "$name must have one build system among its traits" }
    set ::projects($name) [dict merge {packages "" options "" prepare "" configure "" clean ""} \
        $::build_systems($systems) $fields]
    lappend ::all_names $name
}

proc field {name key} { dict get $::projects($name) $key }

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

proc judge {what faults} {
    foreach fault [lrange $faults 0 9] { puts "FAIL: $what: $fault" }
    if {[llength $faults] > 10} { puts "FAIL: $what: and [expr {[llength $faults] - 10}] more" }
    incr [expr {[llength $faults] ? "::failed" : "::passed"}]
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

# In Markdown, for docs/world.md.
proc print_table {rows} {
    set rows [linsert $rows 0 {Project Version Traits Verdicts Functions Counts "Every measure"}]
    set widths [lmap column {0 1 2 3 4 5 6} {
        tcl::mathfunc::max {*}[lmap row $rows { string length [lindex $row $column] }]
    }]
    foreach row [linsert $rows 1 [lmap width $widths { string repeat - $width }]] {
        puts "| [join [lmap cell $row width $widths { format %-*s $width $cell }] { | }] |"
    }
}

proc run_script {args} {
    if {[catch {exec sh {*}$args >@stdout 2>@stderr}]} { stop "[file tail [lindex $args 0]] failed" }
}

if {![llength $argv]} { stop "usage: tclsh run.tcl FOLDER \[PROJECT...\]" }
set names [lassign $argv folder]
file mkdir $folder
set folder [exec realpath $folder]
set sources $folder/sources
set products [file normalize [setting OUT $here/../..]]
set gcc [setting GCC gcc]
set gxx [setting GXX g++]
set list_folder [setting WORLD_LIST $here]
source $list_folder/projects.tcl
set known [read_known $list_folder/differences.txt]
foreach name $names {
    if {$name ni $all_names} { stop "there is no project '$name'; the choices are [join $all_names {, }]" }
}

lassign {0 0} passed failed
if {![llength $names]} {
    set names $all_names
    judge "the list" [coverage_faults]
}
run_script $here/../../tools/install-packages.sh {*}[lsort -unique [concat {*}[lmap name $names { field $name packages }]]]
run_script $here/fetch.sh $sources {*}$names
print_table [lmap name $names { try_project $name }]
set summary "$passed passed, $failed failed"
write_file $folder/summary $summary\n
puts $summary
exit [expr {$failed > 0}]
