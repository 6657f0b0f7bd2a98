# Finds places for bugs by pattern, and puts a switch from planted.h at each. It only inserts text
# within lines, so the line numbers stay those of the original:
#
#   if (!node)     becomes   if (!node && !PLANTED_IGNORES(1, node))
#   free(node);    becomes   PLANTED_REPEATS(2, 0) PLANTED_REPEATS(3, 2) free(node);
#
# The patterns also match in comments and on paths that handle no error. run.tcl keeps only the
# places that a run reaches when an allocation fails, and that no clean run reaches.

set kinds {"dropped check" "dropped free" "doubled free"}

# A name with members, as in `parser->tokens.start`. Evaluating it has no side effect.
set variable_pattern {[A-Za-z_]\w*(?:(?:->|\.)\w+)*}

# The indices of the whole match and of each group, for each match.
proc matches {pattern text} {
    set size [expr {[lindex [regexp -about $pattern] 0] + 1}]
    set all [regexp -all -inline -indices -- $pattern $text]
    set found {}
    for {set i 0} {$i < [llength $all]} {incr i $size} { lappend found [lrange $all $i $i+[expr {$size - 1}]] }
    return $found
}

# These two return lists of {OFFSET KIND INSERTION}, where the insertion has %d for the bug's number.

proc null_checks {text} {
    set variable ($::variable_pattern)
    set assignment [string cat {\(} $variable { = (?:[^();]|\((?:[^();]|\([^();]*\))*\))*\)}]
    set places {}
    foreach test [list "! ?$variable" "$variable *== NULL" "!$assignment" "$assignment == NULL"] {
        foreach match [matches [string cat {(?:\mif ?\(|\|\|)\s*} $test {(?=\s*(?:\)|\|\|))}] $text] {
            lassign $match whole name
            lappend places [list [expr {[lindex $whole 1] + 1}] "dropped check" \
                " && !PLANTED_IGNORES(%d, [string range $text {*}$name])"]
        }
    }
    return $places
}

proc releases {text frees destructors} {
    # Arguments with side effects are left alone. To drop `free(pop(queue))` would drop the pop too.
    set argument " *&?$::variable_pattern *"
    set statement_start {(?:[\n;\{)]|else)[ \t]+}
    set places {}
    foreach {kind times names arguments} [list \
        "dropped free" 0 $frees|$destructors "${argument}(?:,$argument)*" \
        "doubled free" 2 $frees $argument] {
        foreach match [matches "${statement_start}($names) ?\\($arguments\\)(?=;)" $text] {
            lappend places [list [lindex $match 1 0] $kind "PLANTED_REPEATS(%d, $times) "]
        }
    }
    return $places
}

# Rewrites the files, and returns a dictionary from each bug's number to its `kind` and `place`.
proc mutate {files frees destructors} {
    set mutants {}
    foreach file $files {
        set text [read_file $file]
        lassign {"" 0 1} mutated copied line
        foreach place [lsort -integer -index 0 [concat [null_checks $text] [releases $text $frees $destructors]]] {
            lassign $place offset kind insertion
            set before [string range $text $copied $offset-1]
            incr line [regexp -all \n $before]
            set bug [expr {[dict size $mutants] + 1}]
            dict set mutants $bug [dict create kind $kind place $file:$line]
            append mutated $before [format $insertion $bug]
            set copied $offset
        }
        write_file $file $mutated[string range $text $copied end]
    }
    return $mutants
}
