# Compares instr's report on a program of flow_program.tcl with what the program counted itself.
# Figures are a dictionary from "calls LINE", "scopes LINE" or "loop LINE" to a list of numbers.

proc figures_of_oracle {program output} {
    foreach text [split $program \n] {
        incr line
        foreach {whole site} [regexp -all -inline {(?:FUNCTION|LOOP)\((\d+)\)} $text] { set line_of($site) $line }
    }
    set figures {}
    foreach {whole kind site numbers} [regexp -all -inline -line {^(calls|loop) (\d+) (.*)} $output] {
        add_figures figures "$kind $line_of($site)" $numbers
    }
    return $figures
}

# Figures on one line, as of a template's instances, add up, but for a loop's third: its longest run.
proc add_figures {variable key numbers} {
    upvar 1 $variable figures
    if {![tcl::mathop::+ {*}$numbers]} return
    dict lappend figures $key
    set position 0
    dict set figures $key [lmap old [dict get $figures $key] new $numbers {
        if {$old eq ""} { set old 0 }
        if {$new eq ""} { set new 0 }
        expr {[incr position] == 3 ? max($old, $new) : $old + $new}
    }]
}

proc figures_of_report {report} {
    set figures {}
    foreach row [split $report \n] {
        if {![regexp {"file": "[^"]*program\.[cC]", "line": (\d+)} $row -> line]} continue
        if {[regexp {"calls": (\d+), "exact"} $row -> calls]} {
            add_figures figures "calls $line" $calls
        } elseif {[regexp {"metric": "time".*"calls": (\d+)} $row -> calls]} {
            add_figures figures "scopes $line" $calls
        } elseif {[regexp {"entries": (\d+), "iterations": (\d+), "max": (\d+).*"histogram": \[(.*)\]} $row \
                -> entries trips longest runs]} {
            add_figures figures "loop $line" [list $entries $trips $longest {*}[string map {, ""} $runs]]
        }
    }
    return $figures
}

# Returns the first difference, or nothing.
proc figures_differ {counted reported has_measures} {
    set wanted {}
    dict for {key numbers} $counted {
        if {[lindex $key 0] eq "calls"} { dict set wanted $key $numbers }
        if {$has_measures} { dict set wanted [string map {calls scopes} $key] $numbers }
    }
    foreach key [dict keys [dict merge $wanted $reported]] {
        lassign [lmap figures [list $wanted $reported] { dict get [dict merge [list $key none] $figures] $key }] right given
        if {$right ne $given} { return "[lindex $key 0] at line [lindex $key 1]: counted $right, reported $given" }
    }
}
