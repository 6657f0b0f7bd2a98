# What make world and make world-sweep share: the list of projects, the arguments and the count of checks.

proc build_system {system args} { set ::build_systems($system) [dict merge {*}$args] }

proc project {name fields} {
    set systems [lmap trait [dict get $fields traits] { if {![info exists ::build_systems($trait)]} continue; set trait }]
    if {[llength $systems] != 1} { stop "$name must have one build system among its traits" }
    set ::projects($name) [dict merge {packages "" options "" prepare "" configure "" clean "" suite ""} \
        $::build_systems($systems) $fields]
    lappend ::all_names $name
}

proc field {name key} { dict get $::projects($name) $key }

proc judge {what faults} {
    foreach fault [lrange $faults 0 9] { puts "FAIL: $what: $fault" }
    if {[llength $faults] > 10} { puts "FAIL: $what: and [expr {[llength $faults] - 10}] more" }
    incr [expr {[llength $faults] ? "::failed" : "::passed"}]
}

proc run_script {args} {
    if {[catch {exec sh {*}$args >@stdout 2>@stderr}]} { stop "[file tail [lindex $args 0]] failed" }
}

proc start_driver {script} {
    global argv names folder sources list_folder here
    if {![llength $argv]} { stop "usage: tclsh $script FOLDER \[PROJECT...\]" }
    set names [lassign $argv folder]
    file mkdir $folder
    set folder [exec realpath $folder]
    set sources $folder/sources
    set ::products [file normalize [setting OUT $here/../..]]
    set ::gcc [setting GCC gcc]
    set ::gxx [setting GXX g++]
    set list_folder [setting WORLD_LIST $here]
    uplevel #0 [list source $list_folder/projects.tcl]
    foreach name $names {
        if {$name ni $::all_names} { stop "there is no project '$name'; the choices are [join $::all_names {, }]" }
    }
    lassign {0 0} ::passed ::failed
}

proc fetch_projects {names} {
    run_script $::here/../../tools/install-packages.sh {*}[lsort -unique [concat {*}[lmap name $names { field $name packages }]]]
    run_script $::here/fetch.sh $::sources {*}$names
}

proc finish_driver {} {
    set summary "$::passed passed, $::failed failed"
    write_file $::folder/summary $summary\n
    puts $summary
    exit [expr {$::failed > 0}]
}
