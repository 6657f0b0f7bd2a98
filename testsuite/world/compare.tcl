# Finds how an instrumented way differs from the plain one and from gcov's list of functions.
# Each difference is one line that starts with its kind.

# What a way wrote, without the name of its folder or of its compiler.
proc lines_of {name way file} {
    set place $::folder/$name/$way
    set text [string map [list $place/tree/ "" $place/tree . instr-gcc $::gcc instr-g++ $::gxx] \
        [read_file $place/$file]]
    split [string trimright $text \n] \n
}

# Those of the items that the others lack, or have fewer of.
proc beyond {items others} {
    foreach other $others { incr left($other) }
    lmap item $items { if {[incr left($item) -1] >= 0} continue; set item }
}

proc labelled {kind items} { lmap item [lsort -unique $items] { string cat "$kind: " $item } }

proc verdicts {name way} {
    set regex [field $name verdicts]
    lmap line [lines_of $name $way test.log] {
        set groups [regexp -inline -- $regex $line]
        if {$groups eq ""} continue
        join [regexp -all -inline {\S+} [join [lrange $groups 1 end]]]
    }
}

# Those of the compiler, the assembler and the linker, and all that instr itself prints.
proc warnings {name way} {
    set lines [concat {*}[lmap step $::steps { lines_of $name $way $step.log }]]
    lmap line [lsearch -all -inline -regexp $lines {[Ww]arning:|^instr:}] {
        regsub -all {/tmp/cc\w+} $line /tmp/cc
    }
}

# The rows of a way's functions, by "FUNCTION in FILE". Demangling gives the variants of a constructor
# or destructor one name. A file outside the tree is a system header, and is left out.
proc functions {name way} {
    set rows [lmap line [split [string trimright [read_file $::folder/$name/$way/functions]] \n] { split $line \t }]
    set demangled [split [exec c++filt << [join [lmap row $rows { lindex $row 0 }] \n]] \n]
    set tree $::folder/$name/$way/tree/
    set functions {}
    foreach row $rows function $demangled {
        set file [lindex $row 1]
        if {![info exists real($file)]} { set real($file) [file normalize $file] }
        if {[string first $tree $real($file)] != 0} continue
        dict lappend functions "$function in [string range $real($file) [string length $tree] end]" $row
    }
    return $functions
}

proc calls_in {rows} { tcl::mathop::+ {*}[lmap row $rows { lindex $row 2 }] }

proc function_differences {name expected reported} {
    set found {}
    dict for {function rows} $expected {
        if {![dict exists $reported $function]} {
            lappend found "missing function: $function"
            continue
        }
        set ours [dict get $reported $function]
        if {[calls_in $rows] && ![calls_in $ours] && [lindex $ours 0 3]} { lappend found "no calls: $function" }
    }
    set named [lsearch -all -inline -exact -index 4 [concat {*}[dict values $reported]] [field $name calls]]
    if {![calls_in $named]} { lappend found "no calls: [field $name calls]" }
    return $found
}

proc measure_differences {name way} {
    set wanted [expr {$way eq "all" ? {edges time memory loops} : {}}]
    labelled "missing measure" [beyond $wanted [lines_of $name $way measures]]
}

proc differences {name way expected reported} {
    foreach side {plain ours} its_way [list plain $way] {
        set verdicts($side) [verdicts $name $its_way]
        set answers($side) [lines_of $name $its_way answers]
        set warnings($side) [warnings $name $its_way]
        set exports($side) [lsearch -all -inline -regexp [lines_of $name $its_way exports] {(^|_)instr(_|$)}]
    }
    concat \
        [labelled "configure's answer" [beyond $answers(ours) $answers(plain)]] \
        [labelled "lost answer" [beyond $answers(plain) $answers(ours)]] \
        [labelled "new warning" [beyond $warnings(ours) $warnings(plain)]] \
        [labelled "new verdict" [beyond $verdicts(ours) $verdicts(plain)]] \
        [labelled "lost verdict" [beyond $verdicts(plain) $verdicts(ours)]] \
        [expr {[read_file $::folder/$name/$way/passed] ? {} : {{tests: they fail}}}] \
        [labelled "new export" [beyond $exports(ours) $exports(plain)]] \
        [labelled "stray run folder" [lines_of $name $way litter]] \
        [function_differences $name $expected $reported] \
        [measure_differences $name $way]
}
