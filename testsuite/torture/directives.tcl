# Reads the dg- comments of one of GCC's tests. A test that is misread here
# fails without the plugin too, so a rough reading costs only coverage.

proc read_file {path} {
    set file [open $path rb]
    set text [read $file]
    close $file
    return $text
}

proc write_file {path text} {
    set file [open $path wb]
    puts -nonewline $file $text
    close $file
}

# The arguments of each use of a directive.
proc directives {text name} {
    lmap {whole arguments} [regexp -all -inline -line "\\{\\s+$name\\s+(.*)\\s\\}" $text] {
        if {![string is list $arguments]} continue
        set arguments
    }
}

# GCC runs a C++ test under each standard that it allows. This picks one.
proc standard_year {text} {
    set demands [concat [directives $text dg-do] [directives $text dg-require-effective-target]]
    if {[regexp {c\+\+(\d\d)_(?:only|down)} $demands -> year] || [regexp {c\+\+(2\d)} $demands -> year]} {
        return $year
    }
    expr {[regexp {c\+\+2a|concepts} $demands] ? 20 : 17}
}

# The words of a selector that hold on each 64-bit Linux target, in this language.
proc features_for {text language} {
    set features {lp64 int32 int32plus int128 fpic pie pthread signal tls tls_native}
    lappend features $language
    if {$language eq "c"} { return $features }
    set years {98 11 14 17 20 23}
    set position [lsearch $years [standard_year $text]]
    lappend features c++[lindex $years $position]_only
    foreach year [lrange $years 0 $position] { lappend features c++$year }
    foreach year [lrange $years $position end] { lappend features c++${year}_down }
    if {"c++20" in $features} { lappend features c++2a }
    return $features
}

proc selects {selector features} {
    if {![string is list $selector]} { return 0 }
    if {[lindex $selector 0] eq "!"} { return [expr {![selects [lindex $selector 1] $features]}] }
    if {[lindex $selector 1] in {&& ||}} {
        set left [selects [lindex $selector 0] $features]
        set right [selects [lrange $selector 2 end] $features]
        return [expr {[lindex $selector 1] eq "&&" ? $left && $right : $left || $right}]
    }
    foreach term $selector {
        if {$term ne $selector ? [selects $term $features]
                               : $term in $features || [string match $term $::triplet]} {
            return 1
        }
    }
    return 0
}

# Whether a directive that ends in this `target ...` or `xfail ...` takes effect.
proc applies {condition features} {
    if {![regexp {^\s*(target|xfail)\s(.*)} $condition -> kind selector]} { return 1 }
    expr {[selects [string trim $selector] $features] == ($kind eq "target")}
}

# The words of each use of a directive that applies.
proc directive_words {text name features} {
    concat {*}[lmap arguments [directives $text $name] {
        lassign $arguments value condition
        if {![applies $condition $features]} continue
        words [string map {\" ""} $value]
    }]
}

proc stated_options {text features} {
    directive_words $text dg-(?:additional-)?options $features
}

# Older tests keep their options in a .x file. Indented lines there are for some targets only.
proc options_beside {path} {
    set script [file rootname $path].x
    if {![file exists $script]} { return {} }
    concat {*}[lmap {whole options} [regexp -all -inline -line {^\w+ additional_flags (.*)} [read_file $script]] {
        set options
    }]
}

proc stated_sources {path text features} {
    lmap name [directive_words $text dg-additional-sources $features] {
        file join [file dirname $path] $name
    }
}

proc is_run_test {text} { regexp {\{\s+dg-do\s+run\s} $text }
proc states_warnings {text} { regexp {\{\s+dg-warning\s} $text }

# Many errors are expected only in the other language, or under an older standard.
proc is_meant_to_fail {text language} {
    if {[regexp {\{\s+dg-(shouldfail|ice)\s} $text]} { return 1 }
    set count [regexp -all {\{\s+dg-error\s} $text]
    if {!$count} { return 0 }
    set errors [directives $text dg-error]
    if {[llength $errors] < $count} { return 1 }
    set features [features_for $text $language]
    foreach arguments $errors {
        if {[applies [lindex $arguments 2] $features]} { return 1 }
    }
    return 0
}
