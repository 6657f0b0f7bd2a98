# Reads the dg- comments of one of GCC's tests. A test that is misread here
# fails without the plugin too, so a rough reading costs only coverage.

proc read_file {path} {
    set file [open $path rb]
    set text [read $file]
    close $file
    return $text
}

# The arguments of each use of a directive.
proc directives {text name} {
    lmap {whole arguments} [regexp -all -inline -line "\\{\\s+$name\\s+(.*)\\s\\}" $text] {
        if {![string is list $arguments]} continue
        set arguments
    }
}

# What holds on each 64-bit Linux target, besides its triplet.
set target_features {lp64 int32 int32plus int128 fpic pie pthread signal tls tls_native
    c++ c++11 c++14 c++17}

proc selects {selector triplet} {
    if {[lindex $selector 0] eq "!"} { return [expr {![selects [lindex $selector 1] $triplet]}] }
    if {[lindex $selector 1] in {&& ||}} {
        set left [selects [lindex $selector 0] $triplet]
        set right [selects [lrange $selector 2 end] $triplet]
        return [expr {[lindex $selector 1] eq "&&" ? $left && $right : $left || $right}]
    }
    foreach term $selector {
        if {$term ne $selector ? [selects $term $triplet]
                               : $term in $::target_features || [string match $term $triplet]} {
            return 1
        }
    }
    return 0
}

# The words of each use of a directive that applies to this target.
proc directive_words {text name triplet} {
    concat {*}[lmap arguments [directives $text $name] {
        lassign $arguments value condition
        if {$condition ne "" && ![selects [lrange $condition 1 end] $triplet]} continue
        words [string map {\" ""} $value]
    }]
}

# GCC runs a C++ test under each standard that it allows. This picks one.
proc standard_option {text} {
    set demands [concat [directives $text dg-do] [directives $text dg-require-effective-target]]
    if {[regexp {c\+\+(\d\d)_(?:only|down)} $demands -> year] ||
        [regexp {c\+\+(2\w)} $demands -> year]} {
        return -std=gnu++$year
    }
    return -std=gnu++17
}

proc stated_options {text triplet} {
    directive_words $text dg-(?:additional-)?options $triplet
}

# Older tests keep their options in a .x file. Indented lines there are for some targets only.
proc options_beside {path} {
    set script [file rootname $path].x
    if {![file exists $script]} { return {} }
    concat {*}[lmap {whole options} [regexp -all -inline -line {^\w+ additional_flags (.*)} [read_file $script]] {
        set options
    }]
}

proc stated_sources {path text triplet} {
    lmap name [directive_words $text dg-additional-sources $triplet] {
        file join [file dirname $path] $name
    }
}

proc is_run_test {text} { regexp {\{\s+dg-do\s+run\s} $text }
proc is_meant_to_fail {text} { regexp {\{\s+dg-(error|shouldfail|ice)\s} $text }
