# Tries a program with counts alone, and with every key on. Scopes and gates change
# how counts are compiled, so neither build stands for the other.
#
# A program states its rows as lib/annotated.exp says, and each loop with
#   // trips: ENTRIES ITERATIONS

set every_key {+gate='*' +gate-calls='*' +callers='*' +time='*' +memory='*' +context='*' +loops='*'}
set key_sets [list counts "" "every key" $every_key]

proc stated_loops {text} {
    set loops {}
    foreach line [split $text \n] {
        incr number
        foreach figures [directives $line trips] { lappend loops "$number $figures" }
    }
    return $loops
}

proc check_measures {text} {
    lassign [split [query {
        def rows: map(select(.calls > 0) | "\(.symbol)=\(.calls)") | sort | join(" ");
        (.functions | rows), (.scopes | map(select(.metric == "time")) | rows),
        (.scopes | map(select(.metric == "memory")) | rows),
        (.loops | sort_by(.line) | map("\(.line) \(.entries) \(.iterations)") | join(",")),
        (.counters[0] | .hits > 0 and .hits == .executed)}] \n] counted timed weighed loops armed
    check "scopes have the same calls" [list $timed $weighed] [list $counted $counted]
    check "loops are as stated" $loops [join [stated_loops $text] ,]
    check "gates were armed" $armed true
}

# Runs ./prog, which was built from `text` with these keys.
proc check_program {text keys expected_output} {
    ok "runs" "[expr {$keys eq "" ? "" : "INSTR_COUNTER='*:0:-1'"}] ./prog"
    check "prints what the plain build does" $::out $expected_output
    check_rows $text
    if {$keys ne ""} { check_measures $text }
}

# Starts a test with a copy of the program, and returns the program's text.
proc test_with {title name {text ""}} {
    test $title
    if {$text eq ""} { set text [read_file $::srcdir/$::subdir/$name] }
    write_file $name $text
    return $text
}

proc plain_output {name options} {
    set driver [expr {[string match *.cc $name] ? {$GXX} : {$GCC}}]
    ok "runs without the plugin" "$driver -w $options $name -o plain && ./plain"
    return $::out
}

# `needed` are the options without which the program does not compile. `text` stands
# for the file, for a program that clang-tidy could not read.
proc try_options {name needed option_sets {text ""}} {
    test_with "$name plain" $name $text
    set expected [plain_output $name $needed]
    foreach options $option_sets {
        if {![can_link $options]} continue
        foreach {title keys} $::key_sets {
            set text [test_with "$name $options, $title" $name $text]
            if {[build "$needed $options $name $keys"]} { check_program $text $keys $expected }
        }
    }
}
