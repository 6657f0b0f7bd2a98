# Plants ignored errors and dropped closes, and checks `instr sweep --io --leaks` against an oracle:
# strace fails each system call on the files in turn. The two must agree on how many runs go wrong.

set kernel_errors {openat EMFILE read EIO write ENOSPC lseek EINVAL close EIO}

proc file_project {name fields} {
    dict set ::file_projects $name [dict merge {prepare "" flags "" arguments "" output out kinds {"ignored error"}} $fields]
}

# Rewrites the files as files.h says, and returns a dictionary from each bug's number to its `kind` and `place`.
proc mutate_calls {files} {
    set mutants {}
    foreach file $files {
        set line_number 0
        write_file $file [join [lmap line [split [read_file $file] \n] {
            incr line_number
            if {![regexp {^\s*#} $line] && [regexp -indices {(?:^|[^\w>.])(close|fclose|fflush|ferror|write|fwrite) *\(} $line call name]} {
                set bug [expr {[dict size $mutants] + 1}]
                set name_text [string range $line {*}$name]
                dict set mutants $bug [dict create kind "ignored error" place $file:$line_number]
                dict set mutants [expr {$bug + 1}] \
                    [dict create kind [expr {[string match *close $name_text] ? "dropped close" : ""}] place $file:$line_number]
                set line [string replace $line [lindex $name 0] [lindex $call 1] "planted_${name_text}($bug, [expr {$bug + 1}], "]
            }
            set line
        }] \n]
    }
    return $mutants
}

# Returns its `status`, its `errors` on stderr, its `output` and its `calls` on the files.
proc trace_run {name bug injection} {
    dict with ::file_projects $name {}
    file delete {*}$output
    set paths [concat {*}[lmap path [list data.json data.gif {*}$output] { list -P $path -P [pwd]/$path }]]
    set status [run env PLANTED_BUG=$bug strace -e quiet=all -o trace {*}$paths {*}$injection ./plain {*}$arguments]
    dict create status $status errors [read_file $::folder/err] calls [read_file trace] \
        output [lmap path $output { expr {[file exists $path] ? [read_file $path] : ""} }]
}

# Whether the call that strace failed was the close of a file that had been written.
proc closes_output {calls} {
    set written {}
    foreach line [split $calls \n] {
        if {[regexp {^write\((\d+),} $line -> file]} { dict set written $file 1 }
        if {![regexp {^close\((\d+)\)} $line -> file]} continue
        if {[string match *INJECTED* $line]} { return [dict exists $written $file] }
        dict unset written $file
    }
    return 0
}

# How many runs end in silence with data lost, and how many leave a file open.
proc count_with_strace {name bug} {
    set clean [trace_run $name $bug {}]
    if {[dict get $clean status] ne 0} { stop "$name fails with no call failed:\n[dict get $clean errors]" }
    lassign {0 0} wrong leaky
    foreach {call error} $::kernel_errors {
        for {set turn [regexp -all -line "^$call\\(" [dict get $clean calls]]} {$turn > 0} {incr turn -1} {
            set failed [trace_run $name $bug [list -e inject=$call:error=$error:when=$turn]]
            dict with failed {}
            if {$status eq 0 && $errors eq "" && ($output ne [dict get $clean output] || [closes_output $calls])} {
                incr wrong
            } elseif {[regexp -all -line {^openat\(.* = \d+$} $calls] > [regexp -all -line {^close\(} $calls]} {
                incr leaky
            }
        }
    }
    dict create "ignored error" $wrong "dropped close" $leaky
}

proc io_sweep_command {name bug} {
    list env PLANTED_BUG=$bug $::instr sweep --io --leaks --format=json -- \
        $::folder/$name-files/plain {*}[dict get $::file_projects $name arguments]
}

proc count_with_sweep {name bug} {
    set status [run timeout $::sweep_seconds {*}[io_sweep_command $name $bug]]
    if {$status ni {0 1}} { stop "the sweep of $name has status $status:\n[read_file $::folder/err]" }
    lassign [exec jq {def hits(f): [.groups[] | select(.failure | f) | .hits[]] | unique;
        hits(. == "ignored-error" or . == "wrong-output") as $wrong
        | ($wrong | length), (hits(. == "descriptor-leak") - $wrong | length)} $::folder/out] wrong leaky
    dict create "ignored error" $wrong "dropped close" $leaky
}

proc try_file_project {name} {
    dict with ::file_projects $name {}
    file delete -force $::folder/$name-files
    file copy $::sources/$name $::folder/$name-files
    cd $::folder/$name-files
    must_run env CC=$::gcc sh -c $prepare
    write_file data.json "\[[join [lrepeat 1500 {"some text"}] ,]\]"
    set mutants [mutate_calls $mutated]
    must_run {*}$::gcc -g -w -include $::here/files.h {*}$flags {*}[glob {*}$files] $::here/files.c \
        {*}[glob -nocomplain $::here/workloads/${name}_files.c] -lm -o plain
    set own [count_with_strace $name 0]
    set own_found [count_with_sweep $name 0]
    foreach kind $kinds {
        judge [expr {[dict get $own $kind] == [dict get $own_found $kind]}] \
            "$name, with no bug planted: strace has {$own}, and sweep {$own_found}" [io_sweep_command $name 0]
    }
    dict for {bug mutant} $mutants {
        dict with mutant {}
        if {$kind ni $kinds} continue
        set expected [dict get [count_with_strace $name $bug] $kind]
        set found [dict get [count_with_sweep $name $bug] $kind]
        count files $name $kind planted
        if {$expected > [dict get $own $kind]} {
            count files $name $kind confirmed
            if {$found >= $expected} { count files $name $kind found }
        }
        if {$found > $expected} { count files $name $kind unconfirmed }
        judge [expr {$found == $expected}] "$name, $kind at $place: strace has $expected runs, and sweep $found" \
            [io_sweep_command $name $bug]
    }
    foreach kind $kinds {
        judge [expr {[figure files $name $kind confirmed] > 0}] "$name: the oracle confirms no $kind"
    }
}

proc print_file_figures {names} {
    set rows {{Project Bug Planted "Confirmed by strace" "Found by sweep" "With an unconfirmed finding"}}
    foreach name $names {
        foreach kind [dict get $::file_projects $name kinds] {
            lappend rows [list $name $kind {*}[lmap column {planted confirmed found unconfirmed} { figure files $name $kind $column }]]
        }
    }
    puts ""
    print_table $rows
}
